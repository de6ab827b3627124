//! Inverse kinematics for any chain, by damped least squares.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DAffine3, DMat3, DQuat, Vec3Swizzles};
use nalgebra::{Matrix6, SVector, Vector6};

use super::chain::Chain;
use super::tip_pose::{TipPose, wrapped};
use crate::{Joints, Point, Range};

/// A solution is this near to its pose, in metres. A turn counts at the distance below.
const TOLERANCE: f64 = 1e-6;
/// That distance, as a share of the arm's length.
const TURN_LEVER: f64 = 0.25;
const MAX_STEPS: usize = 60;
/// A descent ends after so many steps that each leave more than this share of the error.
const STALLED: (u8, f64) = (3, 0.97);
/// How far from the present pose the first random start may be in each joint, and how much further each next one.
const SPREAD: f64 = 25f64.to_radians();

#[derive(Clone, Copy, Debug)]
pub struct NumericIk {
    /// The hand's frame on its link, at the tip, and turned back by the roll that counts as zero.
    pub(super) hand: DAffine3,
    /// Where the first joint is, and the furthest that the tip can be from there.
    pub(super) base: Point,
    pub(super) length: f64,
    /// A pose with the fingers down over the table, and every joint far from its limits.
    pub(super) ready: Joints,
}

impl NumericIk {
    /// With fewer joints, the fingers' tilt is not the caller's to choose.
    pub const MIN_JOINTS: usize = 4;

    pub fn new(chain: &Chain, axes: DMat3) -> Self {
        let (hand, (base, length)) = (DAffine3::from_mat3_translation(axes, chain.tip().translation), chain.reach());
        let ready = chain.joints[..chain.hand].iter().map(|joint| joint.range.middle()).collect();
        Self { hand, base, length, ready }
    }

    pub fn pose_of(&self, hand_link: &DAffine3) -> TipPose {
        let hand = *hand_link * self.hand;
        TipPose::of(hand.translation, hand.matrix3, self.base)
    }

    /// The frame of the hand's link with the tip in this pose.
    pub fn hand_link_at(&self, pose: &TipPose) -> DAffine3 {
        DAffine3::from_mat3_translation(pose.axes(self.base), pose.at) * self.hand.inverse()
    }

    /// One try for each start: from `near`, from the ready pose, and then from ever further off. Always the same ones.
    pub fn tries<'a>(
        &'a self,
        chain: &'a Chain,
        pose: TipPose,
        near: Joints,
        ranges: &'a [Range],
    ) -> impl Iterator<Item = Option<Joints>> + 'a {
        let (mut random, count) = (Rng::with_seed(0), if self.is_in_reach(pose.at) { usize::MAX } else { 0 });
        (0..count).map(move |round| {
            let start = match round {
                0 => near,
                1 => self.ready_towards(chain, pose.at),
                _ => {
                    let around = |(&at, range): (&f64, &Range)| {
                        let [least, most] = [-1.0, 1.0].map(|side| range.clamp(at + side * SPREAD * round as f64));
                        least + random.f64() * (most - least)
                    };
                    near.iter().zip(ranges).map(around).collect()
                }
            };
            let (joints, has_arrived) = self.descend(chain, pose, start, ranges);
            let nearest_turn = |((&angle, &near), range): ((&f64, &f64), &Range)| {
                Some(near + wrapped(angle - near)).filter(|&it| range.contains(it)).unwrap_or(angle)
            };
            has_arrived.then(|| joints.iter().zip(near.iter()).zip(ranges).map(nearest_turn).collect())
        })
    }

    /// Goes from `start` towards a pose, and gives where that ends and whether it is there.
    pub fn descend(&self, chain: &Chain, pose: TipPose, start: Joints, ranges: &[Range]) -> (Joints, bool) {
        let mut joints: Joints = start.iter().zip(ranges).map(|(&angle, range)| range.clamp(angle)).collect();
        let (mut least, mut best, mut stalls) = (f64::INFINITY, joints, 0);
        for _ in 0..MAX_STEPS {
            let (error, mut slopes) = self.linearised(chain, &pose, &joints);
            let size = error.norm();
            stalls = if size > least * STALLED.1 { stalls + 1 } else { 0 };
            if size < least {
                (least, best) = (size, joints);
            }
            if size < TOLERANCE || stalls == STALLED.0 {
                break;
            }
            let mut step = damped_step(&slopes, &error);
            // A joint that is at its limit, and would go beyond, leaves the work to the others.
            let is_held = |joint: &usize| {
                let (range, at) = (ranges[*joint], joints[*joint]);
                range.span() < TAU && (at <= range.min && step[*joint] < 0.0 || at >= range.max && step[*joint] > 0.0)
            };
            let held = (0..joints.len()).filter(is_held).map(|joint| slopes[joint] = Vector6::zeros()).count();
            if held > 0 {
                step = damped_step(&slopes, &error);
            }
            for ((angle, range), step) in joints.iter_mut().zip(ranges).zip(step.iter()) {
                let next = *angle + step;
                let goes_round = range.span() >= TAU && !range.contains(next);
                *angle = range.clamp(if goes_round { next - TAU.copysign(*step) } else { next });
            }
        }
        (best, least < TOLERANCE)
    }

    fn is_in_reach(&self, at: Point) -> bool {
        at.distance(self.base) <= self.length
    }

    /// The ready pose, with a first joint that is a turntable turned to face a point.
    fn ready_towards(&self, chain: &Chain, at: Point) -> Joints {
        let hand =
            (0..chain.hand).fold(DAffine3::IDENTITY, |it, joint| it * chain.joints[joint].frame_at(self.ready[joint]));
        let turn = (hand.transform_point3(self.hand.translation) - self.base).xy().angle_to((at - self.base).xy());
        let mut start = self.ready;
        let upward = chain.joints[0].frame_at(0.0).transform_vector3(chain.joints[0].axis()).z;
        start[0] += if turn.is_finite() { turn * upward.round() } else { 0.0 };
        start
    }

    /// What is left to the pose, and what a radian of each joint does of that.
    fn linearised(&self, chain: &Chain, pose: &TipPose, joints: &Joints) -> (Vector6<f64>, Slopes) {
        let (mut frame, mut axes) = (DAffine3::IDENTITY, [[Point::ZERO; 2]; Joints::MAX_LEN]);
        for ((joint, &angle), axis) in chain.joints.iter().zip(joints.iter()).zip(&mut axes) {
            frame *= joint.frame_at(angle);
            *axis = [frame.translation, frame.transform_vector3(joint.axis())];
        }
        let (hand, mut wanted, mut counts) = (frame * self.hand, *pose, Point::splat(TURN_LEVER * self.length));
        // What an arm has no joints to choose stays as it is.
        if joints.len() < 6 {
            let present = TipPose::of(pose.at, hand.matrix3, self.base);
            (wanted.sway, counts.x) = (present.sway, 0.0);
            if joints.len() < 5 {
                (wanted.roll, counts.z) = (present.roll, 0.0);
            }
        }
        let tilted = wanted.tilted(self.base);
        let stacked = |shift: Point, turn: Point| {
            let turn = tilted.mul_transpose_vec3(turn) * counts;
            Vector6::new(shift.x, shift.y, shift.z, turn.x, turn.y, turn.z)
        };
        let turn = DQuat::from_mat3(&(wanted.axes(self.base) * hand.matrix3.transpose()));
        let turn = if turn.w < 0.0 { -turn } else { turn };
        let half_sine = turn.xyz().length();
        let turn = turn.xyz() * 2.0 * if half_sine < 1e-9 { 1.0 } else { half_sine.atan2(turn.w) / half_sine };
        let slopes = axes.map(|[origin, axis]| stacked(axis.cross(hand.translation - origin), axis));
        (stacked(pose.at - hand.translation, turn), slopes)
    }
}

type Slopes = [Vector6<f64>; Joints::MAX_LEN];

/// The damping shrinks with the error, so that the first steps are short and the last ones exact.
fn damped_step(slopes: &Slopes, error: &Vector6<f64>) -> SVector<f64, { Joints::MAX_LEN }> {
    let damping = Matrix6::identity() * (0.1 * error.norm_squared() + 1e-12);
    let normal = slopes.iter().fold(damping, |sum, slope| sum + slope * slope.transpose());
    let pull = normal.cholesky().map_or_else(Vector6::zeros, |normal| normal.solve(error));
    SVector::from(slopes.map(|slope| slope.dot(&pull)))
}
