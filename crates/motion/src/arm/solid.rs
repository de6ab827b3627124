//! The collision shape of a link, a keep-out box or an object.

use std::f64::consts::PI;

use glam::DAffine3;
use reins_model::{Object, Point, Shape};

use super::compound_shape::{CompoundShape, Cuboid, FAR};

/// How many turned slabs make a round thing. Six make a twelve-sided prism, whose edges stand out by 3.5%.
const SLABS: u8 = 6;

/// Groups of boxes, each with its own axes.
#[derive(Clone, Debug)]
pub struct Solid {
    pieces: Vec<(DAffine3, CompoundShape)>,
    /// The centre and the radius of a ball that holds it all.
    bound: (Point, f64),
}

impl Solid {
    pub fn of_boxes(boxes: Vec<Cuboid>) -> Self {
        Self::new(vec![(DAffine3::IDENTITY, CompoundShape::new(boxes))])
    }

    /// An object at `pose`, as tall as it may be. A ball counts as a cylinder, and a cup has no floor.
    pub fn of_object(object: &Object, pose: DAffine3) -> Self {
        let rise = Point::Z * object.height_error / 2.0;
        let half = object.size / 2.0 + rise;
        let slab = half.with_y(half.x * (PI / f64::from(2 * SLABS)).tan());
        let wall = |side: f64| Cuboid {
            centre: rise + Point::X * side * (half.x - Object::WALL / 2.0),
            half: slab.with_x(Object::WALL / 2.0),
        };
        let (turns, boxes) = match object.shape {
            Shape::Box => (1, vec![Cuboid { centre: rise, half }]),
            Shape::Cylinder | Shape::Ball => (SLABS, vec![Cuboid { centre: rise, half: slab }]),
            Shape::Cup => (SLABS, vec![wall(-1.0), wall(1.0)]),
        };
        let turned = |turn: u8| pose * DAffine3::from_rotation_z(PI * f64::from(turn) / f64::from(SLABS));
        Self::new((0..turns).map(|turn| (turned(turn), CompoundShape::new(boxes.clone()))).collect())
    }

    fn new(pieces: Vec<(DAffine3, CompoundShape)>) -> Self {
        let solid = Self { pieces, bound: Default::default() };
        let centre = solid.corners().sum::<Point>() / solid.corners().count().max(1) as f64;
        let radius = solid.corners().map(|corner| corner.distance(centre)).fold(0.0, f64::max);
        Self { bound: (centre, radius), ..solid }
    }

    fn corners(&self) -> impl Iterator<Item = Point> {
        self.pieces.iter().flat_map(|(axes, shape)| shape.corners().map(|corner| axes.transform_point3(corner)))
    }

    /// The farthest that any point lies from the origin, counting only the given axes.
    pub fn radius(&self, axes: Point) -> f64 {
        self.corners().map(|corner| (corner * axes).length()).fold(0.0, f64::max)
    }

    /// The height of the lowest point.
    pub fn lowest(&self, frame: &DAffine3) -> f64 {
        self.pieces.iter().map(|(axes, shape)| shape.lowest(&(*frame * *axes))).fold(f64::INFINITY, f64::min)
    }

    /// The distance to another solid, which is never too large. `margin` is the distance that the caller must keep.
    pub fn distance(&self, frame: &DAffine3, other: &Self, other_frame: &DAffine3, margin: f64) -> f64 {
        if self.pieces.len() * other.pieces.len() > 1 {
            let apart = frame.transform_point3(self.bound.0).distance(other_frame.transform_point3(other.bound.0));
            let rough = apart - self.bound.1 - other.bound.1;
            if rough > margin + FAR {
                return rough;
            }
        }
        let mut least = f64::INFINITY;
        for (axes, ours) in &self.pieces {
            let frame = *frame * *axes;
            for (axes, theirs) in &other.pieces {
                least = least.min(ours.distance(&frame, theirs, &(*other_frame * *axes), margin));
            }
        }
        least
    }
}
