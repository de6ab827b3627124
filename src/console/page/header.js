// The header and the tab's title: all that must show at a glance.

import { byId, countdown, setText, tell } from "./dom.js";

function show(state, words, ...news) {
  document.body.dataset.state = state;
  setText(byId("state"), words);
  document.title = [...news, words, "reins"].filter(Boolean).join(" · ");
  byId("lost").hidden = state !== "lost";
  document.querySelector("main").inert = state === "lost";
}

export function showLost() {
  show("lost", "No connection");
  setText(byId("countdown"), "");
  tell(byId("headline"), "");
}

export function showHeader({ stop, go, go_seconds_left, go_scope, go_ended, moving, troubles, requests }) {
  const headline = troubles.map((trouble) => trouble.headline).join(", ");
  const asking = requests.filter((request) => request.state === "waiting").length;
  const leave = go ? (go_scope ? "Limited GO" : "GO") : go_ended === "expired" ? "GO ran out" : "No GO";
  const state = troubles.some((trouble) => trouble.blocks) ? "troubled" : go ? "go" : "waiting";
  if (stop) show("stopped", "Stopped", headline);
  else show(state, moving ? `${leave} · moving` : leave, headline, asking && `${asking} to approve`);
  setText(byId("countdown"), !go ? "" : go_seconds_left === null ? "no expiry" : countdown(go_seconds_left));
  tell(byId("headline"), headline);
}
