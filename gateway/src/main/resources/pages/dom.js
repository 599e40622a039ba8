// Builds elements. Strings only ever become text nodes and attribute values, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = children => children.flat(Infinity).filter(child => child != null && child !== false);

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** Replaces what an element shows, unless that is the same, which keeps selections and scrolling. */
export function show(element, ...children) {
  const next = h('div', {}, children);
  if (next.innerHTML === element.innerHTML) return;
  const offsets = [...element.querySelectorAll('.scroll')].map(box => box.scrollTop);
  element.replaceChildren(...next.childNodes);
  element.querySelectorAll('.scroll').forEach((box, i) => { box.scrollTop = offsets[i] ?? 0; });
}

export const card = (title, ...children) => h('section', {class: 'card'}, title && h('h2', {}, title), children);
export const empty = text => h('p', {class: 'empty'}, text);
export const soft = (...text) => h('div', {class: 'soft'}, text);
export const tile = (label, value, ...more) => h('div', {class: 'card tile'}, soft(label), h('b', {}, value), more);

export const table = (headings, rows) => h('table', {},
  h('thead', {}, h('tr', {}, headings.map(heading => h('th', {}, heading)))),
  h('tbody', {}, rows.map(cells => h('tr', {}, cells.map(cell => h('td', {class: typeof cell === 'string' && cell.length < 24 && 'tight'}, cell))))));

const TONES = {
  SUCCEEDED: 'good', FINISHED: 'good', RUNNING: 'busy', FAILED: 'bad', LOST: 'bad', UNHEALTHY: 'bad',
  ACCEPTED: 'warn', SCHEDULED: 'warn', DECOMMISSIONING: 'warn', SILENT: 'warn', STOPPED: 'warn', REMOVED: 'warn',
};

export const badge = state => h('span', {class: `badge ${TONES[state] ?? ''}`}, state[0] + state.slice(1).toLowerCase());

/** A bar, with an optional mark. */
export function meter(part, whole, mark) {
  const percent = value => `${whole > 0 ? Math.min(100, 100 * value / whole) : 0}%`;
  return h('div', {class: 'meter'}, h('i', {style: {width: percent(part)}}), mark != null && h('u', {style: {left: percent(mark)}}));
}
