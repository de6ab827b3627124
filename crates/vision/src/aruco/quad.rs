//! Four-sided outlines: found in a blob, then placed to a fraction of a pixel.

use glam::{DMat2, DMat3, DVec2, dvec2};

use super::Picture;
use super::blobs::Outline;

const MIN_SIDE: f64 = 6.0;
/// The share of a blob's hull that its quad must cover. Blur rounds the corners; a disc would give 0.64.
const MIN_COVER: f64 = 0.72;
/// The most tries at placing the sides. Sides that still move after that lie on no clear edge.
const MAX_SNAPS: usize = 6;

/// A four-sided outline: its corners in clockwise order, as the picture shows them.
#[derive(Clone, Copy, Debug)]
pub struct Quad(pub [DVec2; 4]);

impl Quad {
    /// The largest quad within a blob's convex hull, if the hull is about that shape.
    pub(super) fn within(outline: Outline) -> Option<Self> {
        let hull = hull(&outline);
        let furthest =
            |along: (i32, i32)| hull.iter().copied().max_by_key(|point| point.0 * along.0 + point.1 * along.1);
        let beyond = |from: (i32, i32), to: (i32, i32)| furthest((to.1 - from.1, from.0 - to.0));
        // Two opposite corners are the points furthest from the diagonal through the other two.
        let mut best: Option<Self> = None;
        for along in [(1, 0), (1, 1)] {
            let (mut a, mut c) = (furthest(along)?, furthest((-along.0, -along.1))?);
            let (mut b, mut d) = (a, c);
            for _ in 0..2 {
                (b, d) = (beyond(a, c)?, beyond(c, a)?);
                (a, c) = (beyond(d, b)?, beyond(b, d)?);
            }
            let quad = Self([a, b, c, d].map(|(x, y)| dvec2(x.into(), y.into())));
            best = best.filter(|best| best.area() >= quad.area()).or(Some(quad));
        }
        let sides = hull.iter().zip(hull.iter().cycle().skip(1));
        let hull_area = sides.map(|(a, b)| f64::from(a.0 * b.1 - a.1 * b.0)).sum::<f64>() / 2.0;
        best.filter(|quad| quad.area() >= MIN_COVER * hull_area && quad.is_sound())
    }

    pub fn area(&self) -> f64 {
        let [a, b, c, d] = self.0;
        (c - a).perp_dot(d - b) / 2.0
    }

    pub fn middle(&self) -> DVec2 {
        self.0.iter().sum::<DVec2>() / 4.0
    }

    pub fn contains(&self, point: DVec2) -> bool {
        (0..4).all(|side| self.side(side).perp_dot(point - self.0[side]) > 0.0)
    }

    pub fn is_convex(&self) -> bool {
        (0..4).all(|side| self.side(side).perp_dot(self.side(side + 1)) > 0.0)
    }

    /// The perspective map from the unit square, clockwise from (0, 0), onto this quad.
    pub fn homography(&self) -> DMat3 {
        let [a, b, c, d] = self.0;
        let weights = DMat2::from_cols(b - c, d - c).inverse() * (a - c);
        let origin = a.extend(1.0);
        DMat3::from_cols(b.extend(1.0) * weights.x - origin, d.extend(1.0) * weights.y - origin, origin)
    }

    /// Moves each side onto the step from dark to light that lies near it, for a marker of so many cells.
    pub(super) fn snapped_to_edges(mut self, grey: &Picture, cells: usize) -> Option<Self> {
        let limit = dvec2(grey.width as f64, grey.height as f64) - 1.0;
        for _ in 0..MAX_SNAPS {
            let edge = |side: usize| {
                let cell = self.area() / self.side(side).length() / cells as f64;
                edge_near(grey, self.0[side], self.side(side), (0.7 * cell).clamp(2.0, 6.0))
            };
            let edges = [edge(0)?, edge(1)?, edge(2)?, edge(3)?];
            let snapped = Self(std::array::from_fn(|corner| {
                let ((a, along_a), (b, along_b)) = (edges[(corner + 3) % 4], edges[corner]);
                a + along_a * (b - a).perp_dot(along_b) / along_a.perp_dot(along_b)
            }));
            if !snapped.is_sound() {
                return None;
            }
            if snapped.0.iter().zip(self.0).all(|(new, old)| new.distance(old) < 0.2) {
                return snapped.0.iter().all(|&corner| corner == corner.clamp(DVec2::ZERO, limit)).then_some(snapped);
            }
            self = snapped;
        }
        None
    }

    fn side(&self, index: usize) -> DVec2 {
        self.0[(index + 1) % 4] - self.0[index % 4]
    }

    fn is_sound(&self) -> bool {
        self.is_convex() && (0..4).all(|side| self.area() >= MIN_SIDE * self.side(side).length())
    }
}

/// A blob's convex hull, clockwise: down the right ends and up the left ones.
fn hull(outline: &Outline) -> Vec<(i32, i32)> {
    let mut hull: Vec<(i32, i32)> = Vec::new();
    let around = outline.iter().map(|row| row[1]).chain(outline.iter().rev().map(|row| row[0]));
    for point in around {
        while let [.., a, b] = hull[..]
            && (b.0 - a.0) * (point.1 - b.1) <= (b.1 - a.1) * (point.0 - b.0)
            && (b.1 - a.1) * (point.1 - b.1) >= 0
        {
            hull.pop();
        }
        hull.push(point);
    }
    hull
}

/// The line, as a point and a direction, on which brightness rises outwards within `reach` pixels of a side.
fn edge_near(grey: &Picture, start: DVec2, side: DVec2, reach: f64) -> Option<(DVec2, DVec2)> {
    const STEPS: usize = 12;
    let length = side.length();
    let outward = -side.perp() / length;
    let stations = (length as usize).clamp(8, 32);
    let step = 2.0 * reach / (STEPS - 2) as f64;
    // Sums for a weighted straight-line fit of the edge's offset against the place along the side.
    let (mut total, mut sum_t, mut sum_tt, mut sum_offset, mut sum_t_offset) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for station in 0..stations {
        // Blur rounds the ends of a side.
        let t = 0.12 + 0.76 * station as f64 / (stations - 1) as f64;
        let on_side = start + side * t;
        let (mut two_back, mut one_back, mut index) = (0.0, 0.0, 0);
        while index <= STEPS {
            let out = (index as f64 - STEPS as f64 / 2.0) * step;
            let level = grey.sample(on_side.x + outward.x * out, on_side.y + outward.y * out, 0);
            if index >= 2 && level > two_back {
                let (weight, offset) = ((level - two_back) * (level - two_back), out - step);
                total += weight;
                sum_t += weight * t;
                sum_tt += weight * t * t;
                sum_offset += weight * offset;
                sum_t_offset += weight * t * offset;
            }
            (two_back, one_back, index) = (one_back, level, index + 1);
        }
    }
    let slope = (total * sum_t_offset - sum_t * sum_offset) / (total * sum_tt - sum_t * sum_t);
    let offset = (sum_offset - slope * sum_t) / total;
    offset.is_finite().then(|| (start + outward * offset, side + outward * slope))
}
