//! Joint angles for a given tip, in closed form.
//!
//! Lift, elbow and wrist turn about parallel axes, so after the pan the arm is a chain in one
//! upright plane. Vectors in that plane are (outward, up), and a positive joint turns them clockwise.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::LazyLock;

use glam::{DVec2, Vec3Swizzles};

use super::kinematics::{link_frames, tip};
use crate::model::{ArmModel, Joints, Point};

/// The chain with every joint at zero.
struct Chain {
    pan_axis: DVec2,
    shoulder: DVec2,
    upper: DVec2,
    lower: DVec2,
    /// The angle from the upper arm's line to the lower arm's.
    bend: f64,
    /// From the wrist to the tip is `hand + cos(roll) * hand_cos + sin(roll) * hand_sin`, with y out of the plane.
    hand: Point,
    hand_cos: Point,
    hand_sin: Point,
}

static CHAIN: LazyLock<Chain> = LazyLock::new(|| {
    let [_, pan, lift, elbow, wrist, ..] = link_frames(&Joints::from_degrees(&[0.0; 5]), 0.0).map(|at| at.translation);
    let hand = |roll| tip(&Joints::from_degrees(&[0.0, 0.0, 0.0, 0.0, roll])) - wrist.with_y(pan.y);
    let middle = (hand(0.0) + hand(180.0)) / 2.0;
    let (upper, lower) = ((elbow - lift).xz(), (wrist - elbow).xz());
    Chain {
        pan_axis: pan.xy(),
        shoulder: lift.xz() - DVec2::new(pan.x, 0.0),
        upper,
        lower,
        bend: lower.angle_to(upper),
        hand: middle,
        hand_cos: hand(0.0) - middle,
        hand_sin: hand(90.0) - middle,
    }
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Elbow {
    Up,
    Down,
}

/// The joints that put the tip at `target` with the fingers leaning `tilt` outward from straight
/// down and the gripper rolled by `roll`, in the URDF's angles. It knows no joint limits.
/// An error is the metres of reach that
/// are missing: negative for a target that is too near.
pub fn solve(target: Point, tilt: f64, roll: f64, elbow: Elbow) -> Result<Joints, f64> {
    let chain = &*CHAIN;
    let (sin, cos) = roll.sin_cos();
    let hand = chain.hand + chain.hand_cos * cos + chain.hand_sin * sin;
    let from_axis = target.xy() - chain.pan_axis;
    let outward_squared = from_axis.length_squared() - hand.y * hand.y;
    if outward_squared < 0.0 {
        return Err(from_axis.length() - hand.y.abs());
    }
    let outward = outward_squared.sqrt();
    let pan = turn_from(from_axis, DVec2::new(outward, hand.y));
    let pitch = FRAC_PI_2 - tilt;
    let wrist = DVec2::new(outward, target.z) - clockwise(hand.xz(), pitch) - chain.shoulder;
    let (upper, lower, distance) = (chain.upper.length(), chain.lower.length(), wrist.length());
    let missing = distance - distance.clamp((upper - lower).abs(), upper + lower);
    if missing != 0.0 {
        return Err(missing);
    }
    Ok(reaching(wrist, pan, pitch, roll, elbow))
}

/// These take and give the angles that the arm reports.
impl ArmModel {
    /// See [`solve`].
    pub fn solve(&self, target: Point, tilt: f64, roll: f64, elbow: Elbow) -> Result<Joints, f64> {
        solve(target, tilt, roll, elbow).map(|urdf| self.to_reported(&urdf))
    }

    /// The pose in which the end of the fixed finger is on `point`, with the gripper not rolled.
    pub fn touching(&self, point: Point, tilt: f64) -> Option<Joints> {
        let solve = |tip| self.solve(tip, tilt, 0.0, Elbow::Up).ok();
        (0..8).try_fold(solve(point)?, |joints, _| solve(self.tip(&joints) + point - self.finger_end(&joints)))
    }

    /// The same pose, higher by `rise`, or as near to that as the arm's length allows.
    pub(super) fn raised(&self, joints: &Joints, rise: f64) -> Joints {
        let urdf = &self.to_urdf(joints);
        self.to_reported(&reaching(wrist_of(urdf) + DVec2::Y * rise, urdf[0], pitch_of(urdf), urdf[4], elbow_of(urdf)))
    }

    /// The pose whose wrist is halfway along the straight line between those of two poses.
    pub(super) fn halfway(&self, from: &Joints, to: &Joints) -> Joints {
        let [from, to] = [from, to].map(|joints| self.to_urdf(joints));
        let (mean, wrist) = (from.zip_with(&to, f64::midpoint), wrist_of(&from).midpoint(wrist_of(&to)));
        self.to_reported(&reaching(wrist, mean[0], pitch_of(&mean), mean[4], elbow_of(&mean)))
    }
}

fn reaching(wrist: DVec2, pan: f64, pitch: f64, roll: f64, side: Elbow) -> Joints {
    let Chain { upper, lower, bend, .. } = *CHAIN;
    let excess = wrist.length_squared() - upper.length_squared() - lower.length_squared();
    let fold = (excess / (2.0 * upper.length() * lower.length())).clamp(-1.0, 1.0).acos();
    let elbow = if side == Elbow::Up { fold } else { -fold } - bend;
    let lift = turn_from(wrist, upper + clockwise(lower, elbow));
    let flex = (pitch - lift - elbow + PI).rem_euclid(TAU) - PI;
    [pan, lift, elbow, flex, roll].into_iter().collect()
}

fn wrist_of(joints: &Joints) -> DVec2 {
    clockwise(CHAIN.upper + clockwise(CHAIN.lower, joints[2]), joints[1])
}

fn pitch_of(joints: &Joints) -> f64 {
    joints[1] + joints[2] + joints[3]
}

fn elbow_of(joints: &Joints) -> Elbow {
    if joints[2] + CHAIN.bend >= 0.0 { Elbow::Up } else { Elbow::Down }
}

fn clockwise(vector: DVec2, angle: f64) -> DVec2 {
    DVec2::from_angle(-angle).rotate(vector)
}

/// Unlike `angle_to`, this stays exact for small angles.
fn turn_from(from: DVec2, to: DVec2) -> f64 {
    from.perp_dot(to).atan2(from.dot(to))
}
