//! Joint angles as a function of time.

use std::sync::Arc;

use reins_model::{Joints, Waypoint};

use super::bezier::Curve;

/// Joint angles over time. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Trajectory(Shape);

#[derive(Clone, Debug)]
enum Shape {
    Profiled(Arc<Curve>, VelocityProfile),
    /// The points to pass through. There is at least one.
    Waypoints(Arc<[Waypoint]>),
}

/// Progress from 0 to 1: a smooth ramp up, a cruise, and the same ramp down.
#[derive(Clone, Copy, Debug, Default)]
struct VelocityProfile {
    cruise: f64,
    ramp_seconds: f64,
    seconds: f64,
}

impl VelocityProfile {
    /// A smooth ramp's peak acceleration over its mean.
    const PEAK: f64 = 1.5;

    fn fastest(curve: &Curve, speed: f64, acceleration: f64) -> Self {
        let slope = curve.derivative(1.0);
        let (length, bend) = (slope.bound(), slope.derivative(1.0).bound());
        if length < 1e-12 {
            return Self::default();
        }
        // A bend takes acceleration even at a steady pace. It may have half.
        let cruise = (speed / length).min((acceleration / (2.0 * bend)).sqrt());
        let gain = (acceleration - bend * cruise * cruise) / (length * Self::PEAK);
        let cruise = cruise.min(gain.sqrt());
        let ramp_seconds = cruise / gain;
        Self { cruise, ramp_seconds, seconds: 1.0 / cruise + ramp_seconds }
    }

    /// Progress and its rate, strictly between the start and the end.
    fn at(&self, seconds: f64) -> (f64, f64) {
        let from_rest = seconds.min(self.seconds - seconds);
        let ramp = (from_rest / self.ramp_seconds).min(1.0);
        let on_ramp = self.ramp_seconds * ramp.powi(3) * (1.0 - ramp / 2.0);
        let covered = self.cruise * (on_ramp + (from_rest - self.ramp_seconds).max(0.0));
        let part = if seconds <= self.seconds / 2.0 { covered } else { 1.0 - covered };
        (part, self.cruise * ramp * ramp * (3.0 - 2.0 * ramp))
    }
}

impl Trajectory {
    /// A straight line in joint space, from rest to rest, on which all joints arrive together.
    pub fn between(from: Joints, to: Joints, speed: f64, acceleration: f64) -> Self {
        Self::along(Curve::line(&from, &to), speed, acceleration)
    }

    pub(super) fn along(curve: Curve, speed: f64, acceleration: f64) -> Self {
        Self(Shape::Profiled(Arc::new(curve), VelocityProfile::fastest(&curve, speed, acceleration)))
    }

    /// Joins waypoints: linear between positions alone, cubic with velocities, and quintic with accelerations too.
    /// `None` for no waypoints, lists of unequal length, or times that do not rise. It checks no limit.
    pub fn through(waypoints: impl Into<Arc<[Waypoint]>>) -> Option<Self> {
        let waypoints = waypoints.into();
        let count = waypoints.first()?.positions.len();
        let even = waypoints.iter().flat_map(Waypoint::lists).all(|(_, list)| list.len() == count);
        (even && waypoints.is_sorted_by(|a, b| a.seconds < b.seconds)).then_some(Self(Shape::Waypoints(waypoints)))
    }

    pub fn seconds(&self) -> f64 {
        match &self.0 {
            Shape::Profiled(_, profile) => profile.seconds,
            Shape::Waypoints(points) => points[points.len() - 1].seconds,
        }
    }

    /// The joint angles at a time. Before its start and after its end, a trajectory stands still.
    pub fn at(&self, seconds: f64) -> Joints {
        if seconds >= self.seconds() {
            return self.end();
        }
        let (curve, part, _) = self.locate(seconds);
        curve.at(part)
    }

    pub fn velocity_at(&self, seconds: f64) -> Joints {
        if seconds >= self.seconds() {
            return self.end().map(|_| 0.0);
        }
        let (curve, part, rate) = self.locate(seconds);
        curve.derivative(1.0).at(part).map(|slope| slope * rate)
    }

    pub fn waypoint(&self, seconds: f64) -> Waypoint {
        let (positions, velocities) = (self.at(seconds), Some(self.velocity_at(seconds)));
        Waypoint { seconds, positions, velocities, accelerations: None }
    }

    pub fn end(&self) -> Joints {
        match &self.0 {
            Shape::Profiled(curve, _) => curve.end(),
            Shape::Waypoints(points) => points[points.len() - 1].positions,
        }
    }

    /// The segment of path at a time before the end, the progress along it, and the rate of that.
    fn locate(&self, seconds: f64) -> (Curve, f64, f64) {
        match &self.0 {
            Shape::Profiled(curve, profile) => {
                let (part, rate) = if seconds > 0.0 { profile.at(seconds) } else { (0.0, 0.0) };
                (**curve, part, rate)
            }
            Shape::Waypoints(points) => match points.partition_point(|point| point.seconds <= seconds) {
                0 => (Curve::line(&points[0].positions, &points[0].positions), 0.0, 0.0),
                next => {
                    let (from, to) = (&points[next - 1], &points[next]);
                    let span = to.seconds - from.seconds;
                    (Curve::joining(from, to), (seconds - from.seconds) / span, 1.0 / span)
                }
            },
        }
    }
}
