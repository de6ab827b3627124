// Requests to the server. None is held open: a browser allows six at a time, and STOP must never queue.

const PATIENCE_MS = 2000;
const KEY = "reins.operator-key";

// The key arrives in the fragment, which a browser never sends, and leaves the address bar at once.
export function takeKeyFromLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  history.replaceState(null, "", location.pathname);
  if (/^[!-~]+$/.test(key)) localStorage.setItem(KEY, key);
}

export const forgetKey = () => localStorage.removeItem(KEY);

export async function request(path, options = {}) {
  const key = localStorage.getItem(KEY);
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS), ...options, headers });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path) => (await request(path)).json();

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body, keepalive: true })).json();
}

// Runs `look` again and again, each time after the milliseconds that it gives. The result cuts a wait short.
export function repeat(look) {
  let wake = () => {};
  (async () => {
    for (;;) {
      const woken = new Promise((resolve) => (wake = resolve));
      const pause = await look();
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, document.hidden ? 2000 : pause))]);
    }
  })();
  return () => wake();
}
