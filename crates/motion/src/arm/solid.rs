//! The collision shape of a link, a keep-out box or an object.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3};
use reins_model::{Convex, Form, Object, Part, Point, Shape, inverse_of};

use super::compound_shape::{CompoundShape, Cuboid, FAR};

/// How many turned slabs make a round thing. Six make a twelve-sided prism, whose edges stand out by 3.5%.
const SLABS: u8 = 6;
/// A rough distance will do once it is beyond the margin by this share of the size of what is measured.
const ROUGH: f64 = 0.5;

#[derive(Clone, Debug)]
pub struct Solid {
    pieces: Vec<Piece>,
    /// The same as groups of boxes, each with its own axes, which are quicker to measure. Empty if it is more than that.
    groups: Vec<(DAffine3, CompoundShape)>,
    /// The centre and the radius of a ball that holds it all.
    bound: (Point, f64),
}

#[derive(Clone, Debug)]
struct Piece {
    shape: Convex,
    /// Takes the solid's frame into the shape's own axes.
    inward: DAffine3,
    radius: f64,
    /// The link of the URDF that it belongs to.
    owner: usize,
}

impl Solid {
    pub fn of_box(cuboid: Cuboid) -> Self {
        Self::of_groups(&[(DAffine3::IDENTITY, vec![cuboid])], 0)
    }

    pub fn of_shape(shape: Convex) -> Self {
        Self::new([(shape, 0)].into_iter(), Vec::new())
    }

    pub fn of_parts<'a>(parts: impl Iterator<Item = &'a Part> + Clone) -> Self {
        let owner = parts.clone().next().map_or(0, |part| part.owner);
        let as_cuboid = |Part { shape, owner: own, .. }: &Part| {
            (matches!(shape.form, Form::Box) && shape.pose.matrix3 == DMat3::IDENTITY && *own == owner)
                .then_some(Cuboid { centre: shape.pose.translation, half: shape.half_extents })
        };
        match parts.clone().map(as_cuboid).collect() {
            Some(boxes) => Self::of_groups(&[(DAffine3::IDENTITY, boxes)], owner),
            None => Self::new(parts.map(|part| (part.shape.clone(), part.owner)), Vec::new()),
        }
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
        Self::of_groups(&Vec::from_iter((0..turns).map(|turn| (turned(turn), boxes.clone()))), 0)
    }

    fn of_groups(groups: &[(DAffine3, Vec<Cuboid>)], owner: usize) -> Self {
        let shapes = groups.iter().flat_map(|(axes, boxes)| {
            boxes.iter().map(move |it| (Convex::cuboid(*axes * DAffine3::from_translation(it.centre), it.half), owner))
        });
        Self::new(shapes, groups.iter().map(|(axes, boxes)| (*axes, CompoundShape::new(boxes.clone()))).collect())
    }

    fn new(shapes: impl Iterator<Item = (Convex, usize)>, groups: Vec<(DAffine3, CompoundShape)>) -> Self {
        let piece = |(shape, owner): (Convex, _)| Piece {
            inward: inverse_of(&shape.pose),
            radius: shape.radius(),
            shape,
            owner,
        };
        let solid = Self { pieces: shapes.map(piece).collect(), groups, bound: Default::default() };
        let centre = solid.extremes().map(|(at, _)| at).sum::<Point>() / solid.extremes().count().max(1) as f64;
        Self { bound: (centre, solid.furthest_by(|at| at.distance(centre))), ..solid }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Balls whose hull holds it. Most are mere corners.
    fn extremes(&self) -> impl Iterator<Item = (Point, f64)> {
        self.pieces.iter().flat_map(|Piece { shape, radius, .. }| match shape.form {
            Form::Ball => vec![(shape.pose.translation, *radius)],
            _ => {
                let corners = shape.boxes().into_iter().flat_map(|(pose, half)| Convex::cuboid(pose, half).corners());
                corners.map(|corner| (corner, 0.0)).collect()
            }
        })
    }

    /// The farthest that any of its points lies by a measure, such as the distance from an axis.
    pub fn furthest_by(&self, distance: impl Fn(Point) -> f64) -> f64 {
        self.extremes().map(|(at, radius)| distance(at) + radius).fold(0.0, f64::max)
    }

    /// The height of the lowest point.
    pub fn lowest(&self, frame: &DAffine3) -> f64 {
        match self.groups.is_empty() {
            true => self.pieces.iter().map(|piece| piece.shape.lowest(frame)).fold(f64::INFINITY, f64::min),
            false => self.groups.iter().map(|(axes, it)| it.lowest(&(*frame * *axes))).fold(f64::INFINITY, f64::min),
        }
    }

    /// The distance to another solid, which is never too large. `margin` is the distance that the caller must keep.
    pub fn distance(&self, frame: &DAffine3, other: &Self, other_frame: &DAffine3, margin: f64) -> f64 {
        self.distance_where(frame, other, other_frame, margin, |_, _| true)
    }

    /// Likewise, between just those of their pieces whose owners count.
    pub fn distance_where(
        &self,
        frame: &DAffine3,
        other: &Self,
        other_frame: &DAffine3,
        margin: f64,
        counts: impl Fn(usize, usize) -> bool,
    ) -> f64 {
        let are_boxes = self.groups.len() * other.groups.len();
        if are_boxes == 0 {
            return self.distance_by_pieces(&(inverse_of(other_frame) * *frame), other, margin, counts);
        }
        if are_boxes > 1 {
            let apart = frame.transform_point3(self.bound.0).distance(other_frame.transform_point3(other.bound.0));
            let rough = apart - self.bound.1 - other.bound.1;
            if rough > margin + FAR {
                return rough;
            }
        }
        let mut least = f64::INFINITY;
        for (axes, ours) in &self.groups {
            let frame = *frame * *axes;
            for (axes, theirs) in &other.groups {
                least = least.min(ours.distance(&frame, theirs, &(*other_frame * *axes), margin));
            }
        }
        least
    }

    fn distance_by_pieces(
        &self,
        into: &DAffine3,
        other: &Self,
        margin: f64,
        counts: impl Fn(usize, usize) -> bool,
    ) -> f64 {
        let (centre, far) = (into.transform_point3(self.bound.0), margin + FAR.max(ROUGH * self.bound.1));
        let rough = centre.distance(other.bound.0) - self.bound.1 - other.bound.1;
        if rough > far && other.pieces.len() > 1 {
            return rough;
        }
        let mut least = f64::INFINITY;
        for theirs in &other.pieces {
            let rough = theirs.shape.distance_within(theirs.inward.transform_point3(centre)) - self.bound.1;
            if rough > least.min(far) {
                least = least.min(rough);
                continue;
            }
            let (into, is_hull) = (theirs.inward * *into, matches!(theirs.shape.form, Form::Hull(_)));
            for ours in self.pieces.iter().filter(|ours| counts(ours.owner, theirs.owner)) {
                let rough =
                    theirs.shape.distance_within(into.transform_point3(ours.shape.pose.translation)) - ours.radius;
                let will_do = rough > least.min(far) || matches!(ours.shape.form, Form::Ball) && !is_hull;
                least = least.min(if will_do { rough } else { ours.shape.distance(&into, &theirs.shape) });
            }
        }
        least
    }
}
