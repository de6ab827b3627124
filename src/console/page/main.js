// Polls the server, and hands each part of its answer to the part of the page that shows it.

import { showCalls } from "./calls.js";
import { showCameras } from "./cameras.js";
import { byId } from "./dom.js";
import { showHealth, showTools } from "./panel.js";
import { showLost, showPermission, wireControls } from "./permission.js";
import { forgetKey, get, repeat, takeKeyFromLink } from "./server.js";
import { showViews } from "./views.js";

let callsSeen = "";

takeKeyFromLink();

const refreshState = repeat(async () => {
  try {
    const state = await get(`console/state?seen=${callsSeen}`);
    showPermission(state);
    showViews(state.views);
    if (state.calls) showCalls(state.calls);
    callsSeen = state.calls_revision;
    return state.moving ? 60 : 250;
  } catch (error) {
    console.error(error);
    showLost();
    return 500;
  }
});

const refreshPanel = repeat(async () => {
  // The other poll tells of a lost connection.
  const panel = await get("console/panel").catch(() => null);
  if (panel) {
    document.body.classList.toggle("keyed", panel.operator);
    showHealth(panel.health);
    showTools(panel.tools, panel.operator, refresh);
    showCameras(panel.cameras);
  }
  return 2000;
});

function refresh() {
  refreshState();
  refreshPanel();
}

wireControls(refresh);
document.addEventListener("visibilitychange", refresh);
addEventListener("hashchange", () => (takeKeyFromLink(), refresh()));
byId("forget").addEventListener("click", () => (forgetKey(), refresh()));
