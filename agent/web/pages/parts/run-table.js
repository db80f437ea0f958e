// A page of runs.

import { linkWith } from '../api.js';
import { h } from '../dom.js';
import { count, sentence, span } from '../format.js';
import { badge, itemTags, runLink, segments, stateOfRun, table, time } from './widgets.js';

const rows = (run, kind) => count(run.rows && run.rows[kind]);

const main = (title, below, getTags = itemTags) => run => [
  h('a.name.covers', { href: runLink(run) }, title(run)), getTags(run),
  run.cause && h('p.note.clamp', null, run.cause), h('p.note.narrow', null, below(run))];

const STATUS = ['Status', 'fit', run => badge(stateOfRun(run))];

const FIGURES = [
  ['Duration', 'wide.number', run => span(run.duration_ms)],
  ['Loaded', 'wide.number', run => rows(run, 'loaded')],
  ['Rejected', 'wide.number', run => rows(run, 'rejected')],
];

export const runTable = runs => table([
  STATUS,
  ['Name', 'main', main(run => run.package, run => [time(run.last_at), ` · ${span(run.duration_ms)}`])],
  ['Server', 'wide.fit', run => run.server],
  ['Last event', 'wide.fit', run => time(run.last_at)],
  ...FIGURES,
], runs);

export const runTableOfLoad = runs => table([
  STATUS,
  ['Started', 'main', main(run => time(run.started_at || run.last_at), run => span(run.duration_ms),
    run => itemTags({ ...run, project: null }))],
  ...FIGURES,
], runs);

export const statusFilter = query => segments('Status', 'status', query.status,
  [['All', ''], ...['problems', 'failed', 'unusual', 'running', 'succeeded']
    .map(status => [sentence(status), status])], { before: '' });

export const runPager = (query, next) => Boolean(query.before || next) && h('footer', null,
  h('span', null, 'Latest first'),
  h('div.tools', null,
    query.before && h('a.button', { href: linkWith({ before: '' }) }, 'Latest'),
    next && h('a.button', { href: linkWith({ before: next }), onclick: () => scrollTo(0, 0) }, 'Older')));
