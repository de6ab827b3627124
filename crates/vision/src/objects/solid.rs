//! Where a ray meets an object, or one of the arm's boxes.

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use reins_model::{Object, Shape};

/// The place where a ray meets a surface: how many of its lengths along, and the surface's normal.
pub type Hit = (f64, DVec3);

/// An object, made ready for many rays from one point.
pub struct Solid {
    shape: Shape,
    half: DVec3,
    /// The turn from the base frame to its own.
    turn: DVec2,
    /// The rays' origin, in its own frame.
    eye: DVec3,
}

impl Solid {
    pub fn new(object: &Object, eye: DVec3) -> Self {
        let (turn, eye) = (DVec2::from_angle(-object.yaw), eye - object.centre);
        Self { shape: object.shape, half: object.size / 2.0, turn, eye: turn.rotate(eye.xy()).extend(eye.z) }
    }

    /// The same, but a cup has a lid.
    pub fn closed(self) -> Self {
        Self { shape: if self.shape == Shape::Cup { Shape::Cylinder } else { self.shape }, ..self }
    }

    /// The first surface on a ray. The normal is in the object's own frame.
    pub fn hit(&self, ray: DVec3) -> Option<Hit> {
        let ray = self.turn.rotate(ray.xy()).extend(ray.z);
        match self.shape {
            Shape::Box => hit_box(self.eye, ray, self.half),
            Shape::Ball => {
                let (enters, _) = crossings(self.eye, ray, self.half.x)?;
                (enters > 0.0).then(|| (enters, (self.eye + ray * enters) / self.half.x))
            }
            Shape::Cylinder | Shape::Cup => self.hit_round(ray),
        }
    }

    fn hit_round(&self, ray: DVec3) -> Option<Hit> {
        let wall = |radius: f64| crossings(self.eye.with_z(0.0), ray.with_z(0.0), radius);
        let level = |z: f64| (z - self.eye.z) / ray.z;
        let outward = |along: f64| (self.eye + ray * along).with_z(0.0) / self.half.x;
        let ((enters, leaves), top, bottom) = (wall(self.half.x)?, level(self.half.z), level(-self.half.z));
        let first = enters.max(top.min(bottom));
        if first <= 0.0 || first > leaves.min(top.max(bottom)) {
            return None;
        }
        if first == enters {
            return Some((first, outward(first)));
        }
        let hollow = if self.shape == Shape::Cup { wall(self.half.x - Object::WALL) } else { None };
        let floor = level(Object::WALL - self.half.z);
        Some(match hollow.filter(|&(from, to)| (from..to).contains(&top)) {
            Some((_, far_wall)) if far_wall < floor => (far_wall, -outward(far_wall)),
            Some(_) => (floor, DVec3::Z),
            None => (first, DVec3::Z),
        })
    }
}

/// One of the arm's boxes, grown by a margin and made ready for many rays from one point.
pub struct Part {
    from_base: DAffine3,
    half: DVec3,
    eye: DVec3,
}

impl Part {
    pub fn new(pose: DAffine3, half: DVec3, eye: DVec3) -> Self {
        let turn = pose.matrix3.transpose();
        Self { from_base: DAffine3::from_mat3(turn), half, eye: turn * (eye - pose.translation) }
    }

    pub fn is_on(&self, ray: DVec3) -> bool {
        hit_box(self.eye, self.from_base.transform_vector3(ray), self.half).is_some()
    }
}

fn hit_box(eye: DVec3, ray: DVec3, half: DVec3) -> Option<Hit> {
    // The nudge keeps a ray that is parallel to a face from giving 0 × ∞.
    let per_length = (ray + 1e-12).recip();
    let (middle, reach) = (-eye * per_length, half * per_length.abs());
    let enters = middle - reach;
    let first = enters.max_element();
    (first > 0.0 && first <= (middle + reach).min_element())
        .then(|| (first, DVec3::select(enters.cmpeq(DVec3::splat(first)), -ray.signum(), DVec3::ZERO)))
}

/// Where a line enters and leaves a sphere about the origin.
fn crossings(eye: DVec3, ray: DVec3, radius: f64) -> Option<(f64, f64)> {
    // A ray along a cylinder's axis has no length in the plane.
    let per_square = ray.length_squared().max(1e-18).recip();
    let nearest = -eye.dot(ray) * per_square;
    let spare = radius * radius - (eye + ray * nearest).length_squared();
    (spare >= 0.0).then(|| (spare * per_square).sqrt()).map(|half| (nearest - half, nearest + half))
}
