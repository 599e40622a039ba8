import {empty, h, svg} from './dom.js';
import {clock} from './format.js';

const scale = (from, to, left, right) => value => left + (right - left) * (value - from) / Math.max(1e-9, to - from);

function timeAxis(from, to, x, top, bottom, ticks) {
  return Array.from({length: ticks + 1}, (_, i) => {
    const at = from + (to - from) * i / ticks;
    return [
      svg('line', {class: 'rule', x1: x(at), x2: x(at), y1: top, y2: bottom}),
      svg('text', {x: x(at), y: bottom + 15, 'text-anchor': i === 0 ? 'start' : i === ticks ? 'end' : 'middle'}, clock(at)),
    ];
  });
}

/** Lines over time. Each series is {name, points: [[time, value]], area?, limit?}. */
export function plot(series, format) {
  const points = series.flatMap(line => line.points);
  if (points.length === 0) return empty('No samples yet.');
  const extreme = (pick, i) => points.reduce((best, point) => pick(best, point[i]), points[0][i]);
  const [from, to] = [extreme(Math.min, 0), Math.max(extreme(Math.max, 0), extreme(Math.min, 0) + 4000)];
  const top = extreme(Math.max, 1) || 1;
  const [x, y] = [scale(from, to, 62, 570), scale(0, top, 150, 10)];
  const lines = series.filter(line => line.points.length > 0).map((line, i) => {
    const path = line.points.map(([at, value]) => `${x(at).toFixed(1)},${y(value).toFixed(1)}`).join(' ');
    return svg('g', {class: `s${i % 6}`}, svg('title', {}, line.name),
      line.area && svg('polygon', {class: 'area', points: `${x(line.points[0][0])},150 ${path} ${x(line.points.at(-1)[0])},150`}),
      line.points.length === 1 && svg('circle', {cx: x(line.points[0][0]), cy: y(line.points[0][1]), r: 2.5}),
      svg('polyline', {class: line.limit ? 'series limit' : 'series', points: path}));
  });
  const levels = [0, top / 2, top].map(value => [
    svg('line', {class: 'rule', x1: 62, x2: 570, y1: y(value), y2: y(value)}),
    svg('text', {x: 55, y: y(value) + 4, 'text-anchor': 'end'}, format(value)),
  ]);
  const named = series.filter(line => line.points.length > 0);
  return [
    svg('svg', {class: 'chart', viewBox: '0 0 572 170', role: 'img'}, levels, timeAxis(from, to, x, 10, 150, 4), lines),
    h('div', {class: 'row legend'}, named.slice(0, 6).map((line, i) => h('span', {class: line.limit ? 'soft' : `s${i}`}, `● ${line.name}`)),
      named.length > 6 && h('span', {class: 'soft'}, `and ${named.length - 6} more`)),
  ];
}

/** One bar for each {label, note, from, to, tone, title, href} on a shared time axis. */
export function spans(bars) {
  const from = Math.min(...bars.map(bar => bar.from));
  const to = Math.max(from + 6000, ...bars.map(bar => bar.to));
  const x = scale(from, to, 300, 1178);
  const height = bars.length * 22 + 4;
  return h('div', {class: 'scroll'}, svg('svg', {class: 'chart', viewBox: `0 0 1180 ${height + 20}`, role: 'img'},
    timeAxis(from, to, x, 0, height, 6),
    bars.map((bar, i) => svg('a', {href: bar.href}, svg('title', {}, bar.title),
      svg('text', {x: 0, y: i * 22 + 16}, bar.label),
      svg('text', {x: 290, y: i * 22 + 16, 'text-anchor': 'end'}, bar.note),
      svg('rect', {class: bar.tone, x: x(bar.from), y: i * 22 + 6, width: Math.max(3, x(bar.to) - x(bar.from)), height: 12, rx: 3})))));
}
