// One application's page.
import {call, json, live, report} from './api.js';
import {plot, spans} from './charts.js';
import {badge, card, empty, h, meter, show, soft, table, tile} from './dom.js';
import {count, dateTime, duration, memory, outcome, shortContainer} from './format.js';
import {logViewer} from './logs.js';
import {replayViewer} from './replay.js';

const MAX_CONTAINERS = 200;
/** Samples, and the ends of containers, still arrive for a moment after the application's own. */
const AFTERGLOW_MS = 15000;

export async function application(main, id) {
  let app = await json(`/api/v1/apps/${id}`);
  const isOver = () => app.endedAt > 0 && Date.now() - app.endedAt > AFTERGLOW_MS;
  const [head, activity] = [h('div', {class: 'stack'}), h('div', {class: 'stack'})];
  document.title = `${app.name} · Bobbin`;
  show(main, head, activity, card('Replay', replayViewer(id, isOver)), card('Logs', logViewer(id)));
  live(async () => {
    const [latest, why] = await Promise.all([json(`/api/v1/apps/${id}`), json(`/api/v1/apps/${id}/why`)]);
    app = latest;
    show(head, heading(app), waits(why), figures(app), app.detail.diagnostics && card('Diagnostics', h('pre', {}, app.detail.diagnostics)), attempts(app));
    return !isOver();
  });
  live(async () => {
    const query = `fields=INFO,METRICS&metricslimit=300&limit=${MAX_CONTAINERS}`;
    const containers = await json(`/ws/v2/timeline/apps/${id}/entities/YARN_CONTAINER?${query}`);
    show(activity, containerCards(app, containers.filter(container => container.createdtime).sort((a, b) => a.id.localeCompare(b.id))));
    return !isOver();
  });
}

export function applicationLogs(main, id) {
  const query = new URLSearchParams(location.search);
  show(main, h('h1', {}, 'Logs of ', h('a', {href: `/apps/${id}`}, id)), card('', logViewer(id, query.get('container'), query.get('file'), 'tall')));
}

function heading(app) {
  const kill = () => confirm(`Kill ${app.name} (${app.id})?`) && call(`/api/v1/apps/${app.id}/kill`, 'POST').catch(error => report('kill', error));
  return h('div', {},
    h('div', {class: 'row'}, h('h1', {}, app.name), badge(outcome(app)), app.tags.map(tag => h('span', {class: 'badge'}, tag)), h('span', {class: 'grow'}),
      (app.detail.hasUi || app.detail.hasHistory) && h('a', {class: 'button', href: `/proxy/${app.id}/`, target: '_blank', rel: 'noopener'}, app.detail.hasUi ? 'Its own pages' : 'Its history server'),
      !app.endedAt && h('button', {class: 'danger', onclick: kill}, 'Kill')),
    soft(h('span', {class: 'id'}, app.id), ` · ${app.type} · ${app.user} · submitted ${dateTime(app.submittedAt)}`));
}

function waits(why) {
  if (why.waits.length === 0 && why.state !== 'ACCEPTED') return null;
  return h('section', {class: 'card waiting'}, h('h2', {}, 'Why it waits'), why.waits.length === 0 && h('p', {}, why.summary),
    why.waits.map(wait => h('p', {}, h('b', {}, `Waiting for ${wait.what}: `), wait.cause, soft(wait.remedy),
      wait.behind.map(other => [h('a', {class: 'id', href: `/apps/${other}`}, other), ' ']))));
}

function figures(app) {
  const {progress, containers, memoryMb, vcores, seconds} = app.detail;
  return h('div', {class: 'tiles'},
    tile('Time', duration(app.submittedAt, app.endedAt), meter(progress, 1)),
    tile('Holds', count(containers, 'container'), soft(`${memory(memoryMb)}, ${count(vcores, 'vcore')}`)),
    tile('Has used', `${Math.round((seconds['memory-mb'] ?? 0) / 1024).toLocaleString('en')} GB·s`, soft(`${Math.round(seconds.vcores ?? 0).toLocaleString('en')} vcore·s`)),
    tile('Queue', app.queue.replace(/^root\./, ''), soft(`priority ${app.priority}`)));
}

const logsOf = (app, container) => `/apps/${app.id}/logs?container=${container}`;

function attempts(app) {
  return card('Attempts', table(['Attempt', 'State', 'Master', 'Started', 'Time', 'Outcome'], app.detail.attempts.map(attempt => [
    String(attempt.number), badge(attempt.state), attempt.node ? h('a', {href: logsOf(app, attempt.container)}, attempt.node) : '–',
    dateTime(attempt.startedAt), duration(attempt.startedAt, attempt.endedAt),
    h('div', {class: 'clip soft', title: attempt.diagnostics.slice(0, 2000)}, attempt.diagnostics.slice(0, 200)),
  ])));
}

function containerCards(app, containers) {
  if (containers.length === 0) return card('Containers', empty('It has had no container yet.'));
  const bars = containers.map(({id, createdtime, info}) => {
    const status = info.YARN_CONTAINER_EXIT_STATUS;
    return {
      label: `${shortContainer(id)}  ${info.YARN_CONTAINER_ALLOCATED_HOST}`.slice(0, 32), href: logsOf(app, id),
      note: status == null ? memory(info.YARN_CONTAINER_ALLOCATED_MEMORY) : `exit ${status}`,
      title: `${id}\n${(info.YARN_CONTAINER_DIAGNOSTICS_INFO ?? '').slice(0, 500)}`,
      from: createdtime, to: info.YARN_CONTAINER_FINISHED_TIME ?? Date.now(),
      tone: status == null ? 'busy' : status === 0 ? 'good' : status > 0 || status === -104 ? 'bad' : 'warn',
    };
  });
  const series = (metric, unit) => containers.map(container => ({
    name: shortContainer(container.id),
    points: Object.entries(container.metrics.find(each => each.id === metric)?.values ?? {}).map(([at, value]) => [Number(at), value / unit]).sort(([a], [b]) => a - b),
  }));
  return [
    card(containers.length < MAX_CONTAINERS ? 'Containers' : `The latest ${MAX_CONTAINERS} containers`, spans(bars)),
    h('div', {class: 'pair'}, card('CPU', plot(series('CPU', 1), percent => `${Math.round(percent)}%`)), card('Memory', plot(series('MEMORY', 1 << 20), memory))),
  ];
}
