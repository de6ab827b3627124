// The calls that wait for approval. A card keeps its request and its place, so a flood can neither bury nor swap it.

import { operate } from "./alarms.js";
import { READING_MS, button, byId, countdown, element, origin, redraw, setText, tell } from "./dom.js";
import { picture } from "./pictures.js";

// So many show at first, of one caller and of all.
const [OF_A_CALLER, OF_ALL] = [2, 6];
const STATES = { planning: "planning", waiting: "waiting", impossible: "cannot run", approved: "approved, for" };

const cards = new Map();
let showsAll = false;

class Card {
  constructor(request) {
    const { request_id, call, steps, source, client } = request;
    const body = JSON.stringify({ request_id });
    this.caller = `${source} ${client}`;
    [this.state, this.plan, this.drawing] = [element("span", "verdict"), element("p", "quiet"), element("div")];
    this.approve = button("Approve once", () => this.hasSettled() && operate("approve", body), "approve");
    this.item = element(
      "li",
      "",
      element("p", "head", element("strong", "", `Request ${request_id}`), this.state, element("span", "origin", origin(request))),
      element("code", "", call),
      steps.length ? element("ol", "steps", ...steps.map((step) => element("li", "", step))) : null,
      this.plan,
      this.drawing,
      element("p", "choice operator", this.approve, button("Deny", () => operate("deny", body))),
    );
  }

  // Whether its button has stood still, and meant the same, for long enough to be read.
  hasSettled() {
    const place = `${Math.round(this.approve.getBoundingClientRect().top + scrollY)} ${this.item.className}`;
    if (place !== this.place) [this.place, this.since] = [place, performance.now()];
    return performance.now() - this.since >= READING_MS;
  }

  show({ request_id, state, plan, has_path, seconds_left }) {
    this.item.className = state;
    setText(this.state, state === "approved" ? `${STATES[state]} ${countdown(seconds_left)}` : STATES[state]);
    tell(this.plan, plan);
    redraw(this.drawing, has_path, () => (has_path ? [picture(`console/plan?request_id=${request_id}`, "The planned path")] : []));
    this.approve.disabled = !this.hasSettled() || state !== "waiting";
  }
}

byId("deny-all").addEventListener("click", () => operate("deny"));
byId("more-requests").addEventListener("click", () => (showsAll = true));

export function showRequests(requests) {
  const open = new Set(requests.map((request) => request.request_id));
  for (const [id, card] of cards) if (!open.has(id)) card.item.remove(), cards.delete(id);
  byId("asking").hidden = requests.length === 0;
  for (const request of requests) {
    // One that cannot run takes no place from one that can.
    const rivals = [...cards.values()].filter((card) => request.state === "impossible" || card.item.className !== "impossible");
    const own = rivals.filter((card) => card.caller === `${request.source} ${request.client}`);
    if (!cards.has(request.request_id) && (showsAll || (own.length < OF_A_CALLER && rivals.length < OF_ALL))) {
      cards.set(request.request_id, new Card(request));
      byId("requests").append(cards.get(request.request_id).item);
    }
    cards.get(request.request_id)?.show(request);
  }
  showsAll = false;
  tell(byId("more-requests"), requests.length > cards.size && `Show ${requests.length - cards.size} more`);
}
