import {json, live, report} from './api.js';
import {h, show, soft} from './dom.js';
import {preciseClock} from './format.js';

const STEPS_AROUND = 40;

/** The story of an application, with a slider that shows an actor's full state at any step. */
export function replayViewer(app, isOver) {
  const base = `/api/v1/replay/${app}`;
  const steps = [];
  const slider = h('input', {type: 'range', min: 1, max: 1, value: 1, 'aria-label': 'Step', oninput: () => go(Number(slider.value))});
  const [place, list, stateTitle, state] = [h('span', {class: 'soft'}), h('ol', {class: 'steps scroll'}), soft(), h('pre', {id: 'replay-state'})];
  let at = 0;
  let loading = false;

  const item = step => h('li', {class: step.number > at && 'later', 'aria-current': step.number === at && 'step', onclick: () => go(step.number)},
    h('div', {}, h('span', {class: 'id soft'}, preciseClock(step.at), ' '), h('b', {}, step.actor), ` ${step.event} `,
      step.before !== step.after && h('span', {class: 'busy'}, `${step.before} → ${step.after}`)),
    h('p', {}, step.text.slice(0, 1500)), step.problem && h('p', {class: 'bad'}, step.problem), soft(`Cause: ${step.cause}`));

  /** One request at a time, however fast the slider moves. */
  async function loadState() {
    if (loading) return;
    loading = true;
    try {
      for (let loaded = 0; loaded !== at;) {
        loaded = at;
        const {actor, entity} = steps[loaded - 1];
        const states = await json(`${base}/state?step=${loaded}`);
        show(stateTitle, `The state of ${actor} after step ${loaded}`);
        show(state, JSON.stringify(states[entity] ?? 'unknown', null, 2));
      }
    } catch (error) {
      report(loadState, error);
    }
    loading = false;
  }

  function go(number) {
    at = Math.max(1, Math.min(steps.length, number));
    slider.value = at;
    show(place, `Step ${at} of ${steps.length}`);
    show(list, steps.slice(Math.max(0, at - STEPS_AROUND), at + STEPS_AROUND).map(item));
    list.scrollTop = list.querySelector('[aria-current]').offsetTop - list.clientHeight / 3;
    loadState();
  }

  live(async () => {
    // The last steps are read again: an event that was slow to commit can belong before them.
    const kept = Math.max(0, steps.length - STEPS_AROUND);
    const known = steps.length;
    const more = (await json(`${base}/steps?after=${kept}`)).steps;
    steps.splice(kept, steps.length, ...more);
    slider.max = steps.length;
    if (at === known && steps.length > known) go(steps.length);
    else show(place, `Step ${at} of ${steps.length}`);
    return steps.length > known || !isOver();
  });
  return [
    h('div', {class: 'row'}, h('button', {onclick: () => go(at - 1)}, 'Back'), slider, h('button', {onclick: () => go(at + 1)}, 'Next'), place),
    h('div', {class: 'pair'}, list, h('div', {}, stateTitle, state)),
  ];
}
