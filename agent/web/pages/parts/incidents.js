// Open incidents, the worst first.

import { h } from '../dom.js';
import { moment, plural, relative, sentence } from '../format.js';
import { acknowledgeButton, muteButton } from './actions.js';
import {
  listOtherCauses, loadLink, meta, runLink, skippedSteps, stateIcon, stateOfProblem, tag, time,
} from './widgets.js';

const ORDER = ['relay', 'failed', 'hung', 'late', 'anomaly'];

const weight = incident =>
  (incident.acked_at || incident.muted ? ORDER.length : 0) + ORDER.indexOf(incident.kind);

function formatTitle({ kind, title, project, environment }) {
  // The title's duration is that of one run, and the incident may cover several.
  const bare = kind === 'failed' ? title.replace(/ after [\d. hmins]+$/, '') : title;
  const qualifiers = [project && `project ${project}`, environment && `environment ${environment}`].filter(Boolean);
  return qualifiers.length ? `${bare} (${qualifiers.join(', ')})` : bare;
}

function formatSummary(incident) {
  if (!incident.due_at) return incident.summary;
  const start = incident.started_late_at ? `started late, ${moment(incident.started_late_at)}` : 'has not started';
  return `It was due ${moment(incident.due_at)}, and ${start}.`;
}

function incidentRow(incident) {
  const href = incident.run ? runLink(incident) : incident.load ? loadLink(incident) : '#/health';
  const isWarning = incident.severity === 'warning';
  const state = isWarning && incident.kind === 'failed' ? 'warning' : stateOfProblem(incident.kind);
  return h('li.incident', { 'data-key': incident.id }, stateIcon(state),
    h('div.grow', null,
      h('a.name', { href }, formatTitle(incident)),
      isWarning && tag('Warning'), incident.is_flapping && tag('Flapping'),
      incident.acked_at && tag('Acknowledged'), incident.muted && tag('Muted'),
      incident.cause ? h('p.cause', null, incident.cause) : h('p', null, formatSummary(incident)),
      listOtherCauses(incident).map(text => h('p.cause', null, text)), skippedSteps(incident),
      meta(['Began ', time(incident.since, relative)],
        incident.times > 1 && [`${plural(incident.times, 'time')}, the latest `, time(incident.last_at, moment)],
        incident.job && incident.job !== incident.package && `Job ${incident.job}`,
        incident.muted && sentence(incident.muted))),
    h('div.tools', null, !incident.acked_at && acknowledgeButton(incident),
      incident.load && !incident.muted && muteButton(incident)));
}

export const incidentList = (incidents, most = Infinity) => h('ul.rows', null, [...incidents]
  .sort((a, b) => weight(a) - weight(b) || b.last_at.localeCompare(a.last_at))
  .slice(0, most).map(incidentRow));
