import {json, live, report} from './api.js';
import {badge, card, empty, h, meter, show, table} from './dom.js';
import {count, dateTime, duration, memory, outcome} from './format.js';

const STATES = ['ACCEPTED', 'RUNNING', 'FINISHED', 'FAILED', 'KILLED'];

export function applicationTable(apps) {
  const now = ({state, detail}) => !detail ? h('span', {class: 'soft'}, 'not yours to see')
    : state === 'RUNNING' ? [meter(detail.progress, 1), h('span', {class: 'soft'}, `${count(detail.containers, 'container')}, ${memory(detail.memoryMb)}`)]
    : h('div', {class: 'clip soft', title: detail.diagnostics.slice(0, 1000), style: {maxWidth: '260px'}}, detail.diagnostics.slice(0, 200));
  return apps.length === 0 ? empty('No applications.') : table(['Application', 'State', 'User', 'Queue', 'Type', 'Submitted', 'Time', ''], apps.map(app => [
    [h('div', {class: 'clip'}, h('a', {href: `/apps/${app.id}`}, app.name)), h('div', {class: 'id soft clip'}, app.id)],
    badge(outcome(app)), app.user, app.queue.replace(/^root\./, ''), app.type, dateTime(app.submittedAt), duration(app.submittedAt, app.endedAt), now(app),
  ]));
}

export function applications(main) {
  const query = new URLSearchParams(location.search);
  const results = h('div');
  const link = (text, before) => {
    const target = new URLSearchParams(query);
    if (before) target.set('before', before); else target.delete('before');
    return h('a', {class: 'button', href: `?${target}`}, text);
  };
  async function update() {
    const asked = String(query);
    const {apps, more} = await json(`/api/v1/apps?${asked}`);
    if (asked !== String(query)) return;
    show(results, applicationTable(apps), h('p', {class: 'row'}, query.has('before') && link('Newest'), more && link('Older', apps.at(-1).id)));
  }
  const bound = (name, control) => {
    control.value = query.get(name) ?? '';
    control.addEventListener('input', () => {
      if (control.value) query.set(name, control.value); else query.delete(name);
      query.delete('before');
      history.replaceState(null, '', `?${query}`);
      update().catch(error => report(update, error));
    });
    return control;
  };
  const text = (name, label) => bound(name, h('input', {type: name === 'search' ? 'search' : 'text', placeholder: label, 'aria-label': label}));
  show(main, h('h1', {}, 'Applications'), card('',
    h('div', {class: 'row'}, text('search', 'Search by name, user, id or tag'),
      bound('state', h('select', {'aria-label': 'State'}, h('option', {value: ''}, 'Any state'), STATES.map(state => h('option', {value: state}, state[0] + state.slice(1).toLowerCase())))),
      text('user', 'User'), text('queue', 'Queue, as root.etl')),
    results));
  live(update);
}
