// Everything from the server reaches the page through these, and so only ever as text.

// Nobody can have read a change in less, so a click that was meant for what stood there before does not count.
export const READING_MS = 1000;

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child != null));
  return made;
}

export function button(words, onClick, className) {
  const made = element("button", className, words);
  made.addEventListener("click", onClick);
  return made;
}

// Writing the same text again would make a screen reader repeat it.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// Shows a text, or hides its place if there is none.
export function tell(target, text) {
  target.hidden = !text;
  setText(target, text || "");
}

const drawn = new WeakMap();

// Fills `target` with what `draw` makes of `facts`, unless they are the same as last time.
export function redraw(target, facts, draw) {
  const json = JSON.stringify(facts);
  if (drawn.get(target) !== json) target.replaceChildren(...draw(facts));
  drawn.set(target, json);
}

// The time of day, and the date if that is not today's.
export function when(ts) {
  const date = new Date(ts);
  const time = date.toLocaleTimeString([], { hourCycle: "h23" });
  return date.toDateString() === new Date().toDateString() ? time : `${date.toLocaleDateString()} ${time}`;
}

// Who sent something, and when. A client names itself, so the way by which it came is told too.
export const origin = ({ client, source, ts }) => [client, source, ts && when(ts)].filter(Boolean).join(" · ");

export function countdown(seconds) {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
