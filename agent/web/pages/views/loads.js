// Every package and job.

import { get, patternOf } from '../api.js';
import { h } from '../dom.js';
import { count, relative } from '../format.js';
import { runMarks } from '../parts/tips.js';
import {
  badge, card, empty, filterBox, heading, itemTags, loadLink, meta, pager, stateOfProblem, stateOfRun,
  table, time,
} from '../parts/widgets.js';

const PAGE = 50;

export function stateOfLoad(load) {
  if (load.problem) return stateOfProblem(load.problem);
  if (load.retired_at) return 'retired';
  const latest = load.runs.find(run => !run.is_interactive && !run.is_ignored);
  return latest ? stateOfRun(latest) : load.runs.length ? 'ignored' : 'no runs';
}

const COLUMNS = [
  ['Status', 'fit', load => badge(stateOfLoad(load))],
  ['Name', 'main', load => [h('a.name.covers', { href: loadLink(load) }, load.package), itemTags(load),
    h('p.note.narrow', null, load.server)]],
  ['Server', 'wide.fit', load => load.server],
  ['Latest runs', 'wide.fit', load => h('div.strip', null, runMarks([...load.runs].reverse()))],
  ['Last ran', 'wide.number', load => time(load.runs.length && load.runs[0].last_at, relative)],
  ['Due next', 'wide.number', load => time(load.expected_at)],
];

export async function loadsView({ query }) {
  const offset = parseInt(query.offset) || 0;
  const page = await get('loads', { pattern: patternOf(query.q), offset, limit: PAGE });
  const nothing = query.q ? empty('search', 'No package or job matches', 'Try a part of its name.')
    : empty('box', 'No packages yet', 'Each appears here with its first run.');
  return {
    title: 'Packages',
    content: [
      heading('Packages and jobs', meta(query.q ? `${page.total} found` : `${count(page.total)} in all`)),
      card(null, null, h('header', null, filterBox(query.q, 'Package, job or server')),
        page.loads.length ? table(COLUMNS, page.loads) : nothing, pager(offset, PAGE, page.total))],
  };
}
