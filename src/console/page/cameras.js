// A fresh picture from each camera that is in sight.

import { byId, element, setText, when } from "./dom.js";
import { SLOW_PATIENCE_MS, repeat, request } from "./server.js";

const PAUSE_MS = 400;

let cameras = [];
let turn = 0;

export function showCameras(names) {
  if (JSON.stringify(names) === JSON.stringify(cameras.map((camera) => camera.name))) return;
  cameras = names.map((name) => {
    const [image, caption] = [element("img"), element("p")];
    image.alt = `What the ${name} camera sees`;
    return { name, image, caption, figure: element("figure", "", element("h2", "", `Camera: ${name}`), image, caption) };
  });
  byId("cameras").replaceChildren(...cameras.map((camera) => camera.figure));
}

function inSight({ figure }) {
  const { top, bottom } = figure.getBoundingClientRect();
  return !document.hidden && bottom > 0 && top < innerHeight;
}

async function refresh({ name, image, caption }) {
  const old = image.src;
  try {
    const path = `console/picture?camera=${encodeURIComponent(name)}`;
    const picture = await (await request(path, { patience: SLOW_PATIENCE_MS })).blob();
    image.src = URL.createObjectURL(picture);
    setText(caption, when(Date.now()));
  } catch (error) {
    image.removeAttribute("src");
    setText(caption, error.message);
  }
  URL.revokeObjectURL(old);
}

// One at a time, so that slow cameras hold one connection between them.
repeat(async () => {
  const watched = cameras.filter(inSight);
  if (watched.length) await refresh(watched[turn++ % watched.length]);
  return PAUSE_MS;
});
