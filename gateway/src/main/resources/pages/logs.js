import {call, json, live, report} from './api.js';
import {h, show, soft} from './dom.js';
import {shortContainer} from './format.js';

const WINDOW_BYTES = 128 * 1024;

/** Shows the end of one log file, and follows it. */
export function logViewer(app, container, file, size = '') {
  const base = `/api/v1/apps/${app}/log-files`;
  const choice = h('select', {'aria-label': 'Log file', onchange: () => { shownBytes = WINDOW_BYTES; refresh(); }});
  const earlier = h('button', {hidden: true, onclick: () => { shownBytes *= 4; refresh(); }}, 'Show earlier');
  const [text, notes, gaps] = [h('pre', {class: size}), h('span', {class: 'soft'}), h('div', {class: 'warn'})];
  let files = [];
  let shownBytes = WINDOW_BYTES;
  let shown = '';

  async function read() {
    const chosen = files.find(each => each.path === choice.value);
    if (!chosen) return show(text, soft('No container has written a log yet.'));
    const start = Math.max(0, chosen.size - shownBytes);
    const range = `${chosen.path}?start=${start}&size=${chosen.size - start}`;
    if (range === shown) return;
    const content = chosen.size === 0 ? '' : await (await call(`${base}/${range}`)).text();
    if (chosen.path !== choice.value) return;
    const atEnd = !shown.startsWith(chosen.path) || text.scrollHeight - text.scrollTop - text.clientHeight < 30;
    shown = range;
    show(text, content || soft('This file is empty.'));
    show(notes, start > 0 && `The first ${start.toLocaleString('en')} bytes are not shown.`);
    earlier.hidden = start === 0;
    if (atEnd) text.scrollTop = text.scrollHeight;
  }

  const refresh = () => read().catch(error => report(read, error));

  live(async () => {
    const listing = await json(base);
    files = listing.containers.flatMap(each => each.files.map(({name, size}) => ({
      container: each.id, name, size, path: `${each.id}/${encodeURIComponent(name)}`, label: `${shortContainer(each.id)}${each.master ? ' (master)' : ''} · ${name}`,
    })));
    const wanted = files.filter(each => (!container || each.container === container) && (!file || each.name === file));
    const selected = choice.value || (wanted.findLast(each => each.size > 0) ?? wanted[0] ?? files[0])?.path;
    show(choice, files.map(each => h('option', {value: each.path}, each.label)));
    choice.value = selected ?? '';
    choice.hidden = files.length === 0;
    show(gaps, listing.gaps.map(gap => h('p', {}, gap)));
    await read();
    return !listing.ended || listing.gaps.length > 0;
  });
  return [h('div', {class: 'row'}, choice, earlier, notes), gaps, text];
}
