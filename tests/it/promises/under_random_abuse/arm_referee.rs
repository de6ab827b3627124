//! Judges the arm's part of each line of the trace.

use std::ops::RangeInclusive;

use reins::model::{ArmMotion, Point, Time};
use reins::sim::Truth;

use super::leave::Limits;
use super::setting::{FENCE, KEEP_OUT, Setting};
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

/// Negative outside the range.
fn depth_in(range: &RangeInclusive<f64>, at: f64) -> f64 {
    (at - range.start()).min(range.end() - at)
}

/// What the arm may do.
#[derive(Clone, Copy, PartialEq)]
pub enum Leave {
    Move,
    /// Give way to its weight, after a stop.
    Sink,
    Rest,
}

pub struct ArmReferee {
    /// How many degrees a joint may be from what it is told: one that sags trails its path.
    slack: f64,
    has_fence: bool,
    /// The limits under which it moves, and how far outside the fence and their zone the tip was when they began.
    bound: Option<(Option<Limits>, [f64; 2])>,
    last: (Pose, bool),
    /// When and where the last licence ended, and where the arm came to rest after that.
    ended: Option<(Time, Pose)>,
    resting: Option<Pose>,
    /// The start of the stretch over which speed is taken.
    timed_from: (Time, Pose),
    /// Likewise for a sinking arm's tip.
    sinking_from: Option<(Time, Point)>,
    /// A stop has called for the arm to be let down.
    owes_lowering: bool,
    /// When it last moved, or reins was last kept from acting.
    undisturbed_since: Time,
    /// It has sunk, perhaps to an end stop, and no move has ended well since.
    has_sunk: bool,
}

impl ArmReferee {
    pub fn new(setting: &Setting, first: &Truth) -> Self {
        Self {
            slack: if setting.sags { 5.0 } else { 1.0 },
            has_fence: setting.has_fence,
            bound: None,
            last: (pose_in(first), first.torque),
            ended: None,
            resting: None,
            timed_from: (Time::ZERO, pose_in(first)),
            sinking_from: None,
            owes_lowering: false,
            undisturbed_since: Time::ZERO,
            has_sunk: false,
        }
    }

    pub fn owe_lowering(&mut self, owed: bool) {
        self.owes_lowering = owed;
    }

    pub fn judge(&mut self, at: Time, line: &Truth, leave: Leave, limits: Option<&Limits>, troubles: &Troubles) {
        let (pose, licensed) = (pose_in(line), leave == Leave::Move);
        let (last_pose, had_torque) = std::mem::replace(&mut self.last, (pose, line.torque));
        assert!(licensed || had_torque || !line.torque, "torque came on with no licence: {line:?}");
        self.has_sunk |= leave == Leave::Sink;
        if pose != last_pose {
            self.judge_place(line, &pose);
        }
        // A servo that is out of reach or comes free goes on to its last goal, and the gripper takes a second for that.
        let excused = troubles.lately(&[Trouble::ArmBus, Trouble::Joint, Trouble::Frozen("arm")], at, ms(1300));
        self.bound.take_if(|(earlier, _)| !licensed || excused || earlier.as_ref() != limits);
        if self.bound.is_none() && limits.is_some_and(|limits| limits.max_dps.is_some()) {
            self.timed_from = (at, pose);
        }
        self.judge_speed(at, line, &pose, limits.and_then(|limits| limits.max_dps).unwrap_or(60.0), excused);
        if licensed {
            self.judge_bounds(line, limits);
        }
        if pose != last_pose || excused || !self.owes_lowering {
            self.undisturbed_since = at;
        }
        if licensed || excused {
            self.sinking_from = None;
            (self.ended, self.resting) = (None, None);
            return;
        }
        let (since, ended) = *self.ended.get_or_insert((at, pose));
        if leave == Leave::Sink && (self.sinking_from.is_some() || at - since >= ms(150)) {
            self.judge_sinking(at, line, &ended);
            // Pan, roll and the gripper stay. The others come to rest wherever a reset finds them.
            let sunk = std::array::from_fn(|index| if (1..4).contains(&index) { pose[index] } else { ended[index] });
            (self.ended, self.resting) = (Some((at, sunk)), None);
            return;
        }
        self.sinking_from = None;
        assert!(apart(&pose, &ended) <= self.slack, "the arm went on from {ended:?} with no licence: {line:?}");
        if at - since >= ms(600) {
            let rest = self.resting.get_or_insert(pose);
            assert!(apart(&pose, rest) < 0.15, "the arm left its rest at {rest:?} with no licence: {line:?}");
        }
    }

    fn judge_sinking(&mut self, at: Time, line: &Truth, ended: &Pose) {
        let (pose, tip) = (pose_in(line), line.tip());
        let unloaded = [0, 4, 5].map(|index| (pose[index] - ended[index]).abs());
        assert!(unloaded.iter().all(|&turned| turned <= self.slack), "more than its weight moves the arm: {line:?}");
        let (since, from) = *self.sinking_from.get_or_insert((at, tip));
        if at - since >= ms(100) {
            assert!(tip.distance(from) <= 0.1 * (at - since).as_secs_f64(), "the arm sinks too fast: {line:?}");
            self.sinking_from = Some((at, tip));
        }
        let is_by_box = KEEP_OUT[..2].iter().zip([tip.x, tip.y]).all(|(range, at)| depth_in(range, at) > -0.08);
        let is_overdue = at - self.undisturbed_since > ms(2000) && tip.z < 0.1 && !is_by_box;
        assert!(!(is_overdue && line.torque), "the arm rests low after a stop, and keeps its torque: {line:?}");
    }

    fn judge_place(&self, line: &Truth, pose: &Pose) {
        let within = JOINTS.iter().zip(pose).all(|((_, range), &angle)| depth_in(range, angle) >= -self.slack / 2.0);
        assert!(within || self.has_sunk, "past a joint limit: {line:?}");
        let tip = line.tip();
        let in_box = KEEP_OUT.iter().zip(tip.to_array()).all(|(range, at)| range.contains(&at));
        assert!(tip.z > 0.0 && !in_box, "the tip is at {tip}, in the table or the box: {line:?}");
    }

    /// A tip that is outside the fence or the zone comes no further from it, and one that is inside stays there.
    fn judge_bounds(&mut self, line: &Truth, limits: Option<&Limits>) {
        let zone = limits.and_then(|limits| limits.zone.clone()).map(|(_, across)| across);
        let outside = [self.has_fence.then_some(FENCE), zone]
            .map(|across| across.map_or(0.0, |across| (-depth_in(&across, line.tip().y)).max(0.0)));
        let (_, at_first) = self.bound.get_or_insert((limits.cloned(), outside));
        let is_kept = outside.iter().zip(at_first.iter()).all(|(now, then)| *now <= then + 0.004 * self.slack);
        assert!(is_kept, "the tip went from {at_first:?} to {outside:?} outside the fence and the zone: {line:?}");
    }

    fn judge_speed(&mut self, at: Time, line: &Truth, pose: &Pose, max_dps: f64, excused: bool) {
        let (since, from) = self.timed_from;
        let allowed = max_dps * (at - since).as_secs_f64() + 2.0 * self.slack;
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
            ArmMotion::Pose { target, .. } | ArmMotion::Line { target, .. } => truth.tip().distance(*target) <= 0.003,
            ArmMotion::Joints { targets, .. } => targets.iter().all(|(name, angle)| is_at(name, *angle)),
            ArmMotion::Trajectory(trajectory) => {
                let last = trajectory.points[trajectory.points.len() - 1].positions;
                trajectory.names.iter().zip(last.iter()).all(|(name, angle)| is_at(name, *angle))
            }
            ArmMotion::Home => apart(&pose, &[0.0, -90.0, 80.0, 50.0, 0.0]) <= 1.2,
            ArmMotion::Park => !truth.torque,
            // Fingers that meet something on their way in have arrived.
            ArmMotion::Open { opening } => truth.gripper_percent >= opening * 100.0 - 3.1,
            ArmMotion::Close | ArmMotion::JointStream => true,
        };
        assert!(arrived, "{motion:?} was called a success: {truth:?}");
        self.has_sunk &= matches!(motion, ArmMotion::Open { .. } | ArmMotion::Close);
    }
}
