// Runs as bars along a span of time, a lane for each package and job.

import { get, linkWith } from '../api.js';
import { h, icon } from '../dom.js';
import { DAY, HOUR, clock, moment, percent, sentence, span, weekday } from '../format.js';
import { runMarks } from './tips.js';
import { card, empty, loadLink, pager, segments, tag } from './widgets.js';

const LANES = 25;
const NIGHT = { fromHour: 18, toHour: 9 };

// `back` counts whole spans into the past.
function spanOf(range, back, now) {
  if (range !== 'night') {
    const length = range === 'week' ? 7 * DAY : DAY;
    return { from: now - (back + 1) * length, to: now - back * length };
  }
  const from = new Date(now);
  from.setDate(from.getDate() - back - (from.getHours() < NIGHT.fromHour ? 1 : 0));
  from.setHours(NIGHT.fromHour, 0, 0, 0);
  return { from: +from, to: new Date(+from + DAY).setHours(NIGHT.toHour, 0, 0, 0) };
}

function ticksOf({ from, to }) {
  const everyHours = to - from > DAY ? 24 : to - from === DAY ? 3 : 2;
  const ticks = [];
  for (let at = new Date(from).setMinutes(0, 0, 0) + HOUR; at < to; at += HOUR)
    if (new Date(at).getHours() % everyHours === 0) ticks.push(at);
  return ticks;
}

function lane(load, share, now, distinctions) {
  const startOf = run => new Date(run.started_at || run.last_at);
  const bars = runMarks(load.runs.sort((a, b) => startOf(a) - startOf(b)), run => {
    const end = run.is_open ? now : new Date(run.last_at);
    return {
      classes: run.is_echo ? 'echo' : '',
      style: {
        left: percent(share(startOf(run))), width: percent(share(end) - share(startOf(run))),
      },
      lines: [run.started_at && span(Math.max(end - startOf(run), 0)),
        run.is_echo && 'A package that it ran failed',
        load.is_sampled && 'This lane shows a sample of its many runs'],
    };
  });
  return h('div.lane', null,
    h('div.label', null,
      h('a', { href: loadLink(load), title: [load.package, load.project, load.server].filter(Boolean).join(' · ') },
        load.package),
      load.is_job && tag('Job'), distinctions.map(tag), load.is_sampled && tag('Sample')),
    h('div.track', null, bars));
}

// A lane's label is narrow, so it has only what differs from another lane of that name.
const listDistinctions = (load, lanes) => ['server', 'project']
  .filter(field => lanes.some(other => other.package === load.package && other[field] !== load[field]))
  .map(field => load[field]).filter(Boolean);

const key = (tone, label) => h(`span.key.${tone}`, null, label);

export async function timelineCard(query, now) {
  const back = Math.max(parseInt(query.back) || 0, 0);
  const offset = parseInt(query.offset) || 0;
  const { from, to } = spanOf(query.range, back, now);
  const timeline = await get('timeline', {
    from: new Date(from).toISOString(), to: new Date(to).toISOString(), offset, limit: LANES,
  });
  const share = at => Math.min(Math.max((at - from) / (to - from), 0), 1);
  const tick = at => h('span', { style: { left: percent(share(at)) } },
    h('i', null, new Date(at).getHours() ? clock(at) : weekday(at)));
  const step = (label, iconName, by) => h('a.button.square', {
    href: linkWith({ back: Math.max(back + by, 0), offset: '' }), 'aria-label': label,
    'aria-disabled': back + by < 0 && 'true',
  }, icon(iconName));
  const tools = [
    segments('Span', 'range', query.range, [['Night', 'night'], ['24 hours', ''], ['7 days', 'week']],
      { back: '', offset: '' }),
    step('Earlier', 'left', 1), step('Later', 'right', -1)];
  return card(['Timeline', h('span.note', null, `${sentence(moment(from))} to ${moment(to)}`)], tools,
    timeline.total === 0 ? empty('clock', 'Nothing ran in this time', 'Go back, or choose a longer span.') : [
      h('div.timeline', null,
        h('div.axis', { 'aria-hidden': 'true' }, ticksOf({ from, to }).map(tick)),
        timeline.lanes.map(load => lane(load, share, now, listDistinctions(load, timeline.lanes)))),
      h('div.legend', null, key('good', 'Succeeded'), key('bad', 'Failed or hung'),
        key('bad.echo', 'Job whose package failed'), key('warn', 'Unusual'), key('busy', 'Running')),
      pager(offset, LANES, timeline.total)]);
}
