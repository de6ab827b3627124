// The header and the tab's title: all that must show at a glance.

import { byId, countdown, origin, setText, tell } from "./dom.js";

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

// Who has the arm, and what reins does not let it do.
export function showStream(stream) {
  const holding = stream?.held_back_by ? `Held back by ${stream.held_back_by}.` : "It follows freely.";
  tell(byId("stream"), stream && `${origin(stream)} is streaming to the arm. ${holding}`);
  byId("stream").classList.toggle("held", Boolean(stream?.held_back_by));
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
