//! The distance between rigid groups of boxes, by separating axes.
//!
//! It is exact for boxes that overlap (as a negative depth) and never too large for boxes that do
//! not, which is what a sweep needs. The boxes of a group share their axes, so one rotation serves all.

use glam::{DAffine3, DMat3, Vec3Swizzles};
use reins_model::Point;

/// This far beyond the margin, a rough distance allows a long step, and a better one is not worth its cost.
pub const FAR: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub struct Cuboid {
    pub centre: Point,
    pub half: Point,
}

#[derive(Clone, Debug)]
pub struct CompoundShape {
    boxes: Vec<Cuboid>,
    bound: Cuboid,
}

impl Cuboid {
    pub fn spanning(min: Point, max: Point) -> Self {
        Self { centre: (min + max) / 2.0, half: (max - min) / 2.0 }
    }
}

impl CompoundShape {
    pub fn new(boxes: Vec<Cuboid>) -> Self {
        let min = boxes.iter().map(|cuboid| cuboid.centre - cuboid.half).fold(Point::INFINITY, Point::min);
        let max = boxes.iter().map(|cuboid| cuboid.centre + cuboid.half).fold(Point::NEG_INFINITY, Point::max);
        Self { boxes, bound: Cuboid::spanning(min, max) }
    }

    /// The height of the lowest point.
    pub fn lowest(&self, frame: &DAffine3) -> f64 {
        let up = frame.matrix3.row(2);
        let lowest = |cuboid: &Cuboid| up.dot(cuboid.centre) - up.abs().dot(cuboid.half);
        frame.translation.z + self.boxes.iter().map(lowest).fold(f64::INFINITY, f64::min)
    }

    /// The distance to another shape. `margin` is the distance that the caller must keep.
    pub fn distance(&self, frame: &DAffine3, other: &Self, other_frame: &DAffine3, margin: f64) -> f64 {
        let far = margin + FAR;
        let inverse = frame.matrix3.transpose();
        let turn = RelativeAxes::new(inverse * other_frame.matrix3);
        let shift = inverse * (other_frame.translation - frame.translation);
        let mut least = f64::INFINITY;
        let rough = turn.across_faces(&self.bound, &other.bound, turn.matrix * other.bound.centre + shift);
        if rough > far {
            return rough;
        }
        for theirs in &other.boxes {
            let centre = turn.matrix * theirs.centre + shift;
            for ours in &self.boxes {
                let mut distance = turn.across_faces(ours, theirs, centre);
                if distance < least.min(far) {
                    distance = distance.max(turn.across_edges(ours, theirs, centre));
                }
                least = least.min(distance);
            }
        }
        least
    }
}

/// Another shape's axes in our frame. Each method takes the centre of its box in our frame too.
struct RelativeAxes {
    matrix: DMat3,
    size: DMat3,
}

impl RelativeAxes {
    fn new(matrix: DMat3) -> Self {
        Self { matrix, size: matrix.abs() }
    }

    fn across_faces(&self, ours: &Cuboid, theirs: &Cuboid, centre: Point) -> f64 {
        let apart = centre - ours.centre;
        let along_ours = apart.abs() - ours.half - self.size * theirs.half;
        let along_theirs =
            self.matrix.mul_transpose_vec3(apart).abs() - theirs.half - self.size.mul_transpose_vec3(ours.half);
        along_ours.max(along_theirs).max_element()
    }

    fn across_edges(&self, ours: &Cuboid, theirs: &Cuboid, centre: Point) -> f64 {
        let apart = centre - ours.centre;
        let mut widest = f64::NEG_INFINITY;
        for (edge, next, last) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            // One of their edges, crossed with all three of ours at once.
            let size = self.size.col(edge);
            let our_reach = ours.half.yzx() * size.zxy() + ours.half.zxy() * size.yzx();
            let their_reach = self.size.col(last) * theirs.half[next] + self.size.col(next) * theirs.half[last];
            let gaps = self.matrix.col(edge).cross(apart).abs() - our_reach - their_reach;
            for (gap, cosine) in [(gaps.x, size.x), (gaps.y, size.y), (gaps.z, size.z)] {
                let sine_squared = 1.0 - cosine * cosine;
                // Parallel edges give no axis.
                if sine_squared > 1e-9 {
                    widest = widest.max(gap / sine_squared.sqrt());
                }
            }
        }
        widest
    }
}
