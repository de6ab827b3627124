// The arm and the car in their world. The server says what there is; this only projects and paints it.

import { byId, element, setText } from "./dom.js";

const LIGHT = [0.3, -0.5, 0.81];
const RADIANS_PER_PIXEL = 0.008;
const ARROWS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };

// The faces of a prism along y, one unit across, from its outline in x and z.
function prism(outline) {
  const [near, far] = [-0.5, 0.5].map((y) => outline.map(([x, z]) => [x, y, z]));
  const next = (index) => (index + 1) % outline.length;
  return [near, [...far].reverse(), ...outline.map((_, at) => [near[at], far[at], far[next(at)], near[next(at)]])];
}

const ring = (corners, radius) =>
  Array.from({ length: corners }, (_, at) => ((at + 0.5) * 2 * Math.PI) / corners).map((angle) => [
    radius * Math.cos(angle),
    radius * Math.sin(angle),
  ]);

// The faces that a line of [radius, y] sweeps around y. They face outward where the line rises.
function turned(line) {
  const rings = line.map(([radius, y]) => ring(14, radius).map(([x, z]) => [x, y, z]));
  const band = (from, to) => from.map((_, at) => [from[at], to[at], to[(at + 1) % 14], from[(at + 1) % 14]]);
  return rings.slice(1).flatMap((to, index) => band(rings[index], to));
}

const FACES = {
  box: prism(ring(4, Math.SQRT1_2)),
  wheel: prism(ring(14, 0.5)),
  ball: turned([0.01, 0.5, 1, 1.57, 2.14, 2.64, 3.13].map((angle) => [Math.sin(angle) / 2, -Math.cos(angle) / 2])),
  // The inside comes first, so that the near wall covers it.
  cup: turned([[0.46, 0.5], [0.46, -0.45], [0.001, -0.45]]).concat(turned([[0.5, -0.5], [0.5, 0.5], [0.46, 0.5]])),
};

const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const placed = (at, [x, y, z]) => [0, 1, 2].map((axis) => at[axis] * x + at[3 + axis] * y + at[6 + axis] * z + at[9 + axis]);

class View {
  constructor({ name, eye_deg }) {
    [this.around, this.above] = eye_deg.map((degrees) => (degrees * Math.PI) / 180);
    [this.canvas, this.caption] = [element("canvas"), element("p")];
    this.figure = element("figure", "", element("h2", "", name), this.canvas, this.caption);
    this.figure.id = `view-${name}`;
    this.canvas.tabIndex = 0;
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `The ${name}. Drag, or use the arrow keys, to look around.`);
    this.canvas.addEventListener("pointermove", (move) => move.buttons && this.turn(move.movementX, move.movementY));
    this.canvas.addEventListener("keydown", (key) => {
      if (!ARROWS[key.key]) return;
      key.preventDefault();
      this.turn(...ARROWS[key.key]);
    });
  }

  turn(right, down) {
    this.around -= right * RADIANS_PER_PIXEL;
    this.above = Math.min(Math.PI / 2, Math.max(0.05, this.above + down * RADIANS_PER_PIXEL));
    this.draw(this.scene);
  }

  draw(scene) {
    this.scene = scene;
    setText(this.caption, scene.caption);
    const width = (this.canvas.width = this.canvas.clientWidth * devicePixelRatio);
    const height = (this.canvas.height = this.canvas.clientHeight * devicePixelRatio);
    const flat = Math.cos(this.above);
    const toEye = [flat * Math.cos(this.around), flat * Math.sin(this.around), Math.sin(this.above)];
    const right = [-Math.sin(this.around), Math.cos(this.around), 0];
    const up = cross(toEye, right);
    const scale = Math.min(width, height) / scene.span;
    const project = (point) => {
      const offset = minus(point, scene.centre);
      return [width / 2 + scale * dot(offset, right), height / 2 - scale * dot(offset, up)];
    };

    const pen = this.canvas.getContext("2d");
    const theme = getComputedStyle(this.canvas);
    const trace = (points) => (pen.beginPath(), points.forEach((point) => pen.lineTo(...project(point))));
    const stroke = ({ points, ink, width, label }) => {
      pen.strokeStyle = pen.fillStyle = theme.getPropertyValue(`--${ink}`);
      pen.lineWidth = width * devicePixelRatio;
      trace(points);
      pen.stroke();
      const [x, y] = project(points.at(-1));
      if (label) pen.fillText(label, x, y - 7 * devicePixelRatio);
    };
    pen.lineJoin = pen.lineCap = "round";
    pen.textAlign = "center";
    pen.font = `600 ${12 * devicePixelRatio}px ${theme.fontFamily}`;

    scene.beneath.forEach(stroke);
    pen.lineWidth = devicePixelRatio / 2;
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
    scene.above.forEach(stroke);
  }
}

let views = [];

export function showViews(scenes) {
  if (scenes.map((scene) => scene.name).join() !== views.map((view) => view.scene.name).join()) {
    views = scenes.map((scene) => new View(scene));
    byId("views").replaceChildren(...views.map((view) => view.figure));
  }
  views.forEach((view, index) => view.draw(scenes[index]));
}
