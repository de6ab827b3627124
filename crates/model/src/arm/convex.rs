//! A convex shape, and its distance from another.

use std::sync::Arc;

use glam::{DAffine3, DVec2, Vec2Swizzles, Vec3Swizzles};
use parry3d_f64::math::Pose;
use parry3d_f64::query::details::contact_support_map_support_map;
use parry3d_f64::shape::SupportMap;

use super::mesh::{Hull, Mesh};
use crate::{Point, box_corners};

/// Nearer than this, a mesh is measured slice by slice.
const NEAR: f64 = 0.012;

#[derive(Clone, Debug)]
pub enum Form {
    Box,
    Ball,
    /// It stands along z.
    Cylinder,
    Hull(Arc<Mesh>),
}

#[derive(Clone, Debug)]
pub struct Convex {
    /// The middle and the axes of the box around it.
    pub pose: DAffine3,
    pub half_extents: Point,
    pub form: Form,
}

/// A shape, or one slice of it, in a pose, as parry takes it.
#[derive(Clone, Copy)]
struct Placed<'a>(&'a Convex, DAffine3, Option<&'a Hull>);

impl Placed<'_> {
    fn distance(&self, other: &Self) -> f64 {
        let contact = contact_support_map_support_map(&Pose::IDENTITY, self, other, f64::MAX);
        // The gap along any line is no wider than the true one, so parry need not be trusted with more than a direction.
        let across = contact.and_then(|contact| contact.normal1.try_normalize());
        let across = across.unwrap_or_else(|| (other.1.translation - self.1.translation).normalize_or(Point::X));
        (other.local_support_point(-across) - self.local_support_point(across)).dot(across)
    }

    /// The least distance of its slices, if it has several.
    fn sliced_distance(&self, other: &Self) -> Option<f64> {
        let Form::Hull(mesh) = &self.0.form else { return None };
        let slices = mesh.slices.iter().filter(|_| mesh.slices.len() > 1);
        slices.map(|slice| Self(self.0, self.1, Some(slice)).distance(other)).reduce(f64::min)
    }
}

impl SupportMap for Placed<'_> {
    fn local_support_point(&self, direction: Point) -> Point {
        let within = self.1.matrix3.mul_transpose_vec3(direction);
        self.1.transform_point3(self.2.map_or_else(|| self.0.furthest_within(within), |slice| slice.furthest(within)))
    }
}

impl Convex {
    pub fn cuboid(pose: DAffine3, half_extents: Point) -> Self {
        Self { pose, half_extents, form: Form::Box }
    }

    /// The point that lies furthest in a direction.
    pub fn furthest(&self, direction: Point) -> Point {
        Placed(self, self.pose, None).local_support_point(direction)
    }

    /// The height of its lowest point, when it is given in `frame`.
    pub fn lowest(&self, frame: &DAffine3) -> f64 {
        frame.transform_point3(self.furthest(-frame.matrix3.row(2))).z
    }

    /// The radius of a ball about its middle that holds it.
    pub fn radius(&self) -> f64 {
        if matches!(self.form, Form::Ball) { self.half_extents.x } else { self.half_extents.length() }
    }

    /// Boxes that cover it, each as its pose and its half extents.
    pub fn boxes(&self) -> Vec<(DAffine3, Point)> {
        let placed = |[middle, half]: [Point; 2]| (self.pose * DAffine3::from_translation(middle), half);
        match &self.form {
            Form::Hull(mesh) => mesh.slices.iter().map(Hull::bounds).map(placed).collect(),
            _ => vec![(self.pose, self.half_extents)],
        }
    }

    /// Points whose hull holds it.
    pub fn corners(&self) -> Vec<Point> {
        match &self.form {
            Form::Hull(mesh) => mesh.whole.corners.iter().map(|&corner| self.pose.transform_point3(corner)).collect(),
            _ => box_corners(self.pose, self.half_extents).into(),
        }
    }

    /// The distance of a point that is given in its own axes, negative inside. For a hull it is that from its box.
    pub fn distance_within(&self, point: Point) -> f64 {
        let beyond = match self.form {
            Form::Ball => return point.length() - self.half_extents.x,
            Form::Cylinder => (DVec2::new(point.xy().length(), point.z.abs()) - self.half_extents.xz()).xyy(),
            Form::Box | Form::Hull(_) => point.abs() - self.half_extents,
        };
        let outside = if matches!(self.form, Form::Cylinder) { beyond.with_z(0.0) } else { beyond };
        outside.max(Point::ZERO).length() + beyond.max_element().min(0.0)
    }

    /// Its distance from another shape, negative if they overlap. It is never too large.
    /// `into_other` takes its frame into the other's own axes.
    pub fn distance(&self, into_other: &DAffine3, other: &Self) -> f64 {
        let (ours, theirs) = (Placed(self, *into_other * self.pose, None), Placed(other, DAffine3::IDENTITY, None));
        [[ours, theirs], [theirs, ours]].iter().fold(ours.distance(&theirs), |so_far, [one, other]| {
            let closer_look = if so_far < NEAR { one.sliced_distance(other) } else { None };
            closer_look.map_or(so_far, |distance| distance.clamp(so_far, NEAR))
        })
    }

    fn furthest_within(&self, direction: Point) -> Point {
        let half = self.half_extents;
        match &self.form {
            Form::Box => half.copysign(direction),
            Form::Ball => direction.normalize_or(Point::X) * half.x,
            Form::Cylinder => (direction.xy().normalize_or_zero() * half.x).extend(half.z.copysign(direction.z)),
            Form::Hull(mesh) => mesh.whole.furthest(direction),
        }
    }
}

/// The inverse of a frame that only turns and shifts.
pub fn inverse_of(frame: &DAffine3) -> DAffine3 {
    let matrix3 = frame.matrix3.transpose();
    DAffine3 { matrix3, translation: matrix3 * -frame.translation }
}
