// One run: why it failed, what it did, and who was told.

import { get } from '../api.js';
import { h } from '../dom.js';
import {
  NOTHING, SOURCES, count, fullTime, isKnown, percent, plural, preciseClock, sentence, span,
} from '../format.js';
import { acknowledgeButton, muteButton } from '../parts/actions.js';
import { MEASURES } from '../parts/chart.js';
import {
  badge, card, figure, heading, itemTags, listOtherCauses, loadLink, meta, runLink, skippedSteps, stateIcon,
  stateOfRun, tag, time, toneOf,
} from '../parts/widgets.js';

const RELATIONS = { job: 'Its job', parent: 'Its parent', child: 'Child package', step: 'Run by a step' };

const NOTICES = {
  started: 'Start notice', succeeded: 'Success notice', failed: 'Failure alert', recovered: 'Recovery notice',
  late: 'Lateness alert', hung: 'Hang alert', anomaly: 'Drift alert',
};

const noticesOf = run => run.sightings.flatMap(sighting => sighting.notices);

const facts = pairs => h('dl', null, pairs.filter(([, value]) => value)
  .map(([name, value]) => h('div', null, h('dt', null, name), h('dd', null, value))));

// A later error can replace the cause of an alert, so only an alert of this cause adds its summary.
function causeCard(run) {
  const alerts = noticesOf(run).filter(notice => notice.kind === 'failed');
  const summarized = alerts.find(notice => notice.summary_source === 'model' && notice.cause === run.cause);
  const failure = run.cause ? { ...summarized || run, causes: run.causes } : alerts.at(-1) || run;
  return failure.cause && card('What went wrong',
    Boolean(failure.category) && failure.category !== 'other' &&
      tag(sentence(failure.category.replace(/_/g, ' '))),
    h('div.body', null, h('pre.bad', null, failure.cause), h('p', null, failure.summary),
      meta(failure.summary_source === 'model' ? 'Summary by the model' : 'Built-in explanation',
        failure.child_package && `In ${failure.child_package}`, failure.task && `Task ${failure.task}`,
        failure.table && `Table ${failure.table}`, failure.column && `Column ${failure.column}`),
      listOtherCauses(failure).map(text => h('pre.bad', null, text)), skippedSteps(failure)));
}

const findingCards = run => noticesOf(run).filter(notice => notice.findings).slice(0, 1).map(notice =>
  card('What was unusual', null, h('div.body', null, h('p', null, notice.summary))));

function figures(run) {
  const usual = name => isKnown(run.measures[name].usual) &&
    `Usually ${MEASURES[name].format(run.measures[name].usual)}`;
  const { rows } = run;
  const gap = run.rows_unaccounted;
  return h('div.figures', null,
    figure(run.is_open ? 'Running for' : 'Duration', span(run.duration_ms), usual('duration_ms')),
    !rows ? figure('Rows', NOTHING, 'None were reported') : [
      figure('Rows read', count(rows.read),
        Boolean(gap) && `${count(Math.abs(gap))} ${gap > 0 ? 'unaccounted for' : 'more came out'}`),
      figure('Rows loaded', count(rows.loaded), usual('rows')),
      figure('Rows rejected', count(rows.rejected), usual('rejected'))]);
}

function stepsCard(run) {
  const startOf = step => +new Date(step.started_at);
  const from = Math.min(new Date(run.started_at || run.last_at), ...run.steps.map(startOf));
  const length = Math.max(run.duration_ms, new Date(run.last_at) - from, 1);
  const row = step => {
    const state = step.status;
    const left = (startOf(step) - from) / length;
    const width = step.status === 'unfinished' ? 1 : step.duration_ms / length;
    return h('li.step', null, stateIcon(state),
      h('span', null, step.task, h('span.unseen', null, `: ${state}`)),
      h(`div.meter.${toneOf(state)}`, null,
        h('i', { style: { marginLeft: percent(left), width: percent(Math.min(width, 1 - left)) } })),
      h('span.note', null, span(step.duration_ms)));
  };
  return card('Steps', null, run.steps.length
    ? h('ul.rows.tight', null, run.steps.map(row)) : h('p.aside', null, 'This run reported no steps.'));
}

function rejectsCard({ rows }) {
  const reasons = Object.entries(rows && rows.reasons || {}).sort(([, a], [, b]) => b - a);
  return reasons.length > 0 && card('Rejects by reason', null, h('ul.rows.tight', null,
    reasons.map(([reason, rejected]) => h('li.reason', null, h('span', null, reason),
      h('div.meter.warn', null, h('i', { style: { width: percent(rejected / reasons[0][1]) } })),
      h('span.note', null, count(rejected))))));
}

const errorsCard = run => run.errors.length > 0 && card('Errors',
  h('span.note', null, 'With those of its parent and children; row values are masked'),
  h('div.rows', null, run.errors.map((error, index) => h('details', { open: index === 0 && '' },
    h('summary', null, h('strong', null, error.source || error.package),
      h('span.note', null, `${error.package} · ${preciseClock(error.at)}`),
      h('span.note.preview', null, error.message.slice(0, 200))),
    h('pre', null, error.message)))),
  run.errors_left_out > 0 && h('footer', null, `And ${plural(run.errors_left_out, 'more error')}`));

function deliveryRow(delivery) {
  const isPast = delivery.state === 'delivered';
  const why = delivery.withheld || delivery.last_error;
  return h('div.delivery', null,
    h('div.between', null, h('span', null, delivery.channel), badge(delivery.state)),
    why && h('p.note', null, isPast ? `After: ${why}` : sentence(why),
      delivery.attempts > 1 && ` (${plural(delivery.attempts, 'attempt')})`));
}

function deliveriesCard(run) {
  const rows = run.sightings.flatMap(sighting => [
    ...sighting.notices.map(notice => h('li', null, h('div.grow', null,
      h('strong', null, notice.follow_up || !NOTICES[notice.kind] ? notice.title : NOTICES[notice.kind]),
      meta(time(notice.at)),
      notice.deliveries.length ? notice.deliveries.map(deliveryRow) : h('p.note', null, 'No channel takes it.')))),
    ...sighting.withheld.map(reason => h('li', null, h('div.grow', null,
      h('strong', null, 'Not sent'), meta(sentence(reason)))))]);
  return card('Deliveries', null, rows.length ? h('ul.rows', null, rows)
    : h('p.aside', null, 'Nothing is due until the run fails or ends.'));
}

const relatedCard = ({ related, related_left_out: omittedCount }) => related.length > 0 && card('Related runs', null,
  h('ul.rows', null, related.map(run => h('li.between', null,
    h('div', null, h('a.name.covers', { href: runLink(run) }, run.package), itemTags(run),
      meta(RELATIONS[run.relation], span(run.duration_ms))),
    badge(stateOfRun(run))))),
  omittedCount > 0 && h('footer', null, `And ${plural(omittedCount, 'more run')}`));

const factsCard = run => card('Details', null, facts([
  ['Started', run.started_at && fullTime(run.started_at)],
  ['Ended', run.finished_at ? fullTime(run.finished_at) : NOTHING],
  ['Started by', [run.user_name, run.machine].filter(Boolean).join(' on ')],
  ['Project', run.project],
  ['Environment', run.environment],
  ['Version', run.version_build],
  ['Logged', `${plural(run.error_count, 'error')}, ${plural(run.warning_count, 'warning')}`],
  ['Seen by', run.sightings.map(sighting =>
    h('span.line', null, sentence(SOURCES[sighting.seen_by])))],
  ['Execution', h('code', null, run.execution_id)],
  ['In the catalog', run.server_execution_id],
  ...run.notes.map(note => ['Note', note]),
]));

// Lateness, an outage or a reminder belongs to no run.
function noticePage(holder, incident) {
  const [notice = { title: 'An event that was set aside' }] = noticesOf(holder);
  const hasLoad = Boolean(notice.package && holder.load);
  return {
    title: notice.title,
    content: [
      heading(notice.title, meta(time(notice.at)), incident && !incident.acked_at && acknowledgeButton(incident),
        incident && incident.run && h('a.button', { href: runLink(incident) }, 'Open the run'),
        h('a.button', { href: hasLoad ? loadLink(holder) : '#/health' }, hasLoad ? 'History' : 'Health')),
      causeCard(holder) || notice.summary && card(null, null, h('div.body', null, h('p', null, notice.summary))),
      deliveriesCard(holder)],
  };
}

export async function runView({ item }, status) {
  const run = await get(`runs/${item}`);
  const incident = status.incidents.find(open => noticesOf(run).some(notice => notice.incident === open.id));
  if (!run.run) return noticePage(run, incident);
  return {
    title: `${run.package} ${stateOfRun(run)}`,
    content: [
      heading([h('a', { href: loadLink(run) }, run.package), badge(stateOfRun(run))],
        meta(`${run.seen_by === 'agent' ? 'Job run' : 'Run'} on ${run.server}`, time(run.started_at || run.last_at),
          run.is_interactive && 'Interactive, so it does not alert', run.is_ignored && 'Ignored, so it does not alert',
          incident && `Incident open, ${plural(incident.times, 'time')}`,
          incident && incident.acked_at && 'Acknowledged', incident && incident.muted && 'Muted'),
        incident && !incident.acked_at && acknowledgeButton(incident), muteButton(run),
        h('a.button', { href: loadLink(run) }, 'History')),
      h('div.split', null,
        h('div.stack', null, causeCard(run), findingCards(run), figures(run), stepsCard(run), rejectsCard(run),
          errorsCard(run)),
        h('div.stack', null, deliveriesCard(run), relatedCard(run), factsCard(run)))],
  };
}
