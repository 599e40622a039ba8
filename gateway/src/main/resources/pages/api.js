// Calls the manager with the session, and keeps pages up to date.

const POLL_MS = 1500;

export const session = {
  get: () => JSON.parse(localStorage.getItem('bobbin-session')),
  set(value) {
    localStorage.setItem('bobbin-session', JSON.stringify(value));
    document.cookie = `bobbin-signed-in=1; path=/; samesite=lax; max-age=${value ? 12 * 3600 : 0}`;
  },
};

export async function call(path, method = 'GET', token = session.get()?.session) {
  const response = await fetch(path, {method, credentials: 'omit', headers: token ? {Authorization: `Bearer ${token}`} : {}});
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), {status: response.status});
  return response;
}

export const json = async (...request) => (await call(...request)).json();

const troubles = new Map();

/** Shows what went wrong for one source, or with no error takes that back. */
export function report(source, error) {
  if (error?.status === 401) dispatchEvent(new Event('signed-out'));
  else if (error) troubles.set(source, error.status ? error.message : 'The manager does not answer. Trying again.');
  else troubles.delete(source);
  const banner = document.getElementById('trouble');
  banner.textContent = [...new Set(troubles.values())].join(' ');
  banner.hidden = troubles.size === 0;
}

/** Runs `update` now, and again while the tab is seen, until it returns false or is refused. */
export async function live(update) {
  for (let first = true; ; first = false) {
    try {
      if ((first || !document.hidden) && await update() === false) return report(update);
      report(update);
    } catch (error) {
      report(update, error);
      if (error.status < 500) return;
    }
    await new Promise(resolve => setTimeout(resolve, POLL_MS));
  }
}
