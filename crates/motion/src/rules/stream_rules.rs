//! The rules for a joint stream's messages, and for a joint that does not follow them.

use std::time::Duration;

use reins_core::JOINT_STREAM_LEASE;
use reins_model::{ArmLimits, ArmState, Code, JointTargets, Joints, Refusal, Time, rounded};

use super::Arrival;
use super::joint_names::{check_joint_names, refuse_joints};
use crate::arm::Target;

/// A target is reached over the time in which the next is due, but no longer than this, in seconds.
const MAX_SPREAD: f64 = 0.05;

/// A value out of range is clamped later. Only what is no target at all is refused.
pub fn check_targets(limits: &ArmLimits, JointTargets { joints, opening }: &JointTargets) -> Result<(), Refusal> {
    if opening.is_some() && !limits.build.gripper {
        return refuse_joints(limits, Code::UnknownParameter, "This arm has no gripper.");
    }
    if opening.is_none() || !joints.is_empty() {
        check_joint_names(limits, joints.iter().map(|(name, _)| name))?;
    }
    let mut named = joints.iter().map(|(name, angle)| (name.as_str(), *angle)).chain(opening.map(|it| ("gripper", it)));
    named.find(|(_, value)| !value.is_finite()).map_or(Ok(()), |(name, value)| {
        Err(Refusal::new(Code::OutOfRange, format!("{name} is {value}, but must be a finite number.")))
    })
}

/// The newest target of each joint, and how it has been moving.
#[derive(Clone, Debug, Default)]
pub struct NewestTargets {
    angles: [Option<f64>; Joints::MAX_LEN],
    opening: Option<f64>,
    /// Each joint's rate between the last two messages, and between the two before.
    rates: [[f64; 2]; Joints::MAX_LEN],
    heard: Option<Time>,
    interval: f64,
}

impl NewestTargets {
    /// Takes a message that has been checked.
    pub fn put(&mut self, now: Time, limits: &ArmLimits, targets: &JointTargets) {
        self.interval = self.heard.replace(now).map_or(0.0, |last| (now - last).as_secs_f64());
        self.opening = targets.opening.map(|opening| ArmLimits::OPENING.clamp(opening)).or(self.opening);
        self.rates = self.rates.map(|[last, _]| [0.0, last]);
        for (joint, angle) in targets.joints.iter().filter_map(|(name, angle)| Some((limits.index_of(name)?, *angle))) {
            // Any further is as far out of range, and could overflow a sum.
            let range = limits.joints[joint].range;
            let angle = angle.clamp(range.min - std::f64::consts::TAU, range.max + std::f64::consts::TAU);
            if let Some(last) = self.angles[joint].replace(angle).filter(|_| self.interval > 0.0) {
                self.rates[joint][0] = (angle - last) / self.interval;
            }
        }
    }

    /// The target for a step that began at `since`. A joint that has never been named has its place in `start`.
    pub fn target(&self, [since, now]: [Time; 2], start: &Joints) -> Target {
        let heard = self.heard.unwrap_or(now);
        let is_current = (now - heard).as_secs_f64() < self.interval;
        // One jump is no motion, so the slower of the last two rates counts.
        let rate =
            |[last, before]: [f64; 2]| if is_current { last.clamp(before.min(0.0), before.max(0.0)) } else { 0.0 };
        Target {
            joints: start.iter().zip(self.angles).map(|(&start, angle)| angle.unwrap_or(start)).collect(),
            velocities: self.rates[..start.len()].iter().copied().map(rate).collect(),
            opening: self.opening,
            due: self.interval.min(MAX_SPREAD) - if since < heard { 0.0 } else { (now - heard).as_secs_f64() },
            lease: (heard + JOINT_STREAM_LEASE - now).as_secs_f64(),
        }
    }
}

/// Tells a joint that leans on an object from one that is jammed. An object lets it go back.
#[derive(Default)]
pub struct JamWatch([Pushed; Joints::MAX_LEN]);

/// Where a joint stands, and for how long it has been pushed there, each way.
#[derive(Clone, Copy, Default)]
struct Pushed {
    at: f64,
    backward: Duration,
    forward: Duration,
}

impl JamWatch {
    /// More than the gears' play.
    const HEADWAY: f64 = 1.5f64.to_radians();
    const JAMMED_AFTER: Duration = Duration::from_millis(400);
    /// Longer than it takes to push a thing home. A servo that pushes for ever grows hot.
    const GIVEN_UP_AFTER: Duration = Duration::from_secs(5);

    /// `pushes` has 1 or -1 for each joint that has been pushed that way for `span`.
    pub fn judge(&mut self, span: Duration, limits: &ArmLimits, pushes: &Joints, arm: &ArmState) -> Arrival {
        for (joint, pushed) in self.0.iter_mut().enumerate().take(pushes.len()) {
            if (arm.joints[joint] - pushed.at).abs() > Self::HEADWAY {
                *pushed = Pushed { at: arm.joints[joint], ..Pushed::default() };
            }
            pushed.forward += if pushes[joint] > 0.0 { span } else { Duration::ZERO };
            pushed.backward += if pushes[joint] < 0.0 { span } else { Duration::ZERO };
            let (name, at) = (&limits.joints[joint].name, rounded(pushed.at.to_degrees(), 0));
            if pushed.forward.min(pushed.backward) >= Self::JAMMED_AFTER {
                return Arrival::Blocked(format!("{name} is jammed at {at}°, and turns neither way"));
            }
            if pushed.forward.max(pushed.backward) >= Self::GIVEN_UP_AFTER {
                let seconds = Self::GIVEN_UP_AFTER.as_secs();
                return Arrival::Astray(format!(
                    "{name} has been blocked or overloaded at {at}° for {seconds} s, so the arm holds."
                ));
            }
        }
        Arrival::UnderWay
    }
}
