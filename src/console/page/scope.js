// The limits for the next GO: only some tools, a zone, a top speed.

import { button, byId, redraw, setText } from "./dom.js";

const [zones, speed] = [byId("zone"), byId("max-speed")];

let offered = { names: [], zones: [] };
let only = new Set();
let zone = "";
let followed = "null";

function show() {
  const chip = (name) => Object.assign(button(name, () => (only.delete(name) || only.add(name), show())), { name });
  redraw(byId("only"), [...new Set([...offered.names, ...only])], (names) => names.map(chip));
  for (const each of byId("only").children) each.setAttribute("aria-pressed", only.has(each.name));
  redraw(zones, [...new Set(["", ...offered.zones, zone])], (all) => all.map((it) => new Option(it || "anywhere", it)));
  zones.value = zone;
  const parts = [only.size && `only ${[...only].join(", ")}`, zone && `zone ${zone}`, speed.value && `${speed.value}°/s`];
  const words = parts.filter(Boolean).join(" · ");
  setText(byId("scope-words"), words ? `Next GO: ${words}` : "Limit the next GO");
}

zones.addEventListener("change", () => ((zone = zones.value), show()));
speed.addEventListener("input", show);

export function offerScopes({ tools, arm }) {
  const wholes = tools.filter((tool) => tool.name === tool.whole);
  const moving = [...wholes, ...tools.filter((tool) => tool.whole || tool.name === "head")];
  const next = { names: moving.map((tool) => tool.name), zones: arm?.zones ?? [] };
  byId("arm-scope").hidden = !arm;
  if (JSON.stringify(next) !== JSON.stringify(offered)) (offered = next), show();
}

// The choices follow a GO that has limits, so that more time is never more leave by accident.
export function followScope(scope) {
  if (scope && JSON.stringify(scope) !== followed) {
    [only, zone, speed.value] = [new Set(scope.only), scope.zone ?? "", scope.max_speed_dps ?? ""];
    show();
  }
  followed = JSON.stringify(scope);
}

// Null if the speed is no number, which must not pass for no limit.
export function chosenScope() {
  if (speed.validity.badInput) {
    byId("scope").open = true;
    speed.reportValidity();
    return null;
  }
  return { only: only.size ? [...only] : null, zone: zone || null, max_speed_dps: speed.value ? Number(speed.value) : null };
}
