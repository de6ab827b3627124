// Polls the server, and hands each part of its answer to the part of the page that shows it.

import { showFailure } from "./alarms.js";
import { showCalls } from "./calls.js";
import { showCameras } from "./cameras.js";
import { byId } from "./dom.js";
import { showHeader, showLost, showStream } from "./header.js";
import { showHealth, showSwitches } from "./panel.js";
import { showPermission } from "./permission.js";
import { showRequests } from "./requests.js";
import { offerScopes } from "./scope.js";
import { get, keepKey, repeat, storedKey, takeKeyFromLink } from "./server.js";
import { showViews } from "./views.js";

let callsSeen = "";

const refreshState = repeat(async () => {
  try {
    const state = await get(`console/state?seen=${callsSeen}`);
    document.body.classList.toggle("guest", Boolean(state.guest));
    showHeader(state);
    showStream(state.stream);
    showPermission(state);
    showRequests(state.requests);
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
  const hasKey = Boolean(storedKey());
  // The other poll tells of a lost connection.
  const panel = await get("console/panel").catch(() => null);
  if (panel) {
    document.body.classList.toggle("keyed", panel.operator);
    byId("wrong-key").hidden = !hasKey || panel.operator;
    byId("forget").hidden = !hasKey;
    if (panel.health) showHealth(panel);
    showSwitches(panel);
    offerScopes(panel);
    showCameras(panel.cameras);
  }
  return 2000;
});

function refresh() {
  refreshState();
  refreshPanel();
}

addEventListener("acted", refresh);
document.addEventListener("visibilitychange", refresh);
const followLink = () => takeKeyFromLink().then(refresh, (error) => showFailure(error.message));
addEventListener("hashchange", followLink);
followLink();
byId("forget").addEventListener("click", () => (keepKey(null), refresh()));
