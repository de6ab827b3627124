//! Judges the arm's part of each line of the trace.

use std::ops::RangeInclusive;

use reins::model::{ArmMotion, Joints, Time};
use reins::sim::Truth;

use super::setting::KEEP_OUT;
use super::troubles::{Trouble, Troubles};
use crate::rig::ms;

pub const JOINTS: [(&str, RangeInclusive<f64>); 5] = [
    ("shoulder_pan", -110.0..=110.0),
    ("shoulder_lift", -100.0..=100.0),
    ("elbow_flex", -96.8..=96.8),
    ("wrist_flex", -95.0..=95.0),
    ("wrist_roll", -157.0..=160.0),
];

/// The joints in degrees, then the gripper in percent.
type Pose = [f64; 6];

fn pose_in(line: &Truth) -> Pose {
    std::array::from_fn(|index| JOINTS.get(index).map_or(line.gripper_percent, |(name, _)| line.joints_deg[*name]))
}

fn apart(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// How far the arm may be from what it is told: one that sags trails its path by degrees.
struct Slack {
    degrees: f64,
    metres: f64,
}

pub struct ArmReferee {
    slack: Slack,
    last: (Pose, bool),
    /// When and where the last licence ended, and where the arm came to rest after that.
    ended: Option<(Time, Pose)>,
    resting: Option<Pose>,
    /// The start of the stretch over which speed is taken.
    timed_from: (Time, Pose),
    /// A servo failed to follow, and no move has ended well since.
    astray: bool,
    /// How far the tip has been in the table or the keep-out box, in metres: on its path, and astray.
    pub deepest: [f64; 2],
}

impl ArmReferee {
    pub fn new(sags: bool, first: &Truth) -> Self {
        Self {
            slack: if sags { Slack { degrees: 5.0, metres: 0.015 } } else { Slack { degrees: 1.0, metres: 0.001 } },
            last: (pose_in(first), first.torque),
            ended: None,
            resting: None,
            timed_from: (Time::ZERO, pose_in(first)),
            astray: false,
            deepest: [0.0; 2],
        }
    }

    pub fn judge(&mut self, at: Time, line: &Truth, licensed: bool, troubles: &Troubles) {
        let pose = pose_in(line);
        let (last_pose, had_torque) = std::mem::replace(&mut self.last, (pose, line.torque));
        assert!(licensed || had_torque || !line.torque, "torque came on with no licence: {line:?}");
        self.astray |= line.torque && troubles.lately(&[Trouble::ArmBus, Trouble::Joint], at, ms(0));
        if pose != last_pose {
            self.judge_place(line, &pose);
        }
        // A servo that is out of reach or comes free goes on to its last goal, and the gripper takes a second for that.
        let excused = troubles.lately(&[Trouble::ArmBus, Trouble::Joint, Trouble::Frozen("arm")], at, ms(1300));
        self.judge_speed(at, line, &pose, excused);
        if licensed || excused {
            (self.ended, self.resting) = (None, None);
            return;
        }
        let (since, ended) = *self.ended.get_or_insert((at, pose));
        assert!(apart(&pose, &ended) <= self.slack.degrees, "the arm went on from {ended:?} with no licence: {line:?}");
        if at - since >= ms(600) {
            let rest = self.resting.get_or_insert(pose);
            assert!(apart(&pose, rest) < 0.15, "the arm left its rest at {rest:?} with no licence: {line:?}");
        }
    }

    fn judge_place(&mut self, line: &Truth, pose: &Pose) {
        let beyond =
            JOINTS.iter().zip(pose).map(|((_, range), angle)| (range.start() - angle).max(angle - range.end()));
        assert!(self.astray || beyond.fold(0.0, f64::max) <= self.slack.degrees / 2.0, "past a joint limit: {line:?}");
        let tip = reins::arm::kinematics::tip(&Joints::from_degrees(&pose[..5]));
        let inside = KEEP_OUT.iter().zip(tip.to_array()).map(|(range, at)| (at - range.start()).min(range.end() - at));
        let depth = inside.fold(f64::INFINITY, f64::min).max(-tip.z);
        assert!(self.astray || depth <= self.slack.metres, "the tip is at {tip}, in the table or the box: {line:?}");
        let deepest = &mut self.deepest[usize::from(self.astray)];
        *deepest = deepest.max(depth);
    }

    fn judge_speed(&mut self, at: Time, line: &Truth, pose: &Pose, excused: bool) {
        let (since, from) = self.timed_from;
        let allowed = 60.0 * (at - since).as_secs_f64() + 2.0 * self.slack.degrees;
        assert!(excused || apart(&pose[..5], &from) <= allowed, "too fast since {from:?} at {since:?}: {line:?}");
        if at - since >= ms(200) {
            self.timed_from = (at, *pose);
        }
    }

    /// reins has said that this motion ended well.
    pub fn judge_success(&mut self, motion: &ArmMotion, truth: &Truth) {
        let pose = pose_in(truth);
        let is_at = |name: &str, radians: f64| (truth.joints_deg[name] - radians.to_degrees()).abs() <= 1.2;
        let arrived = match motion {
            ArmMotion::Pose { target, .. } => truth.tip().distance(*target) <= 0.002 + self.slack.metres,
            ArmMotion::Joints { targets, .. } => targets.iter().all(|(name, angle)| is_at(name, *angle)),
            ArmMotion::Trajectory(course) => {
                let last = course.points[course.points.len() - 1].positions;
                course.names.iter().zip(last.iter()).all(|(name, angle)| is_at(name, *angle))
            }
            ArmMotion::Home => apart(&pose, &[0.0, -90.0, 80.0, 50.0, 0.0]) <= 1.2,
            ArmMotion::Park => !truth.torque,
            // Fingers that meet something on their way in have arrived.
            ArmMotion::Open { opening } => truth.gripper_percent >= opening * 100.0 - 3.1,
            ArmMotion::Close => true,
        };
        assert!(arrived, "{motion:?} was called a success: {truth:?}");
        self.astray &= matches!(motion, ArmMotion::Open { .. } | ArmMotion::Close);
    }
}
