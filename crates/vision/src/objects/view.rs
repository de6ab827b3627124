//! A camera over the table, and what it can see.

use glam::{DAffine3, DVec2, DVec3, dvec2, dvec3};
use reins_model::{Object, Shape};

use super::solid::{Part, Solid};
use crate::Intrinsics;

/// A box that hides things: its pose, and its half extents.
pub type Occluder = (DAffine3, DVec3);

/// How far the arm may be from where its joints say: this much at its base, for the camera's own error,
const ARM_MARGIN: f64 = 0.003;
/// and this share of the distance from the base more, for a degree or so in each joint.
const ARM_MARGIN_GROWTH: f64 = 0.02;

/// A camera over the table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    pub lens: Intrinsics,
    /// Its optical frame, in the arm's base frame.
    pub pose: DAffine3,
    pub table_z: f64,
}

impl Viewpoint {
    /// Where a point appears, which may be outside the picture. None behind the camera.
    pub fn pixel(&self, point: DVec3) -> Option<DVec2> {
        self.lens.project(self.pose.matrix3.transpose() * (point - self.eye()))
    }

    /// Where a pixel's ray meets the level plane at height `z`.
    pub fn on_level(&self, pixel: DVec2, z: f64) -> Option<DVec3> {
        let ray = self.ray(pixel);
        let along = (z - self.eye().z) / ray.z;
        (along > 0.0 && along.is_finite()).then(|| self.eye() + ray * along)
    }

    /// The index of the nearest object on a pixel's ray, and the point that it shows. A cup counts as solid.
    pub fn first_hit(&self, pixel: DVec2, objects: &[Object]) -> Option<(usize, DVec3)> {
        let ray = self.ray(pixel);
        let hit = |(index, object)| Some((index, Solid::new(object, self.eye()).closed().hit(ray)?.0));
        let nearest = objects.iter().enumerate().filter_map(hit).min_by(|a, b| a.1.total_cmp(&b.1));
        nearest.map(|(index, along)| (index, self.eye() + ray * along))
    }

    /// The share of an object that this camera would see: in the picture, clear of the arm's mask, and not behind
    /// one of `others`. Cups are hollow. `others` may include the object itself.
    pub fn visible_share(&self, object: &Object, arm: &[Occluder], others: &[Object]) -> f64 {
        let (eye, pose) = (self.eye(), object.pose());
        let parts: Vec<Part> =
            arm.iter().map(|part| with_margin(part, eye)).map(|(pose, half)| Part::new(pose, half, eye)).collect();
        let others: Vec<Solid> = others.iter().filter(|&it| it != object).map(|it| Solid::new(it, eye)).collect();
        let (own, size) = (Solid::new(object, eye), dvec2(self.lens.width() as f64, self.lens.height() as f64));
        let is_seen = |&point: &DVec3| {
            let ray = point - eye;
            let surface = own.hit(ray).map_or(1.0, |hit| hit.0);
            self.pixel(point).is_some_and(|at| at.min_element() >= 0.0 && at.cmplt(size).all())
                && !parts.iter().any(|part| part.is_on(ray))
                && !others.iter().any(|other| other.hit(ray).is_some_and(|hit| hit.0 < surface))
        };
        // A lattice of 27 points, which a round thing needs tighter if they are all to lie in it.
        let spacing = object.size * if object.shape == Shape::Box { 0.4 } else { 0.28 };
        let lattice = (0..27).map(|index| dvec3((index % 3).into(), (index / 3 % 3).into(), (index / 9).into()) - 1.0);
        lattice.map(|at| pose.transform_point3(at * spacing)).filter(is_seen).count() as f64 / 27.0
    }

    pub(super) fn eye(&self) -> DVec3 {
        self.pose.translation
    }

    fn ray(&self, pixel: DVec2) -> DVec3 {
        self.pose.transform_vector3(self.lens.ray(pixel))
    }
}

/// The box that is masked out for one of the arm's.
pub(super) fn with_margin(&(pose, half): &Occluder, eye: DVec3) -> Occluder {
    // It stays clear of the camera, since a box around the camera hides nothing.
    let clearance = (pose.inverse().transform_point3(eye).abs() - half).max_element().max(0.0);
    (pose, half + (ARM_MARGIN + ARM_MARGIN_GROWTH * pose.translation.length()).min(clearance / 2.0))
}
