// The faces of the solids that a view is made of, and the little geometry that they need.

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

export const FACES = {
  box: prism(ring(4, Math.SQRT1_2)),
  wheel: prism(ring(14, 0.5)),
  ball: turned([0.01, 0.5, 1, 1.57, 2.14, 2.64, 3.13].map((angle) => [Math.sin(angle) / 2, -Math.cos(angle) / 2])),
  // The inside comes first, so that the near wall covers it.
  cup: turned([[0.46, 0.5], [0.46, -0.45], [0.001, -0.45]]).concat(turned([[0.5, -0.5], [0.5, 0.5], [0.46, 0.5]])),
};

export const minus = (a, b) => a.map((value, axis) => value - b[axis]);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const placed = (at, [x, y, z]) => [0, 1, 2].map((axis) => at[axis] * x + at[3 + axis] * y + at[6 + axis] * z + at[9 + axis]);
