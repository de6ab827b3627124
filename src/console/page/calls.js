// The latest calls, newest first.

import { byId, element } from "./dom.js";

const line = (label, text) => (text ? element("p", "", element("span", "label", label), element("code", "", text)) : null);

function entry({ name, source, client, ts, asked, applied, ok, code, message, times }) {
  const [look, verdict] = ok === null ? ["running", "running"] : ok ? ["", "ok"] : ["refused", code];
  const origin = element("span", "origin", `${source} · ${new Date(ts).toLocaleTimeString([], { hourCycle: "h23" })}`);
  origin.title = client;
  const count = times > 1 ? element("span", "quiet", `× ${times}`) : null;
  const head = element("p", "head", element("strong", "", name), element("span", "verdict", verdict), count, origin);
  const words = element("p", "quiet", ok === null ? asked && "in metres, radians and seconds" : message);
  return element("li", look, head, line("asked", asked), line("applied", applied), words);
}

export function showCalls(calls) {
  byId("calls").replaceChildren(...calls.map(entry));
}
