// The arm on its table, and the car on its map. The server says what there is; this only projects and paints it.

import { button, byId, element, setText, when } from "./dom.js";
import { FACES, cross, dot, minus, placed } from "./solids.js";

const LIGHT = [0.3, -0.5, 0.81];
const RADIANS_PER_PIXEL = 0.008;
const ARROWS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };
const ZOOM = { least: 0.5, step: 1.5, most: 40 };
// The pixels that stay free around all that is drawn.
const MARGIN = 22;
const BOX_CORNERS = FACES.box.slice(0, 2).flat();

let views = [];
let chosenCall = null;

class View {
  constructor({ name, eye_deg }) {
    [this.around, this.above] = eye_deg.map((degrees) => (degrees * Math.PI) / 180);
    this.isMap = eye_deg[1] === 90;
    [this.canvas, this.caption] = [element("canvas"), element("p")];
    const control = (sign, words, act) => Object.assign(button(sign, () => (act(), this.draw())), { ariaLabel: words });
    const controls = [
      control("−", `Zoom out of the ${name}`, () => this.zoomBy(1 / ZOOM.step)),
      control("+", `Zoom in on the ${name}`, () => this.zoomBy(ZOOM.step)),
      control("All", `Show all around the ${name}`, () => this.showAll()),
    ];
    this.figure = element("figure", "", element("div", "bar", element("h2", "", name), ...controls), this.canvas, this.caption);
    this.figure.id = `view-${name}`;
    this.canvas.tabIndex = 0;
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `The ${name}. Drag, or use the arrow keys, to look around.`);
    this.canvas.addEventListener("pointermove", (move) => move.buttons && this.drag(move.movementX, move.movementY));
    this.canvas.addEventListener("keydown", (key) => {
      if (!ARROWS[key.key]) return;
      key.preventDefault();
      this.drag(...ARROWS[key.key]);
    });
    this.showAll();
  }

  showAll() {
    [this.zoom, this.pan, this.bounds] = [1, [0, 0], null];
  }

  zoomBy(factor) {
    this.zoom = Math.min(ZOOM.most, Math.max(ZOOM.least, this.zoom * factor));
  }

  drag(right, down) {
    if (this.isMap) {
      this.pan = [this.pan[0] - right / this.scale, this.pan[1] + down / this.scale];
    } else {
      this.around -= right * RADIANS_PER_PIXEL;
      this.above = Math.min(Math.PI / 2, Math.max(0.05, this.above + down * RADIANS_PER_PIXEL));
      this.bounds = null;
    }
    this.draw();
  }

  // Takes a point to its pixel, so that all of `wanted` is in view. The bounds only grow, or the picture would breathe.
  fit(wanted, focus, axes, size) {
    const seen = wanted.map((point) => axes.map((axis) => dot(point, axis)));
    const widen = (bounds, at) => bounds.map(([least, most], axis) => [Math.min(least, at[axis]), Math.max(most, at[axis])]);
    this.bounds = seen.reduce(widen, this.bounds ?? axes.map((axis) => [dot(focus, axis), dot(focus, axis)]));
    const scales = this.bounds.map(([least, most], axis) => (size[axis] - 2 * MARGIN) / Math.max(most - least, 0.01));
    this.scale = this.zoom * Math.min(...scales);
    const centre = this.bounds.map(([least, most], axis) => {
      const kept = dot(focus, axes[axis]);
      return kept + ((least + most) / 2 - kept) / Math.max(1, this.zoom) ** 2 + this.pan[axis];
    });
    return (point) => [1, -1].map((sign, axis) => size[axis] / 2 + sign * this.scale * (dot(point, axes[axis]) - centre[axis]));
  }

  draw(scene = this.scene) {
    this.scene = scene;
    const call = chosenCall?.path?.of === scene.name ? chosenCall : null;
    setText(this.caption, call ? `The path of ${call.name}, from ${when(call.ts)}` : scene.caption);
    this.figure.classList.toggle("old", scene.is_old);
    const above = [...scene.above, ...(call ? [pathOf(call, scene)] : scene.path)];

    const size = [this.canvas.clientWidth, this.canvas.clientHeight];
    [this.canvas.width, this.canvas.height] = size.map((side) => side * devicePixelRatio);
    const flat = Math.cos(this.above);
    const toEye = [flat * Math.cos(this.around), flat * Math.sin(this.around), Math.sin(this.above)];
    const right = [-Math.sin(this.around), Math.cos(this.around), 0];
    const lines = [...scene.beneath, ...above].filter(({ ink }) => ink !== "grid").flatMap(({ points }) => points);
    const corners = scene.solids.flatMap(({ at }) => BOX_CORNERS.map((corner) => placed(at, corner)));
    const project = this.fit([...lines, ...corners], scene.focus, [right, cross(toEye, right)], size);

    const pen = this.canvas.getContext("2d");
    const theme = getComputedStyle(this.canvas);
    const trace = (points) => (pen.beginPath(), points.forEach((point) => pen.lineTo(...project(point))));
    const colour = (ink) => theme.getPropertyValue(`--${ink}`);
    const stroke = ({ points, ink, width }) => {
      if (width === 0) return;
      [pen.strokeStyle, pen.lineWidth] = [colour(ink), width];
      trace(points);
      pen.stroke();
    };
    // A name that would cover another waits for a closer zoom.
    const written = [];
    const write = ({ points, ink, label }) => {
      const [[over, y], half] = [project(points.at(-1)), pen.measureText(label).width / 2 + 4];
      const x = Math.min(size[0] - half, Math.max(half, over));
      const covers = (other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 13;
      if (over < 0 || over > size[0] || written.some(covers)) return;
      written.push({ x, y, half });
      [pen.strokeStyle, pen.fillStyle, pen.lineWidth] = [colour("well"), colour(ink), 3];
      pen.strokeText(label, x, y - 8);
      pen.fillText(label, x, y - 8);
    };
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = pen.lineCap = "round";
    pen.textAlign = "center";
    pen.font = `600 12px ${theme.fontFamily}`;

    scene.beneath.forEach(stroke);
    pen.lineWidth = 0.5;
    pen.strokeStyle = "#0005";
    // Far solids first, and of each only the faces that look this way.
    const depth = (solid) => dot(solid.at.slice(9), toEye);
    for (const { form, at, rgb } of [...scene.solids].sort((a, b) => depth(a) - depth(b))) {
      for (const face of FACES[form].map((corners) => corners.map((corner) => placed(at, corner)))) {
        const normal = cross(minus(face[1], face[0]), minus(face[2], face[1]));
        if (dot(normal, toEye) <= 0) continue;
        const lit = 0.74 + (0.26 * dot(normal, LIGHT)) / Math.hypot(...normal);
        pen.fillStyle = `rgb(${rgb.map((share) => 40 + 215 * share * lit).join()})`;
        trace([...face, face[0]]);
        pen.fill();
        pen.stroke();
      }
    }
    above.forEach(stroke);
    [...scene.beneath, ...above].filter(({ label }) => label).reverse().forEach(write);
    // In a large room the car is a speck.
    if (this.isMap) {
      [pen.strokeStyle, pen.lineWidth] = [colour("guide"), 1.5];
      pen.beginPath();
      pen.arc(...project(scene.focus), Math.max(14, 0.2 * this.scale), 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}

function pathOf({ path, ok, code }, { path_frame }) {
  const points = path.points.map((point) => placed(path_frame, point));
  return { points, width: 3, ink: ok === false ? "bad" : "go", label: code };
}

export function showViews(scenes) {
  if (scenes.map((scene) => scene.name).join() !== views.map((view) => view.scene.name).join()) {
    views = scenes.map((scene) => new View(scene));
    byId("views").replaceChildren(...views.map((view) => view.figure));
  }
  views.forEach((view, index) => view.draw(scenes[index]));
}

// Shows a call's path in place of the latest one, until this is called with none.
export function showPathOf(call) {
  chosenCall = call;
  for (const view of views) {
    view.bounds = null;
    view.draw();
    if (view.scene.name === call?.path?.of) view.figure.scrollIntoView({ block: "nearest" });
  }
}
