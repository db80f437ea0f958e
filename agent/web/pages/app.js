// The frame around the views: navigation, search, and keeping the page fresh.

import { Outage, Refusal, currentPlace, get, linkTo, sickness } from './api.js';
import { h, icon, patch } from './dom.js';
import { clock, sentence } from './format.js';
import { hideTip } from './parts/tips.js';
import { empty } from './parts/widgets.js';
import { healthView } from './views/health.js';
import { loadView } from './views/load.js';
import { loadsView } from './views/loads.js';
import { overviewView } from './views/overview.js';
import { runView } from './views/run.js';
import { runsView } from './views/runs.js';

const REFRESH_MS = 10000;

// A view takes the place and the relay's status, and gives {title, content}.
const SECTIONS = [
  { path: '', name: 'Overview', icon: 'grid', view: overviewView },
  { path: 'runs', name: 'Runs', icon: 'list', view: runsView, itemView: runView },
  { path: 'loads', name: 'Packages', icon: 'box', view: loadsView, itemView: loadView },
  { path: 'health', name: 'Health', icon: 'pulse', view: healthView },
];

const main = document.getElementById('main');
const banner = document.getElementById('banner');
let latestRequest = 0;
let shown = null;

function search(event) {
  event.preventDefault();
  const input = event.target.elements.words;
  location.hash = linkTo('runs', { q: input.value.trim() });
  input.value = '';
}

function topBar(place, status) {
  const marks = {
    '': status && status.incidents.length,
    health: status && [...status.servers, ...status.channels].filter(part => !part.is_up).length,
  };
  const tab = section => h('a',
    { href: linkTo(section.path), 'aria-current': section.path === place.section && 'page' },
    icon(section.icon), section.name,
    marks[section.path] > 0 && h('span.mark', null, marks[section.path]));
  return h('div.bar', null,
    h('a.brand', { href: '#/' }, h('img', { src: 'icon.svg', alt: '' }), 'etlrelay',
      h('span', null, status && status.name)),
    h('nav', { 'aria-label': 'Sections' }, SECTIONS.map(tab)),
    h('form.search', { role: 'search', onsubmit: search }, icon('search'),
      h('input', {
        id: 'search', name: 'words', type: 'search', placeholder: 'Package, job or id',
        'aria-label': 'Search runs', autocomplete: 'off',
      }), h('kbd', null, '/')),
    h('button.button.square', {
      'aria-label': 'Switch between light and dark', title: 'Light or dark',
      onclick: () => dispatchEvent(new Event('switch-theme')),
    }, icon('theme')));
}

async function pageAt(place, status) {
  const section = SECTIONS.find(each => each.path === place.section);
  const view = section && (place.item ? section.itemView : section.view);
  try {
    if (!view) throw new Refusal('there is no such page');
    return await view(place, status);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const back = h('a.button', { href: '#/' }, 'Back to the overview');
    return {
      title: 'Nothing to show',
      content: empty('search', 'Nothing to show', `${sentence(error.message)}.`, back),
    };
  }
}

function show(place, status, page) {
  const path = `${place.section}/${place.item}`;
  const hasMoved = shown && shown.path !== path;
  if (hasMoved) main.replaceChildren();
  patch(document.getElementById('top'), [topBar(place, status)]);
  patch(main, [h('div.page', null, page.content)]);
  const open = status.incidents.filter(incident => !incident.acked_at && !incident.muted).length;
  document.title = `${open ? `(${open}) ` : ''}${page.title} · etlrelay`;
  shown = { path, at: Date.now() };
  if (!hasMoved) return;
  hideTip();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

function warn(text) {
  patch(banner, [new Text(text)]);
  banner.hidden = !text;
}

async function render() {
  const request = ++latestRequest;
  const place = currentPlace();
  try {
    const [status, problem] = await Promise.all([get('status'), sickness()]);
    const page = await pageAt(place, status);
    if (request !== latestRequest) return;
    show(place, status, page);
    warn(problem && `No alerts are going out: ${problem}. See its log.`);
  } catch (error) {
    if (request !== latestRequest) return;
    const age = shown ? ` What you see is from ${clock(shown.at)}.` : '';
    const isOwnFault = !(error instanceof Outage || error instanceof Refusal);
    if (isOwnFault) console.error(error);
    const what = isOwnFault ? 'This page cannot be drawn' : 'The relay does not answer';
    warn(`${what} (${error.message}).${age} Trying again…`);
  }
}

const renderIfVisible = () => document.hidden || render();

addEventListener('hashchange', render);
addEventListener('refresh', render);
document.addEventListener('visibilitychange', renderIfVisible);
setInterval(renderIfVisible, REFRESH_MS);
document.getElementById('skip').onclick = () => main.focus();
addEventListener('keydown', event => {
  if (event.key !== '/' || event.target.matches('input, select')) return;
  event.preventDefault();
  document.getElementById('search').focus();
});
patch(document.getElementById('top'), [topBar(currentPlace())]);
render();
