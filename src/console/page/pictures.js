// Stored pictures. They need the key, so the browser cannot fetch them by itself.

import { element } from "./dom.js";
import { slowly } from "./server.js";

const watcher = new IntersectionObserver((changes) => changes.filter((it) => it.isIntersecting).forEach(load));

async function load({ target: image }) {
  watcher.unobserve(image);
  try {
    image.src = URL.createObjectURL(await slowly(image.dataset.path, (response) => response.blob()));
    await image.decode().finally(() => URL.revokeObjectURL(image.src));
  } catch (error) {
    image.replaceWith(element("span", "quiet", error.message));
  }
}

// It is fetched when it comes into sight.
export function picture(path, description) {
  const image = element("img");
  [image.alt, image.dataset.path] = [description, path];
  watcher.observe(image);
  return image;
}
