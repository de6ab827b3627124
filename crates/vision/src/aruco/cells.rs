//! Reads the grid of black and white cells within a quad.

use super::{Picture, Quad};

/// The least difference between black and white, in grey levels.
const MIN_CONTRAST: f64 = 12.0;
/// Where each cell is probed, in cells from its middle.
const PROBES: [(f64, f64); 5] = [(0.0, 0.0), (-0.2, -0.2), (0.2, -0.2), (0.2, 0.2), (-0.2, 0.2)];
/// The share of probes that may disagree with their cell. More mean another grid: a larger marker's, or no marker's.
const MAX_DISSENT: f64 = 0.05;

/// The brightness at a place given in cells from the quad's first corner.
fn sampler(grey: &Picture, quad: &Quad, cells: usize) -> impl Fn(f64, f64) -> f64 {
    let [a, b, c, d, e, f, g, h, i] = quad.homography().to_cols_array();
    move |column, row| {
        let (u, v) = (column / cells as f64, row / cells as f64);
        let w = c * u + f * v + i;
        grey.sample((a * u + d * v + g) / w, (b * u + e * v + h) / w, 0)
    }
}

/// Whether every side is lighter just outside than on the border. This quick look spares
/// most blobs the rest, among them the darker surroundings of a marker's own paper.
pub fn has_dark_border(grey: &Picture, quad: &Quad, cells: usize) -> bool {
    let (level, far) = (sampler(grey, quad, cells), cells as f64);
    // A blob's outline runs about a pixel inside the true edge.
    let outside = 0.3 + far / quad.area().sqrt();
    (0..4).all(|side| {
        let at = |along: f64, depth: f64| match side {
            0 => level(along, depth),
            1 => level(along, far - depth),
            2 => level(depth, along),
            _ => level(far - depth, along),
        };
        let rise = |along: f64| at(along, -outside) - at(along, 0.3);
        (0..cells).map(|cell| rise(cell as f64 + 0.5)).sum::<f64>() / far > MIN_CONTRAST / 2.0
    })
}

/// Whether anything inside is clearly lighter than the border's corners, as it is not in a plain patch.
pub fn has_pattern(grey: &Picture, quad: &Quad, cells: usize) -> bool {
    let (level, last) = (sampler(grey, quad, cells), cells as f64 - 0.5);
    let border = (level(0.5, 0.5) + level(last, 0.5) + level(0.5, last) + level(last, last)) / 4.0;
    let lighter =
        |column: usize, row: usize| level(column as f64 + 0.5, row as f64 + 0.5) > border + MIN_CONTRAST / 2.0;
    (1..cells - 1).any(|row| (1..cells - 1).any(|column| lighter(column, row)))
}

/// The bits inside the border, row by row with white as 1, if the quad looks like a marker of so many cells.
pub fn read(grey: &Picture, quad: &Quad, cells: usize) -> Option<u64> {
    let level = sampler(grey, quad, cells);
    let probes: Vec<[f64; 5]> = (0..cells * cells)
        .map(|cell| PROBES.map(|(x, y)| level((cell % cells) as f64 + 0.5 + x, (cell / cells) as f64 + 0.5 + y)))
        .collect();
    let levels: Vec<f64> = probes.iter().map(|cell| cell.iter().sum::<f64>() / PROBES.len() as f64).collect();
    let (black, white) = two_levels(&levels);
    if white - black < MIN_CONTRAST {
        return None;
    }
    let threshold = (black + white) / 2.0;
    let (mut code, mut dissent) = (0, 0);
    for (cell, (&level, probes)) in levels.iter().zip(&probes).enumerate() {
        let is_white = level > threshold;
        dissent += probes.iter().filter(|&&probe| (probe > threshold) != is_white).count();
        if [cell % cells, cell / cells].iter().all(|index| (1..cells - 1).contains(index)) {
            code = code << 1 | u64::from(is_white);
        } else if is_white {
            return None;
        }
    }
    (dissent as f64 <= MAX_DISSENT * (levels.len() * PROBES.len()) as f64).then_some(code)
}

/// The means of the darker and the lighter group, split where they are best told apart (Otsu's method).
fn two_levels(levels: &[f64]) -> (f64, f64) {
    let mut sorted = levels.to_vec();
    sorted.sort_by(f64::total_cmp);
    let total: f64 = sorted.iter().sum();
    let (mut below, mut best, mut means) = (0.0, 0.0, (0.0, 0.0));
    for count in 1..sorted.len() {
        below += sorted[count - 1];
        let (dark, light) = (count as f64, (sorted.len() - count) as f64);
        let (black, white) = (below / dark, (total - below) / light);
        let apart = dark * light * (white - black).powi(2);
        if apart > best {
            (best, means) = (apart, (black, white));
        }
    }
    means
}
