// STOP and the operator's other actions, and the banners for those that fail. Each banner ends with its cause.

import { byId, tell } from "./dom.js";
import { post } from "./server.js";

const FAILURE_MS = 15000;

let failureEnds;
let stopsAsked = 0;
let isStopOwed = false;

export function showFailure(words) {
  tell(byId("failure"), words);
  clearTimeout(failureEnds);
  failureEnds = setTimeout(() => tell(byId("failure"), ""), FAILURE_MS);
}

// The server says what keeps a stop from being complete, for as long as that is so.
export function showStopProblems(problems) {
  if (!isStopOwed) tell(byId("unstopped"), problems.length > 0 && `${problems.join(". ")}. Cut the robot's power.`);
}

export async function operate(action, body = "{}") {
  const answer = await post(`operator/${action}`, body).catch((error) => ({ error: `That failed: ${error.message}` }));
  showFailure(answer.error);
  dispatchEvent(new Event("acted"));
}

// It is sent until it arrives, or a later press takes over. With keepalive, it outlives the page.
async function stop() {
  const asked = ++stopsAsked;
  for (;;) {
    const answer = await post("console/stop", "{}", { keepalive: true }).catch(() => null);
    if (asked !== stopsAsked) return;
    isStopOwed = !answer;
    if (answer) return void dispatchEvent(new Event("acted"));
    tell(byId("unstopped"), "STOP has not arrived yet. Cut the robot's power.");
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}

// On the way down, because a hurried finger slides off before it lifts. A click with no detail had no pointer.
byId("stop").addEventListener("pointerdown", stop);
byId("stop").addEventListener("click", (click) => click.detail === 0 && stop());
// Space stops and does nothing else, even where it would press a focused GO. Enter presses buttons.
for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (key) => {
    if (key.key !== " ") return;
    key.preventDefault();
    if (type === "keydown" && !key.repeat) stop();
  });
}
