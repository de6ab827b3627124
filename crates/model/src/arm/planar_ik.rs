//! Inverse kinematics in closed form, for an arm that is built like the SO-101: pan, lift, elbow, wrist and roll.
//!
//! Lift, elbow and wrist turn about parallel axes, so after the pan the arm is a chain in one upright plane. Vectors
//! in that plane are (outward, up), and a positive joint turns them clockwise. All angles here are the URDF's.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, Vec3Swizzles};

use super::tip_pose::wrapped;
use crate::{Joints, Point};

/// The arm's measures, with every joint at zero.
#[derive(Clone, Copy, Debug)]
pub struct PlanarIk {
    pan_axis: DVec2,
    shoulder: DVec2,
    upper: DVec2,
    lower: DVec2,
    /// The angle from the upper arm's line to the lower arm's.
    bend: f64,
    /// The wrist-to-tip vector is `hand + cos(roll) * hand_cos + sin(roll) * hand_sin`, with y out of the plane.
    hand: Point,
    hand_cos: Point,
    hand_sin: Point,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Elbow {
    Up,
    Down,
}

impl PlanarIk {
    /// Measures an arm, given where its joints are when all are at zero, and its forward kinematics. `None` for
    /// an arm of another build.
    pub fn fitting(joints: &[Point], tip: impl Fn(&Joints) -> Point) -> Option<Self> {
        let &[pan, lift, elbow, wrist, _roll] = joints else { return None };
        let hand = |roll| tip(&Joints::from_degrees(&[0.0, 0.0, 0.0, 0.0, roll])) - wrist.with_y(pan.y);
        let middle = (hand(0.0) + hand(180.0)) / 2.0;
        let (upper, lower) = ((elbow - lift).xz(), (wrist - elbow).xz());
        let ik = Self {
            pan_axis: pan.xy(),
            shoulder: lift.xz() - DVec2::new(pan.x, 0.0),
            upper,
            lower,
            bend: lower.angle_to(upper),
            hand: middle,
            hand_cos: hand(0.0) - middle,
            hand_sin: hand(90.0) - middle,
        };
        // The formulas fit if they find again a pose in which every joint is turned.
        let pose = Joints::from_degrees(&[20.0, 15.0, 25.0, 10.0, 30.0]);
        let found = ik.solve(tip(&pose), FRAC_PI_2 - pitch_of(&pose), pose[4], ik.elbow_of(&pose)).ok()?;
        (found.distance(&pose) < 1e-6).then_some(ik)
    }

    pub fn solve(&self, target: Point, tilt: f64, roll: f64, elbow: Elbow) -> Result<Joints, f64> {
        let (sin, cos) = roll.sin_cos();
        let hand = self.hand + self.hand_cos * cos + self.hand_sin * sin;
        let from_axis = target.xy() - self.pan_axis;
        let outward_squared = from_axis.length_squared() - hand.y * hand.y;
        if outward_squared < 0.0 {
            return Err(from_axis.length() - hand.y.abs());
        }
        let outward = outward_squared.sqrt();
        let pan = turn_from(from_axis, DVec2::new(outward, hand.y));
        let pitch = FRAC_PI_2 - tilt;
        let wrist = DVec2::new(outward, target.z) - clockwise(hand.xz(), pitch) - self.shoulder;
        let (upper, lower, distance) = (self.upper.length(), self.lower.length(), wrist.length());
        let missing = distance - distance.clamp((upper - lower).abs(), upper + lower);
        if missing != 0.0 {
            return Err(missing);
        }
        Ok(self.reaching(wrist, pan, pitch, roll, elbow))
    }

    pub fn tilt_and_roll(pose: &Joints) -> (f64, f64) {
        (FRAC_PI_2 - pitch_of(pose), pose[4])
    }

    pub fn raised(&self, pose: &Joints, rise: f64) -> Joints {
        self.reaching(self.wrist_of(pose) + DVec2::Y * rise, pose[0], pitch_of(pose), pose[4], self.elbow_of(pose))
    }

    pub fn halfway(&self, from: &Joints, to: &Joints) -> Joints {
        let (mean, wrist) = (from.zip_with(to, f64::midpoint), self.wrist_of(from).midpoint(self.wrist_of(to)));
        self.reaching(wrist, mean[0], pitch_of(&mean), mean[4], self.elbow_of(&mean))
    }

    fn reaching(&self, wrist: DVec2, pan: f64, pitch: f64, roll: f64, side: Elbow) -> Joints {
        let Self { upper, lower, bend, .. } = *self;
        let excess = wrist.length_squared() - upper.length_squared() - lower.length_squared();
        let fold = (excess / (2.0 * upper.length() * lower.length())).clamp(-1.0, 1.0).acos();
        let elbow = if side == Elbow::Up { fold } else { -fold } - bend;
        let lift = turn_from(wrist, upper + clockwise(lower, elbow));
        let flex = wrapped(pitch - lift - elbow);
        [pan, lift, elbow, flex, roll].into_iter().collect()
    }

    fn wrist_of(&self, pose: &Joints) -> DVec2 {
        clockwise(self.upper + clockwise(self.lower, pose[2]), pose[1])
    }

    fn elbow_of(&self, pose: &Joints) -> Elbow {
        if pose[2] + self.bend >= 0.0 { Elbow::Up } else { Elbow::Down }
    }
}

fn pitch_of(pose: &Joints) -> f64 {
    pose[1] + pose[2] + pose[3]
}

fn clockwise(vector: DVec2, angle: f64) -> DVec2 {
    DVec2::from_angle(-angle).rotate(vector)
}

/// The angle from one vector to another. Unlike `angle_to`, this stays exact for small angles.
fn turn_from(from: DVec2, to: DVec2) -> f64 {
    from.perp_dot(to).atan2(from.dot(to))
}
