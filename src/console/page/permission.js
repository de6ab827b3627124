// STOP, GO, revoke, release, reset and forget, and the state that they lead to.

import { byId, setText } from "./dom.js";
import { post } from "./server.js";

// Nobody can have read a change in less, so a click that was meant for what stood there before does not count.
const READING_MS = 1000;

let shownStop = null;
let shownSince = 0;
let lastStopped = -Infinity;
let stopsAsked = 0;

export function showTrouble(words) {
  byId("trouble").hidden = !words;
  setText(byId("trouble"), words ?? "");
}

export async function operate(action, body) {
  const answer = await post(`operator/${action}`, body).catch((error) => ({ error: `That failed: ${error.message}` }));
  showTrouble(answer.error);
}

// It is sent until it arrives, or a later press takes over. With keepalive, it outlives the page.
async function stop() {
  const asked = ++stopsAsked;
  while (asked === stopsAsked) {
    const answer = await post("console/stop", "{}", { keepalive: true }).catch(() => null);
    if (asked === stopsAsked) showTrouble(answer ? answer.error : "STOP has not arrived yet. Cut the robot's power.");
    if (answer) return;
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}

export function wireControls(refresh) {
  const halt = () => stop().then(refresh);
  // On the way down, because a hurried finger slides off before it lifts. A click with no detail had no pointer.
  byId("stop").addEventListener("pointerdown", halt);
  byId("stop").addEventListener("click", (click) => click.detail === 0 && halt());
  // Space stops and does nothing else, even where it would press a focused GO. Enter presses buttons.
  for (const type of ["keydown", "keyup"]) {
    addEventListener(type, (key) => {
      if (key.key !== " ") return;
      key.preventDefault();
      if (type === "keydown" && !key.repeat) halt();
    });
  }
  const wire = (button, action, body) => button.addEventListener("click", () => operate(action, body()).then(refresh));
  for (const button of document.querySelectorAll("[data-minutes]")) {
    wire(button, "go", () => `{"minutes":${button.dataset.minutes}}`);
  }
  wire(byId("revoke"), "revoke", () => "{}");
  wire(byId("release"), "release", () => "{}");
  wire(byId("forget-objects"), "forget", () => "{}");
  // The id stays a string of digits, since it is too long for a JavaScript number.
  wire(byId("reset"), "reset", () => `{"stop_id":${shownStop}}`);
}

function showState(state, words) {
  document.body.dataset.state = state;
  setText(byId("state"), words);
  document.title = `${words} · reins`;
  byId("lost").hidden = state !== "lost";
  document.querySelector("main").inert = state === "lost";
}

export function showLost() {
  showState("lost", "No connection");
  setText(byId("countdown"), "");
}

function clock(seconds) {
  if (seconds === null) return "no expiry";
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function showPermission(state) {
  const { stop, go, go_seconds_left, moving, wanted, faults, arm_powered, arm_after_stop, objects } = state;
  const wasStopped = !byId("latched").hidden;
  if (stop) showState("stopped", "Stopped");
  else if (go) showState("go", moving ? "GO · moving" : "GO");
  else showState("waiting", "No GO");
  setText(byId("countdown"), go ? clock(go_seconds_left) : "");

  if (stop && stop.id !== shownStop) [shownStop, shownSince] = [stop.id, performance.now()];
  byId("latched").hidden = !stop;
  byId("reset").disabled = performance.now() - shownSince < READING_MS;
  setText(byId("stop-reason"), stop?.reason ?? "");
  setText(byId("stop-source"), stop ? `Source: ${stop.source}. A reset moves nothing and grants no GO.` : "");
  setText(byId("stop-arm"), arm_after_stop ? `Now ${arm_after_stop}.` : "");
  byId("powered").hidden = !arm_powered;
  byId("known").hidden = !objects;

  byId("wanted").hidden = !wanted || go || Boolean(stop);
  setText(byId("wanted-by"), wanted?.client || "A caller");
  setText(byId("wanted-call"), wanted ? `${wanted.name} ${wanted.asked}` : "");

  const standing = stop ? "" : go ? "Agents may move the robot." : "Nothing moves until a person grants GO.";
  setText(byId("summary"), [standing, ...faults.map((fault) => `Fault: ${fault}.`)].join(" ").trim());
  // A reset moves these buttons to where its own was, under a finger that may tap twice.
  if (stop || wasStopped) lastStopped = performance.now();
  const isFresh = performance.now() - lastStopped < READING_MS;
  for (const button of document.querySelectorAll("[data-minutes]")) button.disabled = isFresh;
  byId("release").disabled = isFresh && !stop;
  byId("forget-objects").disabled = isFresh && !stop;
  byId("revoke").disabled = !go;
}
