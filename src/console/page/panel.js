// Health, and a switch for each tool.

import { byId, element } from "./dom.js";
import { operate } from "./permission.js";

const unread = (reason) => Object.assign(element("span", "quiet", "unknown"), { title: reason });

export function showHealth({ battery_v, battery_percent, cpu_temp_c, throttled, servos, unknown }) {
  const row = (name, field, words) => [name, field in unknown ? unread(unknown[field]) : words()];
  const rows = [
    row("Battery", "battery_v", () => `${battery_percent}% · ${battery_v.toFixed(2)} V`),
    row("CPU", "cpu_temp_c", () => `${cpu_temp_c} °C`),
    row("Throttling", "throttled", () => throttled.join(", ") || "none"),
    ...Object.entries(servos ?? {}).map(([name, { temp_c, volts }]) => [name, `${temp_c} °C · ${volts.toFixed(1)} V`]),
  ];
  byId("health").replaceChildren(...rows.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]));
}

function addSwitch({ name, group }, refresh) {
  const button = element("button", "", name);
  button.id = `tool-${name}`;
  button.setAttribute("role", "switch");
  button.addEventListener("click", () => {
    const on = button.getAttribute("aria-checked") !== "true";
    operate("switch", JSON.stringify({ tool: name, on })).then(refresh);
  });
  const title = group ?? "general";
  const list = byId(`group-${title}`) ?? byId("tools").appendChild(element("div", "", element("h3", "", title)));
  list.id = `group-${title}`;
  return list.appendChild(button);
}

// Switches are changed in place, so that the keyboard keeps its focus.
export function showTools(tools, operator, refresh) {
  const names = tools.map((tool) => tool.name).join();
  if (byId("tools").dataset.names !== names) byId("tools").replaceChildren();
  byId("tools").dataset.names = names;
  for (const tool of tools) {
    const button = byId(`tool-${tool.name}`) ?? addSwitch(tool, refresh);
    button.setAttribute("aria-checked", tool.on);
    button.disabled = !operator || tool.locked;
    button.title = tool.locked ? "Switched off in the config" : "";
  }
}
