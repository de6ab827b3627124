// Polls the server, and hands each part of its answer to the part of the page that shows it.

import { showCalls } from "./calls.js";
import { showCameras } from "./cameras.js";
import { byId } from "./dom.js";
import { showHealth, showTools } from "./panel.js";
import { showLost, showPermission, showTrouble, wireControls } from "./permission.js";
import { get, keepKey, repeat, takeKeyFromLink } from "./server.js";
import { showViews } from "./views.js";

let callsSeen = "";

const refreshState = repeat(async () => {
  try {
    const state = await get(`console/state?seen=${callsSeen}`);
    document.body.classList.toggle("guest", Boolean(state.guest));
    showPermission(state);
    showViews(state.views);
    if (state.calls) showCalls(state.calls);
    callsSeen = state.calls_revision ?? "";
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
    if (panel.health) showHealth(panel.health);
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
const followLink = () => takeKeyFromLink().then(refresh, (error) => showTrouble(error.message));
addEventListener("hashchange", followLink);
followLink();
byId("forget").addEventListener("click", () => (keepKey(null), refresh()));
