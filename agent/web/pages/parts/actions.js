// Acknowledging and muting.

import { post, refresh } from '../api.js';
import { h, icon } from '../dom.js';
import { sentence } from '../format.js';

const SPANS = [['1 hour', '1h'], ['4 hours', '4h'], ['1 day', '1d'], ['1 week', '7d']];
const READING_MS_A_LETTER = 80;

const dialog = document.getElementById('dialog');
let toastTimer;

function toast(text) {
  const box = document.getElementById('toast');
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), Math.max(5000, text.length * READING_MS_A_LETTER));
}

async function act(path, body, done) {
  try {
    await post(path, body);
    toast(done);
  } catch (error) {
    toast(`That did not work: ${error.message}.`);
  }
  refresh();
}

export const acknowledgeButton = incident => h('button.button', {
  onclick: () => act('ack', { incident: incident.id }, 'Acknowledged. Its reminders have stopped.'),
}, 'Acknowledge');

export const unmuteButton = ({ pattern, server }) => h('button.button', {
  onclick: () => act('unmute', { pattern, server }, `${pattern} is no longer muted.`),
}, 'Unmute');

async function submitMute(event) {
  event.preventDefault();
  const mute = Object.fromEntries(new FormData(event.target));
  try {
    const warned = (await post('mute', mute)).find(each => each.warning);
    dialog.close();
    toast(warned ? `${warned.warning}.` : `${mute.pattern} is muted.`);
    refresh();
  } catch (error) {
    dialog.querySelector('.fault').textContent = `${sentence(error.message)}.`;
  }
}

function askForMute(load) {
  const field = (label, attributes) =>
    h('label.field', null, label, h('input', { autocomplete: 'off', ...attributes }));
  dialog.replaceChildren(h('form', { onsubmit: submitMute },
    h('h2', { id: 'dialog-title' }, 'Mute notices'),
    h('p.note', null, 'Runs are still recorded. Whatever is still broken at the end is sent then.'),
    h('div.pair', null,
      field('Package, job or pattern',
        { name: 'pattern', value: load.package, placeholder: 'Sales*', required: '' }),
      field('Server', { name: 'server', value: load.server, placeholder: 'Any' })),
    h('fieldset', null, h('legend', null, 'For'), h('div.segments', null,
      SPANS.map(([label, value], index) => h('label', null,
        h('input', { type: 'radio', name: 'for', value, checked: index === 0 && '' }), label)))),
    field('Reason', { name: 'reason', placeholder: 'Optional', autofocus: load.package && '' }),
    h('p.fault', { role: 'alert' }),
    h('div.tools', null,
      h('button.button', { type: 'button', onclick: () => dialog.close() }, 'Cancel'),
      h('button.button.primary', null, 'Mute'))));
  dialog.showModal();
}

export const muteButton = (load = {}) =>
  h('button.button', { onclick: () => askForMute(load) }, icon('mute'), 'Mute');
