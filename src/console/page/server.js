// Requests to the server. None is held open: a browser allows six at a time, and STOP must never queue.

const PATIENCE_MS = 2000;
export const SLOW_PATIENCE_MS = 15000;
const KEY = "reins.operator-key";

// A browser that blocks site data throws at any touch of its storage. The key then lasts as long as the page.
let keyInMemory = null;

export function storedKey() {
  try {
    return keyInMemory ?? localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

export function keepKey(key) {
  try {
    if (key) localStorage.setItem(KEY, key);
    else localStorage.removeItem(KEY);
    keyInMemory = null;
  } catch {
    keyInMemory = key;
  }
}

// The link's code is in the fragment, which a browser never sends. It is good for the key once.
export async function takeKeyFromLink() {
  if (!location.hash) return;
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  history.replaceState(null, "", location.pathname);
  if (!code) throw new Error("This link holds no code. Run `reins console` for one that does.");
  keepKey((await post("console/login", code)).key);
}

// Giving up closes the connection, which withdraws a GO or a reset that the server has yet to read.
export async function request(path, { patience = PATIENCE_MS, ...options } = {}) {
  const key = storedKey();
  const waiting = new AbortController();
  setTimeout(() => waiting.abort(new Error("the server did not answer")), patience);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { signal: waiting.signal, ...options, headers });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path) => (await request(path)).json();

export const post = async (path, body, options) => (await request(path, { method: "POST", body, ...options })).json();

let lastSlow = Promise.resolve();

// A read that may wait for the disk. These take turns, so that they hold one connection between them.
export function slowly(path, read) {
  const turn = lastSlow.then(() => request(path, { patience: SLOW_PATIENCE_MS })).then(read);
  lastSlow = turn.catch(() => {});
  return turn;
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
