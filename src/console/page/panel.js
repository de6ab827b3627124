// Health, and the switches.

import { operate } from "./alarms.js";
import { button, byId, element, redraw } from "./dom.js";

export function showHealth({ health, arm, has_car }) {
  const { battery_v, battery_percent, cpu_temp_c, throttled, servos, unknown } = health;
  const row = (name, words) => [element("div", "", element("dt", "", name), element("dd", "", words))];
  const unread = (reason) => Object.assign(element("span", "quiet", "no reading"), { title: reason });
  const reading = (name, field, words) => row(name, field in unknown ? unread(unknown[field]) : words());
  redraw(byId("health"), health, () => [
    ...(has_car ? reading("Battery", "battery_v", () => `${battery_percent}% · ${battery_v.toFixed(2)} V`) : []),
    ...reading("CPU", "cpu_temp_c", () => `${cpu_temp_c} °C`),
    ...reading("Throttling", "throttled", () => throttled.join(", ") || "none"),
    ...(arm?.has_servos && !servos ? reading("Servos", "servos") : []),
    ...Object.entries(servos ?? {}).flatMap(([name, it]) => row(name, `${it.temp_c} °C · ${it.volts.toFixed(1)} V`)),
  ]);
}

function toggle(name) {
  const made = button(name, () => {
    operate("switch", JSON.stringify({ tool: name, on: made.getAttribute("aria-checked") !== "true" }));
  });
  made.id = `tool-${name}`;
  made.setAttribute("role", "switch");
  return made;
}

function groups(tools) {
  const group = (title) => tools.filter((tool) => tool.title === title).map((tool) => toggle(tool.name));
  return [...new Set(tools.map((tool) => tool.title))].map((title) => element("div", "", element("h3", "", title), ...group(title)));
}

// Switches are changed in place, so that the keyboard keeps its focus.
export function showSwitches({ tools, operator }) {
  const wholes = tools.filter((tool) => tool.name === tool.whole);
  const single = tools.filter((tool) => !wholes.includes(tool));
  redraw(byId("wholes"), wholes.map((whole) => whole.name), (names) => names.map(toggle));
  redraw(byId("tools"), single.map(({ name, group }) => ({ name, title: group ?? "general" })), groups);
  for (const tool of tools) {
    const made = byId(`tool-${tool.name}`);
    const isOverruled = wholes.some((whole) => whole !== tool && whole.name === tool.whole && !whole.on);
    made.setAttribute("aria-checked", tool.on && !isOverruled);
    made.disabled = !operator || tool.locked || isOverruled;
    if (tool.locked) made.title = tool.on ? "It ends motion, so it stays on" : "Switched off in the config";
    else made.title = isOverruled ? `Off with the ${tool.whole}` : "";
  }
}
