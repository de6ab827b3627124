// The calls, newest first: the latest from each poll, and all before them from the log.

import { button, byId, element, origin, redraw } from "./dom.js";
import { picture } from "./pictures.js";
import { slowly } from "./server.js";
import { showPathOf } from "./views.js";

// So many rows are kept while nobody reads down the list, and at most. The others can be fetched again.
const [KEPT, MOST] = [300, 5000];
// The log is written a moment after a call has ended.
const LOG_LAG_MS = 300;

const list = byId("calls");
// The row of each call, by its key. A row with no call stands for calls that have not been fetched.
const rows = new Map();
const calls = new WeakMap();
let onlyTrouble = false;
let chosen = null;
let latest = [];

const line = (label, text) => (text ? element("p", "", element("span", "label", label), element("code", "", text)) : null);

function parts(call) {
  const { name, asked, applied, running, ok, code, message, times, pictures, path } = call;
  const verdict = running ? "running" : ok === null ? null : ok ? "ok" : code;
  const count = times > 1 ? element("span", "quiet", `× ${times}`) : null;
  const title = element(path || pictures.length ? "button" : "span", "name", name);
  const shots = pictures.map((file) => picture(`console/saved?file=${encodeURIComponent(file)}`, `A picture from ${name}`));
  return [
    element("p", "head", title, element("span", "verdict", verdict), count, element("span", "origin", origin(call))),
    line("asked", asked),
    line("applied", applied === asked ? "" : applied),
    element("p", "quiet", message),
    shots.length ? element("p", "pictures", ...shots) : null,
  ].filter(Boolean);
}

function choose(row) {
  chosen?.removeAttribute("aria-current");
  chosen = row === chosen ? null : row;
  chosen?.setAttribute("aria-current", "true");
  showPathOf(chosen && calls.get(chosen));
}

function rowOf(call) {
  const row = rows.get(call.key) ?? element("li");
  rows.set(call.key, row);
  calls.set(row, call);
  const canShow = Boolean(call.path || call.pictures.length);
  row.className = [call.running ? "running" : call.trouble && "refused", canShow && "showing"].filter(Boolean).join(" ");
  row.onclick = canShow ? () => choose(row) : null;
  row.hidden = onlyTrouble && !call.trouble;
  redraw(row, call, parts);
  return row;
}

function drop(row) {
  if (row === chosen) choose(row);
  rows.delete(calls.get(row)?.key);
  row.remove();
}

// Makes a change, and keeps what the reader is looking at where it is.
function steadily(change) {
  const edge = list.getBoundingClientRect().top;
  const isRead = (row) => row.getBoundingClientRect().bottom > edge && calls.get(row)?.running === false;
  const anchor = (list.scrollTop > 0 || chosen) && [...list.children].find(isRead);
  const before = anchor?.offsetTop;
  change();
  if (anchor?.isConnected) list.scrollTop += anchor.offsetTop - before;
}

async function fill(gap) {
  const above = calls.get(gap.previousElementSibling);
  const query = new URLSearchParams({ trouble: onlyTrouble, ...(above?.running === false && { before: above.key }) });
  const page = await slowly(`console/log?${query}`, (response) => response.json()).catch((error) => error);
  if (!gap.isConnected) return;
  if (page instanceof Error) return void (gap.firstChild.textContent = `${page.message} Try again`);
  const known = page.calls.findIndex((call) => rows.has(call.key));
  steadily(() => {
    gap.before(...page.calls.slice(0, known < 0 ? undefined : known).map(rowOf));
    if (known >= 0 || !page.has_more) gap.remove();
  });
}

function newGap() {
  const gap = element("li", "gap", button("Show earlier calls", () => fill(gap)));
  return gap;
}

export function showCalls(newest) {
  const isFirst = list.childElementCount === 0;
  const keys = new Set((latest = newest).map((call) => call.key));
  steadily(() => {
    const isLost = (row) => calls.get(row).running && !keys.has(calls.get(row).key);
    [...rows.values()].filter(isLost).forEach(drop);
    const ended = newest.filter((call) => !call.running);
    const meets = ended.some((call) => calls.get(rows.get(call.key))?.running === false);
    const gap = (isFirst || (ended.length > 0 && !meets)) && newGap();
    let next = list.firstElementChild;
    for (const row of [...newest.map(rowOf), gap].filter(Boolean)) {
      if (row === next) next = next.nextElementSibling;
      else list.insertBefore(row, next);
    }
    if (gap) setTimeout(fill, LOG_LAG_MS, gap);
    const room = list.scrollTop > 0 || chosen ? MOST : KEPT;
    if (list.childElementCount > room + 1) [...list.children].slice(room).forEach(drop), list.append(newGap());
  });
}

byId("only-trouble").addEventListener("click", ({ target }) => {
  target.setAttribute("aria-pressed", (onlyTrouble = !onlyTrouble));
  [...list.children].forEach(drop);
  showCalls(latest);
});
