// The pieces that several views are made of.

import { linkTo, linkWith, refresh } from '../api.js';
import { h, icon } from '../dom.js';
import { NOTHING, count, fullTime, moment, sentence } from '../format.js';

// The tone and the icon of each state, so that colour alone never tells two apart.
const STATES = {
  succeeded: ['good', 'check'], delivered: ['good', 'check'], working: ['good', 'check'],
  failed: ['bad', 'cross'], abandoned: ['bad', 'cross'], cancelled: ['bad', 'stop'],
  parked: ['bad', 'cross'], down: ['bad', 'cross'], 'set aside': ['bad', 'cross'],
  hung: ['bad', 'clock'], late: ['warn', 'clock'], pending: ['warn', 'clock'],
  'step failed': ['warn', 'warning'], warning: ['warn', 'warning'],
  unusual: ['warn', 'warning'], running: ['busy', 'play'],
};

const lookOf = state => STATES[state] || ['calm', 'stop'];

export const toneOf = state => lookOf(state)[0];

export const stateIcon = state => h(`span.state.${toneOf(state)}`, null, icon(lookOf(state)[1]));

export const badge = state =>
  h(`span.badge.${toneOf(state)}`, null, icon(lookOf(state)[1]), sentence(state));

export function stateOfRun(run) {
  if (run.status === 'running' && run.is_hung) return 'hung';
  if (run.has_failed_step) return 'step failed';
  return run.status === 'succeeded' && run.is_unusual ? 'unusual' : run.status;
}

export const stateOfProblem = kind => ({ anomaly: 'unusual', relay: 'down' }[kind] || kind);

export const tag = text => h('span.tag', null, text);

// What tells a load or a run from its namesakes, and why a run does not alert.
export const itemTags = item => [
  (item.is_job || item.seen_by === 'agent') && 'Job', item.project, item.environment,
  item.is_interactive && 'Interactive', item.is_ignored && 'Ignored',
].filter(Boolean).map(tag);

// The first of a failure's causes is its `cause`.
export const listOtherCauses = failure => (failure.causes || []).slice(1).map(other =>
  [[other.package !== failure.package && other.package, other.task].filter(Boolean).join(' › '), other.cause]
    .filter(Boolean).join(': '));

export const skippedSteps = ({ skipped_steps: steps }) => Boolean(steps && steps.length) &&
  h('p.note', null, `Steps that have not run: ${steps.join(', ')}`);

export const runLink = run => linkTo(`runs/${run.run}`);

// A run has no load until the relay has correlated it.
export const loadLink = item => linkTo(item.load ? `loads/${item.load}` : 'loads');

export const time = (value, words = text => sentence(moment(text))) =>
  value ? h('time', { datetime: value, title: fullTime(value) }, words(value)) : NOTHING;

export const meta = (...items) =>
  h('p.meta', null, items.filter(Boolean).map(item => h('span', null, item)));

export const heading = (title, below, ...tools) => h('div.heading', null,
  h('div', null, h('h1', null, title), below), h('div.tools', null, tools));

export const card = (title, tools, ...content) => h('section.card', null,
  title && h('header', null, h('h2', null, title), h('div.tools', null, tools)), content);

export const empty = (iconName, title, ...advice) => h('div.empty', null,
  icon(iconName), h('strong', null, title), advice.map(line => h('p', null, line)));

export const figure = (label, value, note) => h('div.figure', null,
  h('span.label', null, label), h('strong', null, value), h('span.note', null, note));

// A column is [heading, classes, cell]. The class `wide` hides it on a phone.
export const table = (columns, rows) => h('table', null,
  h('thead', null, h('tr', null,
    columns.map(([name, classes]) => h(`th.${classes}`, { scope: 'col' }, name)))),
  h('tbody', null, rows.map(row => h('tr', null,
    columns.map(([, classes, cell]) => h(`td.${classes}`, null, cell(row)))))));

// Each choice is [label, value] for one parameter of the address; `reset` names others to clear.
export const segments = (label, name, chosen, choices, reset) =>
  h('div.segments', { role: 'group', 'aria-label': label }, choices.map(([text, value]) => h('a', {
    href: linkWith({ ...reset, [name]: value }), 'aria-current': value === (chosen || '') && 'true',
  }, text)));

let typingTimer;

export function filterBox(words, placeholder) {
  const oninput = ({ target }) => {
    history.replaceState(null, '', linkWith({ q: target.value, before: '', offset: '' }));
    clearTimeout(typingTimer);
    typingTimer = setTimeout(refresh, 150);
  };
  return h('label.search', null, icon('search'), h('input', {
    type: 'search', value: words || '', placeholder, 'aria-label': placeholder, oninput,
  }));
}

export function pager(offset, size, total) {
  const step = (label, to) => to > -size && to < total &&
    h('a.button', { href: linkWith({ offset: Math.max(to, 0) }) }, label);
  return (total > size || offset > 0) && h('footer', null,
    h('span', null, `${count(offset + 1)}–${count(Math.min(offset + size, total))} of ${count(total)}`),
    h('div.tools', null, step('Previous', offset - size), step('Next', offset + size)));
}
