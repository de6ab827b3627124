//! A box around the arm.

use glam::DAffine3;

use super::{Point, Range};

/// A box along the axes of the arm's base frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub name: String,
    pub min: Point,
    pub max: Point,
}

impl Region {
    pub fn ranges(&self) -> [Range; 3] {
        [0, 1, 2].map(|axis| Range::new(self.min[axis], self.max[axis]))
    }

    pub fn edges(&self) -> impl Iterator<Item = [Point; 2]> {
        let corner = |bits: u8| Point::select([1, 2, 4].map(|axis| bits & axis != 0).into(), self.max, self.min);
        let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis]));
        pairs.filter(|[from, to]| from != to).map(move |ends| ends.map(corner))
    }
}

/// The corners of a box with this pose and these half extents.
pub fn box_corners(pose: DAffine3, half: Point) -> [Point; 8] {
    let corner = |bits: usize| Point::select([1, 2, 4].map(|axis| bits & axis != 0).into(), half, -half);
    std::array::from_fn(|bits| pose.transform_point3(corner(bits)))
}
