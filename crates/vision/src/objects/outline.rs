//! The edges that an object would show to the camera.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3Swizzles};
use reins_model::{Object, Shape};

use super::canvas::Canvas;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    /// Where it meets what it stands on.
    Foot,
    /// The upper half of a ball.
    Dome,
    /// The lower half of a ball, which fades into its own shadow.
    Underside,
    Side,
    /// The far edge of its top.
    Top,
    /// Between two of its faces.
    Crease,
    /// Inside a cup: the inner edge of its rim, or the edge of its floor.
    Lining,
}

/// A point on an edge.
pub struct Probe {
    pub edge: Edge,
    pub point: DVec3,
    pub pixel: DVec2,
    /// Across the edge in the picture, and outward on the silhouette.
    pub normal: DVec2,
    /// For a foot, the pixels from it to the top of its side.
    pub rise: f64,
}

/// Points along an object's visible edges, about `spacing` pixels apart.
pub fn probes(canvas: &Canvas, object: &Object, spacing: f64) -> Vec<Probe> {
    let spacing = spacing * canvas.pixel_size(object.centre);
    let (turn, middle) = (DVec2::from_angle(object.yaw), canvas.pixel(object.centre));
    let mut probes = Vec::with_capacity(64);
    let to_base = |local: DVec3| turn.rotate(local.xy()).extend(local.z);
    let add = |edge: Edge, local: DVec3, along: DVec3| {
        let point = object.centre + to_base(local);
        let pixel = canvas.pixel(point);
        let normal = (canvas.pixel(point + to_base(along) * 1e-3) - pixel).perp().normalize_or_zero();
        let top = if edge == Edge::Foot { canvas.pixel(point.with_z(object.top())) } else { pixel };
        let (normal, rise) = (normal * normal.dot(pixel - middle).signum(), normal.dot(pixel - top).abs());
        probes.push(Probe { edge, point, pixel, normal, rise });
    };
    let (half, eye) = (object.size / 2.0, canvas.eye - object.centre);
    let mut pen = Pen { add, spacing, half, eye: DVec2::new(turn.x, -turn.y).rotate(eye.xy()).extend(eye.z) };
    match object.shape {
        Shape::Box => pen.draw_box(),
        Shape::Ball => pen.draw_ball(),
        Shape::Cylinder | Shape::Cup => pen.draw_round(object.shape == Shape::Cup),
    }
    probes
}

/// Draws edges in the object's own frame. `add` takes an edge's kind, a point on it and its direction.
struct Pen<F> {
    add: F,
    spacing: f64,
    half: DVec3,
    eye: DVec3,
}

impl<F: FnMut(Edge, DVec3, DVec3)> Pen<F> {
    /// The middles of the equal parts that a length is cut into, as shares of it.
    fn shares(&self, length: f64, most: usize) -> impl Iterator<Item = f64> + use<F> {
        let count = ((length / self.spacing + 0.5) as usize).clamp(1, most);
        (0..count).map(move |index| (index as f64 + 0.5) / count as f64)
    }

    fn line(&mut self, edge: Edge, from: DVec3, to: DVec3) {
        let seen = (to - from).reject_from(self.eye).length();
        // Near a corner the next edge would be found instead.
        self.shares(seen, 12).for_each(|share| (self.add)(edge, from.lerp(to, 0.06 + 0.88 * share), to - from));
    }

    /// Part of a level circle, from one angle to another.
    fn arc(&mut self, edge: Edge, radius: f64, z: f64, (from, to): (f64, f64)) {
        for share in self.shares(radius * (to - from), 24) {
            let outward = DVec2::from_angle(from + (to - from) * share);
            (self.add)(edge, (outward * radius).extend(z), outward.perp().extend(0.0));
        }
    }

    fn draw_box(&mut self) {
        let (half, eye) = (self.half, self.eye);
        let faces_eye = |outward: DVec2| outward.dot(eye.xy() - outward * half.xy()) > 0.0;
        for outward in [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y] {
            let [from, to] = [-1.0, 1.0].map(|end| (outward + outward.perp() * end) * half.xy());
            let (is_seen, next_is_seen) = (faces_eye(outward), faces_eye(outward.perp()));
            self.line(if is_seen { Edge::Crease } else { Edge::Top }, from.extend(half.z), to.extend(half.z));
            if is_seen {
                self.line(Edge::Foot, from.extend(-half.z), to.extend(-half.z));
            }
            if is_seen || next_is_seen {
                let edge = if is_seen && next_is_seen { Edge::Crease } else { Edge::Side };
                self.line(edge, to.extend(-half.z), to.extend(half.z));
            }
        }
    }

    fn draw_round(&mut self, is_hollow: bool) {
        let (radius, z, towards) = (self.half.x, self.half.z, self.eye.xy().to_angle());
        let seen = (radius / self.eye.xy().length()).min(1.0).acos();
        let (near, far) = ((towards - seen, towards + seen), (towards + seen, towards - seen + TAU));
        self.arc(Edge::Top, radius, z, far);
        if seen > 0.0 {
            self.arc(Edge::Crease, radius, z, near);
            self.arc(Edge::Foot, radius, -z, near);
            for side in [near.0, near.1].map(|angle| DVec2::from_angle(angle) * radius) {
                self.line(Edge::Side, side.extend(-z), side.extend(z));
            }
        }
        if is_hollow {
            let (inner, floor) = (radius - Object::WALL, Object::WALL - z);
            self.arc(Edge::Lining, inner, z, far);
            // The rim hides the edge of the floor, but for the arc that lies in the rim's own image on the floor.
            let spread = (self.eye.z - floor) / (self.eye.z - z);
            let (aside, image) = (self.eye.xy().length() * (spread - 1.0), inner * spread);
            let cosine = (aside * aside + inner * inner - image * image) / (2.0 * aside * inner);
            if cosine < 0.9 {
                let open = cosine.max(-1.0).acos();
                self.arc(Edge::Lining, inner, floor, (towards + PI - open, towards + PI + open));
            }
        }
    }

    fn draw_ball(&mut self) {
        let (radius, towards) = (self.half.x, self.eye.normalize());
        let (sine, (across, up)) = ((radius / self.eye.length()).min(1.0), towards.any_orthonormal_pair());
        for share in self.shares(radius * 2.0 * PI, 48) {
            let turn = DVec2::from_angle(TAU * share);
            let outward = across * turn.x + up * turn.y;
            let point = (towards * sine + outward * (1.0 - sine * sine).sqrt()) * radius;
            (self.add)(if outward.z < 0.0 { Edge::Underside } else { Edge::Dome }, point, towards.cross(outward));
        }
    }
}
