// One package or job: its charts and its runs.

import { get } from '../api.js';
import { h } from '../dom.js';
import { NOTHING, moment, plural, relative, sentence, span } from '../format.js';
import { muteButton } from '../parts/actions.js';
import { MEASURES, chartCard } from '../parts/chart.js';
import { incidentList } from '../parts/incidents.js';
import { runPager, runTableOfLoad, statusFilter } from '../parts/run-table.js';
import { badge, card, empty, figure, heading, meta } from '../parts/widgets.js';
import { stateOfLoad } from './loads.js';

function figures(load) {
  const ended = load.runs.filter(run =>
    !['running', 'unfinished'].includes(run.status) && !run.is_interactive && !run.is_ignored);
  const good = ended.filter(run => run.status === 'succeeded');
  const succeededAt = good.length ? good[0].last_at : load.succeeded_at;
  const when = (label, at, otherwise) =>
    figure(label, at ? relative(at) : NOTHING, at ? sentence(moment(at)) : otherwise);
  return h('div.figures', null,
    figure('Succeeded', ended.length ? `${Math.floor(100 * good.length / ended.length)}%` : NOTHING,
      `Of the last ${plural(ended.length, 'run')}`),
    figure('Usual duration', span(load.runs.length ? load.runs[0].measures.duration_ms.usual : null),
      'Learned from its history'),
    when('Last success', succeededAt, 'None is known'),
    when('Due next', load.expected_at, 'No schedule is known'));
}

export async function loadView({ item, query }, status) {
  const load = await get(`loads/${item}`);
  const page = await get('runs', { load: load.load, status: query.status, before: query.before, limit: 15 });
  const incidents = status.incidents.filter(incident => incident.load === load.load);
  const oldestFirst = [...load.runs].reverse();
  return {
    title: load.package,
    content: [
      heading([load.package, badge(stateOfLoad(load))],
        meta(`${load.is_job ? 'Agent job' : 'Package'} on ${load.server}`, load.project && `Project ${load.project}`,
          load.job && `Run by job ${load.job}`, load.retired_at && `Retired ${moment(load.retired_at)}`,
          load.schedule && `Schedule: ${load.schedule}`,
          load.muted && h('a', { href: '#/health' }, sentence(load.muted))),
        incidents.length === 0 && muteButton(load)),
      incidents.length > 0 && card(null, null, incidentList(incidents)),
      figures(load),
      h('div.charts', null, Object.keys(MEASURES).map(name => chartCard(name, oldestFirst))),
      card('Runs', statusFilter(query),
        page.runs.length ? runTableOfLoad(page.runs)
          : empty('list', query.status ? 'No run matches' : 'No run is stored'),
        runPager(query, page.next))],
  };
}
