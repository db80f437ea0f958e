// One measure of a load's runs, against the range that would have given no alert.

import { h } from '../dom.js';
import { HOUR, MINUTE, clock, count, date, isKnown, percent, shortCount, span } from '../format.js';
import { runMarks } from './tips.js';
import { card } from './widgets.js';

const TIME_UNITS = new Map([[HOUR, 'h'], [MINUTE, 'min'], [1000, 's'], [1, 'ms']]);

// In one unit, as the axis has no room for two.
function timeTick(ms) {
  const [unit, name] = [...TIME_UNITS].find(([each]) => ms % each === 0);
  return ms ? `${ms / unit} ${name}` : '0';
}

export const MEASURES = {
  duration_ms: { title: 'Duration', format: span, tick: timeTick, units: [...TIME_UNITS.keys()] },
  rows: { title: 'Rows loaded', format: count, tick: shortCount, units: [], hasMinimum: true },
  rejected: { title: 'Rows rejected', format: count, tick: shortCount, units: [] },
};

const STEPS = 4;

// A round distance between the grid's lines, so that STEPS of them reach `highest`.
function stepFor(highest, units) {
  const rough = Math.max(highest / STEPS, 1);
  const unit = units.find(each => rough >= each) || 1;
  const power = 10 ** Math.floor(Math.log10(rough / unit));
  const factors = power > 1 ? [1, 1.5, 2, 3, 4, 5, 6, 8, 10] : [1, 2, 3, 4, 5, 6, 8, 10];
  return unit * power * factors.find(factor => factor * power * unit >= rough);
}

// Each run has a column one unit wide, and heights go from 1 at the bottom to 0 at the top.
function plot(points, height, hasMinimum) {
  const steps = (field, draw) => points.map((point, x) =>
    isKnown(point[field]) ? draw(x, 1 - height(point[field])) : '').join('');
  const line = points.map((point, x) =>
    isKnown(point.value) && point.isSuccess && `${x + 0.5} ${1 - height(point.value)}`).filter(Boolean);
  return h('svg', { viewBox: `0 0 ${points.length} 1`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    h('path.range', { d: steps('limit', (x, y) => `M${x} ${y}h1V${hasMinimum ? 0 : 1}h-1z`) }),
    h('path.usual', { d: steps('usual', (x, y) => `L${x + 0.5} ${y}`).replace('L', 'M') }),
    h('path.line', { d: line.length > 1 && `M${line.join('L')}` }));
}

function dates(runs) {
  const times = runs.map(run => run.started_at || run.last_at);
  const label = new Date(times[times.length - 1]) - new Date(times[0]) < 36 * HOUR ? clock : date;
  const indexes = new Set([0, 1, 2, 3, 4].map(n => Math.round((times.length - 1) * (n / 4.5 + 0.05))));
  return h('div.dates', { 'aria-hidden': 'true' }, [...indexes].map(index =>
    h('span', { style: { left: percent((index + 0.5) / times.length) } }, label(times[index]))));
}

// `runs` come oldest first. There is no chart of a measure that they never gave.
export function chartCard(name, runs) {
  const { title, format, tick, units, hasMinimum } = MEASURES[name];
  const points = runs.map(run => ({ ...run.measures[name], isSuccess: run.status === 'succeeded' }));
  if (!points.some(point => name === 'rejected' ? point.value > 0 : isKnown(point.value))) return null;
  const highest = Math.max(...points.map(({ value, usual, limit }) =>
    Math.max(value, usual, Math.min(limit, 3 * Math.max(value, usual)))));
  const step = stepFor(highest * 1.05, units);
  const height = value => Math.min(value / (step * STEPS), 1);
  const marks = runMarks(runs, run => {
    const { value, usual, limit } = run.measures[name];
    const isWithin = !isKnown(limit) || (hasMinimum ? value >= limit : value <= limit);
    return {
      tone: run.status === 'succeeded' && isWithin && 'good',
      lines: [`${title}: ${format(value)}`, isKnown(usual) && `Usual: ${format(usual)}`,
        isKnown(limit) && `${hasMinimum ? 'Minimum' : 'Limit'}: ${format(limit)}`],
      content: h(isKnown(value) ? 'i' : 'i.absent', { style: { bottom: percent(height(value)) } }),
    };
  });
  const legend = h('div.legend', null, h('span.key.usual', null, 'Usual'),
    points.some(point => isKnown(point.limit))
      ? h('span.key.range', null, 'Usual range') : h('span', null, 'No usual range yet'));
  return card(title, legend, h('div.chart', null,
    [...Array(STEPS + 1).keys()].map(n => h('div.level',
      { style: { bottom: percent(n / STEPS) }, 'aria-hidden': 'true' }, h('span', null, tick(n * step)))),
    plot(points, height, hasMinimum), h('div.columns', null, marks), dates(runs)));
}
