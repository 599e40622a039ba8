// Quantities as people read them.

const rounded = value => String(Math.round(value * 10) / 10);

export const memory = mb => mb >= 1 << 20 ? `${rounded(mb / (1 << 20))} TB` : mb >= 1024 ? `${rounded(mb / 1024)} GB` : `${rounded(mb)} MB`;
export const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;
export const clock = at => new Date(at).toLocaleTimeString('en-GB');
export const preciseClock = at => `${clock(at)}.${String(at % 1000).padStart(3, '0')}`;
export const dateTime = at => `${new Date(at).toLocaleDateString('sv')} ${clock(at)}`;

export function duration(from, to) {
  const seconds = Math.max(0, Math.round(((to || Date.now()) - from) / 1000));
  const minutes = Math.floor(seconds / 60);
  return minutes >= 60 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : minutes > 0 ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

export function resources({'memory-mb': mb, vcores, ...named}) {
  return mb === 0 ? '–' : [memory(mb), count(vcores, 'vcore'), ...Object.entries(named).map(([name, n]) => `${n} ${name}`)].join(', ');
}

/** Attempt and number, which is all that differs within one application. */
export const shortContainer = id => id.split('_').slice(-2).join('_');

/** A finished application is shown with its master's verdict. */
export const outcome = app => app.state === 'FINISHED' && app.finalStatus !== 'UNDEFINED' ? app.finalStatus : app.state;
