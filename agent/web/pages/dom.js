// All text reaches the page as text nodes or attributes. The server's policy forbids parsing any.

const SVG_TAGS = ['svg', 'path'];
const HANDLERS = ['onclick', 'oninput', 'onchange', 'onsubmit', 'onkeydown'];

const isAbsent = value => value === null || value === undefined || value === false;

// `selector` is a tag and its classes: 'a.button.small'. An attribute or child that is null, undefined
// or false is left out, so `condition && child` works; 0 and '' are not.
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = SVG_TAGS.includes(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes || {})) {
    if (isAbsent(value)) continue;
    if (HANDLERS.includes(name)) node[name] = value;
    else if (name === 'style') Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(child => !isAbsent(child)));
  return node;
}

function patchAttributes(old, fresh) {
  for (const { name } of [...old.attributes])
    if (!fresh.hasAttribute(name) && name !== 'open') old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === 'style') old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
}

const isSameThing = (old, fresh) => old.nodeName === fresh.nodeName &&
  (old.nodeType === Node.TEXT_NODE || old.dataset.key === fresh.dataset.key);

// Changes only what differs, so that a refresh keeps the focus, the selection and what is unfolded.
// Nodes are paired by position. Give a row with buttons a data-key, or the focus could stay on a
// button that now acts on another row.
export function patch(parent, nodes) {
  nodes.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(fresh);
    } else if (!isSameThing(old, fresh)) {
      old.replaceWith(fresh);
    } else if (old.nodeType === Node.TEXT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
    } else {
      const { value } = fresh;
      patchAttributes(old, fresh);
      patch(old, [...fresh.childNodes]);
      if (old.matches('input, select') && old !== document.activeElement) old.value = value;
    }
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

const CIRCLE = 'M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0';
const ICONS = {
  check: `${CIRCLE}M8.5 12.3l2.5 2.5 4.5-5`,
  cross: `${CIRCLE}M9.2 9.2l5.6 5.6M14.8 9.2l-5.6 5.6`,
  clock: `${CIRCLE}M12 7.5V12l3 2`,
  play: `${CIRCLE}M10.3 8.8v6.4l5-3.2z`,
  stop: `${CIRCLE}M8.5 12h7`,
  warning: 'M12 4l9 16H3zM12 10.5v4M12 17.3v.1',
  grid: 'M4 4h7v7H4zM14 4h6v4h-6zM14 11h6v9h-6zM4 14h7v6H4z',
  list: 'M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1',
  box: 'M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9',
  pulse: 'M3 12h4l3-7 4 14 3-7h4',
  search: 'M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20',
  theme: `${CIRCLE}M12 3v18M12 8l4-3.5M12 13l7-6M12 18l8.5-7`,
  mute: 'M4 9.5h3.5L12 5v14l-4.5-4.5H4zM16 9.5l5 5M21 9.5l-5 5',
  left: 'M14.5 6l-6 6 6 6',
  right: 'M9.5 6l6 6-6 6',
};

export const icon = name =>
  h('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, h('path', { d: ICONS[name] }));
