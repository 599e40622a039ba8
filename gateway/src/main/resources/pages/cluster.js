// The overview, the queue tree and the nodes.
import {json, live} from './api.js';
import {applicationTable} from './applications.js';
import {plot} from './charts.js';
import {badge, card, empty, h, meter, show, soft, table, tile} from './dom.js';
import {count, memory, resources} from './format.js';

export function overview(main) {
  live(async () => {
    const [cluster, {queues}, {apps}] = await Promise.all(['overview', 'queues', 'apps'].map(name => json(`/api/v1/${name}`)));
    const roots = queues.filter(queue => queue.path === 'root');
    const all = roots.find(root => root.label === '');
    const waiting = all.waitingApps;
    const use = (used, total) => [
      {name: 'in use', area: true, points: cluster.history.map(sample => [sample.at, sample[used]])},
      {name: 'capacity', limit: true, points: cluster.history.map(sample => [sample.at, sample[total]])},
    ];
    show(main, h('h1', {}, 'Overview'),
      h('div', {class: 'tiles'},
        tile('Applications', String(all.apps), soft(`${waiting} waiting to start`)),
        tile('Containers', String(roots.reduce((sum, root) => sum + root.containers, 0)), soft(`on ${count(cluster.usableNodes, 'usable node')}`)),
        tile('Memory', memory(cluster.used['memory-mb']), meter(cluster.used['memory-mb'], cluster.total['memory-mb']), soft(`of ${memory(cluster.total['memory-mb'])}`)),
        tile('Vcores', String(cluster.used.vcores), meter(cluster.used.vcores, cluster.total.vcores), soft(`of ${cluster.total.vcores}`))),
      h('div', {class: 'pair'},
        card('Memory over time', plot(use('usedMb', 'totalMb'), memory)),
        card('Vcores over time', plot(use('usedVcores', 'totalVcores'), value => String(Math.round(value * 10) / 10)))),
      card('Latest applications', applicationTable(apps.slice(0, 8))));
  });
}

export function queues(main) {
  const row = queue => [
    h('div', {style: {paddingLeft: `${20 * (queue.path.split('.').length - 1)}px`}},
      queue.leaf ? h('a', {href: `/apps?${new URLSearchParams({queue: queue.path})}`}, queue.path.split('.').at(-1)) : h('b', {}, queue.path.split('.').at(-1))),
    badge(queue.state), meter(queue.used['memory-mb'], queue.maximum['memory-mb'], queue.guaranteed['memory-mb']),
    ...['used', 'guaranteed', 'maximum', 'pending'].map(name => resources(queue[name])), String(queue.apps),
  ];
  live(async () => {
    const byLabel = groupBy((await json('/api/v1/queues')).queues, queue => queue.label);
    show(main, h('h1', {}, 'Queues'), byLabel.map(([label, tree]) => card(label && `Nodes labelled ${label}`,
      table(['Queue', 'State', 'Memory, with the guarantee marked', 'Used', 'Guaranteed', 'Maximum', 'Pending', 'Applications'], tree.map(row)))));
  });
}

export function nodes(main) {
  const box = node => h('div', {class: 'card'},
    h('div', {class: 'row'}, h('b', {class: 'grow clip', title: node.id}, node.id), badge(node.state === 'RUNNING' && !node.usable ? 'SILENT' : node.state)),
    Object.entries(node.capacity).map(([name, total]) => [
      soft(name === 'memory-mb' ? `${memory(node.used[name])} of ${memory(total)}` : `${node.used[name] ?? 0} of ${total} ${name}`),
      meter(node.used[name] ?? 0, total),
    ]),
    soft(count(node.containers, 'container'), node.label && `, label ${node.label}`),
    node.health && h('div', {class: 'warn'}, node.health));
  live(async () => {
    const racks = groupBy((await json('/api/v1/nodes')).nodes.sort((a, b) => a.id.localeCompare(b.id, 'en', {numeric: true})), node => node.rack);
    show(main, h('h1', {}, 'Nodes'), racks.length === 0 && card('', empty('No worker has joined. Start one with “bobbin worker”.')),
      racks.map(([rack, there]) => h('section', {}, h('h2', {}, rack, h('span', {class: 'soft'}, ` · ${count(there.length, 'node')}`)), h('div', {class: 'grid'}, there.map(box)))));
  });
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return [...groups].sort(([a], [b]) => a.localeCompare(b));
}
