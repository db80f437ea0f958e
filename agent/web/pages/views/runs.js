// All runs, with search and filters.

import { Refusal, get, linkTo, patternOf } from '../api.js';
import { h } from '../dom.js';
import { runPager, runTable, statusFilter } from '../parts/run-table.js';
import { card, empty, filterBox, heading, meta } from '../parts/widgets.js';

// What names no package may be the id of an execution, an incident or a notice.
async function resultOfId(words) {
  const path = `runs/${encodeURIComponent(words.trim())}`;
  try {
    const run = await get(path);
    return run.run ? runTable([run]) : empty('search', 'This is a notice without a run',
      h('a.button', { href: linkTo(path) }, 'Open the notice'));
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

export async function runsView({ query }) {
  const page = await get('runs', { pattern: patternOf(query.q), status: query.status, before: query.before });
  const found = page.runs.length ? runTable(page.runs) : query.q && !query.status && await resultOfId(query.q);
  const nothing = query.q || query.status
    ? empty('search', 'No run matches', 'Search finds the names of packages, jobs and servers, and whole ids.',
      h('a.button', { href: linkTo('runs') }, 'Clear the filters'))
    : empty('list', 'No runs yet', h('a', { href: '#/' }, 'See how to get the first one'));
  return {
    title: 'Runs',
    content: [
      heading('Runs', meta('Each execution once, however many sources saw it')),
      card(null, null, h('header', null, filterBox(query.q, 'Package, job, server or id'), statusFilter(query)),
        found || nothing, runPager(query, page.next))],
  };
}
