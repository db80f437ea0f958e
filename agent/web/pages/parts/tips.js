// Marks in charts: their tooltip, and the arrow keys that move among them.

import { h } from '../dom.js';
import { sentence, moment } from '../format.js';
import { runLink, stateOfRun, toneOf } from './widgets.js';

const tip = document.getElementById('tip');

export function hideTip() {
  tip.hidden = true;
}

function showTip({ target }) {
  const mark = target.closest && target.closest('[data-tip]');
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = mark.getAttribute('aria-label');
  const box = (mark.firstChild || mark).getBoundingClientRect();
  const left = box.left + box.width / 2 - tip.offsetWidth / 2;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(8, Math.min(left, room))}px`;
  tip.style.top = `${box.top - tip.offsetHeight - 8}px`;
}

addEventListener('pointerover', showTip);
addEventListener('focusin', showTip);
addEventListener('scroll', hideTip);

function move(event) {
  const sibling = {
    ArrowLeft: event.target.previousElementSibling, ArrowRight: event.target.nextElementSibling,
  }[event.key];
  if (event.key === 'Escape') hideTip();
  if (!sibling || !sibling.matches('a')) return;
  event.preventDefault();
  sibling.focus();
}

// A link for each run, oldest first. Only the last is a stop for Tab. `draw` gives a mark's
// {tone, classes, style, lines, content}.
export const runMarks = (runs, draw = () => ({})) => runs.map((run, index) => {
  const { tone, classes = '', style, lines = [], content } = draw(run);
  const state = stateOfRun(run);
  const first = `${sentence(state)}, ${moment(run.started_at || run.last_at)}`;
  const isExcluded = run.is_interactive || run.is_ignored;
  return h(`a.${isExcluded ? 'calm' : tone || toneOf(state)}.${classes}`, {
    href: runLink(run), style, 'data-tip': '', onkeydown: move,
    'aria-label': [first, run.is_interactive && 'Interactive', run.is_ignored && 'Ignored', ...lines]
      .filter(Boolean).join('\n'),
    tabindex: index < runs.length - 1 && -1,
  }, content);
});
