// What the robot may do and why, with GO, revoke, reset, release and forget.

import { operate, showStopProblems } from "./alarms.js";
import { READING_MS, byId, element, origin, redraw, setText, tell } from "./dom.js";
import { chosenScope, followScope } from "./scope.js";

const ENDINGS = {
  expired: "GO ran out. ",
  revoked: "GO was revoked. ",
  suspended: "GO ended when the computer went to sleep. ",
};
const grants = document.querySelectorAll("[data-minutes]");

let shownStop = null;
let shownSince = 0;
let lastStopped = -Infinity;

for (const grant of grants) {
  grant.addEventListener("click", () => {
    const scope = chosenScope();
    if (scope) operate("go", JSON.stringify({ minutes: Number(grant.dataset.minutes), ...scope }));
  });
}
byId("revoke").addEventListener("click", () => operate("revoke"));
byId("release").addEventListener("click", () => operate("release"));
byId("forget-objects").addEventListener("click", () => operate("forget"));
// The id stays a string of digits, since it is too long for a JavaScript number.
byId("reset").addEventListener("click", () => operate("reset", `{"stop_id":${shownStop}}`));

function summary({ stop, go, go_scope, go_ended, troubles, moving }) {
  if (stop) return "";
  if (!go && moving) return "A call that was approved is running. Revoke ends it.";
  if (!go) return `${ENDINGS[go_ended] ?? ""}Nothing moves until a person grants GO, or approves a call.`;
  const limits = go_scope ? `, ${go_scope.words}` : "";
  const isBlocked = troubles.some((trouble) => trouble.blocks);
  if (isBlocked) return `GO stands${limits}. Whatever still works may move.`;
  return go_scope ? `GO stands${limits}.` : "Agents may move the robot.";
}

const cause = (it) => element("li", "", element("strong", "", it.reason), element("p", "quiet", origin(it)));

export function showPermission(state) {
  const { stop, go, go_scope, troubles, arm_powered, arm_after_stop, objects } = state;
  const wasStopped = !byId("latched").hidden;
  byId("troubles").hidden = troubles.length === 0;
  redraw(byId("troubles"), troubles, (all) => all.map(({ words }) => element("li", "", words)));

  if (stop && stop.id !== shownStop) [shownStop, shownSince] = [stop.id, performance.now()];
  byId("latched").hidden = !stop;
  byId("reset").disabled = performance.now() - shownSince < READING_MS;
  redraw(byId("stop-causes"), stop?.causes ?? [], (causes) => causes.map(cause));
  tell(byId("stop-arm"), arm_after_stop && `Now ${arm_after_stop}.`);
  showStopProblems(stop?.problems ?? []);
  byId("powered").hidden = !arm_powered;
  byId("known").hidden = !objects;

  setText(byId("summary"), summary(state));
  followScope(go_scope);
  // A reset moves these buttons to where its own was, under a finger that may tap twice.
  if (stop || wasStopped) lastStopped = performance.now();
  const isFresh = performance.now() - lastStopped < READING_MS;
  for (const grant of grants) grant.disabled = isFresh;
  byId("release").disabled = isFresh && !stop;
  byId("forget-objects").disabled = isFresh && !stop;
  byId("revoke").disabled = !go && !state.moving;
}
