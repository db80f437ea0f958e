// What is broken, running and late now, and the timeline.

import { get, linkTo, linkWith } from '../api.js';
import { h } from '../dom.js';
import { count, isKnown, percent, plural, relative, span } from '../format.js';
import { incidentList } from '../parts/incidents.js';
import { timelineCard } from '../parts/timeline.js';
import {
  card, empty, heading, itemTags, loadLink, meta, runLink, stateIcon, stateOfRun, time, toneOf,
} from '../parts/widgets.js';

const MOST_INCIDENTS = 5;
const MOST_RUNNING = 20;
const RUNNING_SHOWN = 4;
const KINDS = { broken: ['failed', 'hung', 'relay'], late: ['late'], unusual: ['anomaly'] };

const inGroup = (incidents, group) =>
  incidents.filter(incident => !KINDS[group] || KINDS[group].includes(incident.kind));

function tiles(status, running, query) {
  const tile = (state, label, value, note, href, isChosen) => h(
    `a.tile.${value ? toneOf(state) : 'calm'}`, { href, 'aria-current': isChosen && 'true' },
    h('span.label', null, label, stateIcon(state)), h('strong', null, value), h('span.note', null, note));
  const group = (name, state, label, note) => tile(state, label, inGroup(status.incidents, name).length,
    note, linkWith({ show: query.show === name ? '' : name }), query.show === name);
  return h('div.tiles', null,
    group('broken', 'failed', 'Broken', 'Failed, hung or unreachable'),
    group('late', 'late', 'Late', 'Due, but not started'),
    group('unusual', 'unusual', 'Unusual', 'Outside the usual range'),
    tile('running', 'Running', running.next ? `${MOST_RUNNING}+` : running.runs.length,
      'Packages and jobs', linkTo('runs', { status: 'running' })));
}

function attention(status, query) {
  const incidents = inGroup(status.incidents, query.show);
  const isCut = !query.show && incidents.length > MOST_INCIDENTS;
  const tool = isCut ? h('a', { href: linkWith({ show: 'all' }) }, `Show all ${count(incidents.length)}`)
    : KINDS[query.show] && h('a', { href: linkWith({ show: '' }) }, 'Show every kind');
  return card('Needs attention', tool, incidents.length
    ? incidentList(incidents, isCut ? MOST_INCIDENTS : Infinity)
    : h('div.good', null, empty('check', KINDS[query.show] ? `Nothing is ${query.show}` : 'All clear',
      'Whatever fails, hangs, drifts or is late appears here.')));
}

function runningRow(run) {
  const { usual } = run.measures.duration_ms;
  return h('li', null, h('div.grow', null,
    h('div.between', null, h('span', null, h('a.name.covers', { href: runLink(run) }, run.package), itemTags(run)),
      h('span.note', null, span(run.duration_ms))),
    isKnown(usual) && h(`div.meter.${toneOf(stateOfRun(run))}`, null,
      h('i', { style: { width: percent(Math.min(run.duration_ms / (usual || 1), 1)) } })),
    meta(run.server, isKnown(usual) && `usually ${span(usual)}`,
      stateOfRun(run) !== 'running' && stateOfRun(run))));
}

const runningCard = ({ runs }) => card('Running now',
  runs.length > RUNNING_SHOWN && h('a', { href: linkTo('runs', { status: 'running' }) }, 'Show all'),
  runs.length ? h('ul.rows', null, runs.slice(0, RUNNING_SHOWN).map(runningRow))
    : h('p.aside', null, 'Nothing is running.'));

const dueCard = loads => card('Due next', null, loads.length
  ? h('ul.rows.tight', null, loads.map(load => h('li.between', null,
    h('span', null, h('a.name.covers', { href: loadLink(load) }, load.package), itemTags(load)),
    h('span.note', null, time(load.expected_at, relative)))))
  : h('p.aside', null, 'No schedule is known. Collect Agent’s jobs, or set ',
    h('code', null, 'schedule'), ' in a ', h('code', null, '[watch]'), ' section.'));

function welcome(status) {
  const step = (title, text, command) => h('li', null, h('div.grow', null,
    h('strong', null, title), h('p.note', null, text), h('pre', null, command)));
  const steps = [
    step(status.servers.length ? 'Prepare the database' : 'Add a [server] section, and prepare its database',
      'This creates the schema, and proves the connection and the channels.',
      'etlrelay install && etlrelay check --send'),
    step('Let your packages report',
      'Add collect = agent, ssisdb to the [server] section, or give the packages event handlers.',
      'etlrelay instrument --help'),
    step('Or try it with a made-up failure', 'It appears here, and goes to your channels. Acknowledge it afterwards.',
      'echo \'{"kind":"error","execution_id":"1","package":"Trial","message":"Login failed"}\' | etlrelay emit')];
  return card('Waiting for the first run',
    h('span.note', null, 'Run etlrelay with sudo for the service, or with -c and your own file'),
    h('ol.rows.numbered', null, steps));
}

export async function overviewView({ query }, status) {
  const [running, due, timeline] = await Promise.all([
    get('runs', { status: 'running', limit: MOST_RUNNING }), get('due', { limit: 3 }),
    timelineCard(query, +new Date(status.now))]);
  const head = heading('Overview', meta(status.servers.length && plural(status.servers.length, 'server'),
    plural(status.channels.length, 'channel'), `${plural(status.runs, 'run')} stored`,
    status.muted.length && h('a', { href: '#/health' }, `${status.muted.length} muted`)));
  return {
    title: 'Overview',
    content: status.runs === 0 ? [head, status.incidents.length > 0 && attention(status, query), welcome(status)] : [
      head, tiles(status, running, query),
      h('div.split', null, attention(status, query), h('div.stack', null, runningCard(running), dueCard(due))),
      timeline],
  };
}
