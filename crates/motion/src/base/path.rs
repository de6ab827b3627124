//! A way that a car can drive, and how to steer along it.

use std::f64::consts::{PI, TAU};

use glam::DVec2;
use reins_model::Pose2;

use super::{moved, wrapped};

/// A piece of a circle or of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    /// Its length, negative in reverse.
    pub distance: f64,
    /// One over its radius, positive with the wheels turned left.
    pub curvature: f64,
}

/// Curves that are driven without a stop: all forward, or all in reverse.
#[derive(Clone, Debug, PartialEq)]
pub struct Leg {
    start: Pose2,
    curves: Vec<Curve>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    pub legs: Vec<Leg>,
}

impl Curve {
    pub fn end(self, start: Pose2) -> Pose2 {
        moved(start, self.distance, self.distance * self.curvature)
    }

    /// The shortest turn, straight and turn that joins two poses in one gear, 1 or -1 (Dubins).
    pub fn joining(from: Pose2, to: Pose2, radius: f64, gear: f64) -> Option<[Self; 3]> {
        // Reversing is driving forward with the car turned round.
        let [first, last] = [from, to].map(|pose| if gear < 0.0 { pose.yaw + PI } else { pose.yaw });
        let word = |(side_out, side_in): (f64, f64)| {
            let centre = |pose: Pose2, yaw, side| pose.position() + DVec2::from_angle(yaw).perp() * radius * side;
            let between = centre(to, last, side_in) - centre(from, first, side_out);
            let offset = (side_out - side_in) * radius;
            let straight = Some(between.length_squared() - offset * offset).filter(|&square| square > -1e-12)?;
            let straight = straight.max(0.0).sqrt();
            let heading = between.to_angle() + offset.atan2(straight);
            let turn = |angle: f64, side: f64| {
                // Rounding must not make a full circle of no turn at all.
                let angle = ((angle * side + 1e-9).rem_euclid(TAU) - 1e-9).max(0.0);
                Self { distance: gear * radius * angle, curvature: gear * side / radius }
            };
            let line = Self { distance: gear * straight, curvature: 0.0 };
            Some([turn(heading - first, side_out), line, turn(last - heading, side_in)])
        };
        let words = [(1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0)].into_iter().filter_map(word);
        words.min_by(|a, b| length(a).total_cmp(&length(b)))
    }
}

pub(super) fn length(curves: &[Curve]) -> f64 {
    curves.iter().map(|curve| curve.distance.abs()).sum()
}

impl Leg {
    /// The direction of travel: 1 forward, and -1 in reverse.
    pub fn gear(&self) -> f64 {
        self.curves.first().map_or(1.0, |curve| curve.distance.signum())
    }

    pub fn length(&self) -> f64 {
        length(&self.curves)
    }

    /// The pose after `along` metres. Before its start and past its end, the leg goes straight on.
    pub fn pose_at(&self, along: f64) -> Pose2 {
        let (mut pose, mut left) = (self.start, along);
        for &curve in &self.curves {
            let part = left.clamp(0.0, curve.distance.abs());
            pose = Curve { distance: part * self.gear(), ..curve }.end(pose);
            left -= part;
            if left <= 0.0 {
                break;
            }
        }
        moved(pose, left * self.gear(), 0.0)
    }

    /// Poses from `along` to the end, no further apart than `spacing`.
    pub fn poses(&self, along: f64, spacing: f64) -> impl Iterator<Item = Pose2> {
        let left = (self.length() - along).max(0.0);
        let count = (left / spacing).ceil().max(1.0);
        (0..=count as u32).map(move |index| self.pose_at(along + left * f64::from(index) / count))
    }

    /// How far along a car is that was last at `along`.
    pub fn progress(&self, along: f64, car: Pose2) -> f64 {
        (0..3).fold(along, |along, _| along + self.gear() * self.error(along, car).x)
    }

    /// The car's pose as seen from the leg: ahead of it, to its left, and turned.
    pub fn error(&self, along: f64, car: Pose2) -> Pose2 {
        car.relative_to(self.pose_at(along))
    }

    /// The curvature to hold for the next `stride`. An error dies away over a few times `settling`, both in metres.
    pub fn curvature_for(&self, along: f64, car: Pose2, stride: f64, settling: f64) -> f64 {
        let stride = stride.min(self.length() - along).max(1e-3);
        let planned = wrapped(self.pose_at(along + stride).yaw - self.pose_at(along).yaw) / stride;
        let error = self.error(along, car);
        self.gear() * (planned - 2.0 * error.yaw.sin() / settling) - error.y / (settling * settling)
    }
}

impl Path {
    pub fn new(start: Pose2, curves: impl IntoIterator<Item = Curve>) -> Self {
        let add = |(path, end): (Self, Pose2), curve: Curve| (path.then(end, curve), curve.end(end));
        curves.into_iter().fold((Self::default(), start), add).0
    }

    /// Adds a curve that begins at `start`, where the path ends.
    pub(super) fn then(mut self, start: Pose2, curve: Curve) -> Self {
        match self.legs.last_mut() {
            _ if curve.distance.abs() <= 1e-6 => {}
            Some(leg) if leg.gear() == curve.distance.signum() => leg.curves.push(curve),
            _ => self.legs.push(Leg { start, curves: vec![curve] }),
        }
        self
    }

    pub fn length(&self) -> f64 {
        self.legs.iter().map(Leg::length).fold(0.0, |sum, length| sum + length)
    }

    pub fn length_in_reverse(&self) -> f64 {
        self.legs.iter().filter(|leg| leg.gear() < 0.0).fold(0.0, |sum, leg| sum + leg.length())
    }

    pub fn poses(&self, spacing: f64) -> impl Iterator<Item = Pose2> {
        self.legs.iter().flat_map(move |leg| leg.poses(0.0, spacing))
    }
}
