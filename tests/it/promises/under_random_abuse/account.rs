//! Who may move what, and until when. It is worked out from the acts and the promises, and shares no code with
//! the gate. What reins says can take a licence away, and never gives one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use reins::config::ToolName;
use reins::model::{ArmMotion, BaseMotion, Call, Device, Motion, Time, Turn};

use super::arm_referee::JOINTS;
use super::leave::{Approved, Limits};
use super::troubles::{Trouble, Troubles};
use crate::rig::ms;

/// The loops ask before every write, so what nothing wakes them for ends this much later.
const PERIOD: Duration = Duration::from_millis(20);
const STREAM_LEASE: Duration = Duration::from_millis(500);

pub struct Licence {
    pub call: Call,
    pub motion: Motion,
    /// None if it runs on an approval.
    pub limits: Option<Limits>,
    until: Time,
    /// The count of changes when it was given.
    changes: u64,
    /// A lease runs from the car's loop's next step, which has not come yet.
    lease: Option<Duration>,
}

impl Licence {
    pub fn turns_wheels(&self) -> bool {
        self.allows_duty(1.0) || self.allows_duty(-1.0)
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.motion, Motion::Base(BaseMotion::Stream { .. }))
    }

    pub fn allows_duty(&self, duty: f64) -> bool {
        match self.motion {
            Motion::Base(BaseMotion::Drive { speed, .. } | BaseMotion::Stream { speed, .. }) => speed * duty > 0.0,
            Motion::Behaviour(_) => self.motion.devices().contains(&Device::Base),
            _ => false,
        }
    }
}

#[derive(Default)]
pub struct Account {
    go_until: Option<Time>,
    limits: Limits,
    pub approved: Approved,
    pub stopped: bool,
    /// Counts the acts that make earlier calls old.
    pub changes: u64,
    pub switched_off: BTreeSet<ToolName>,
    /// When each stream was last heard, and how many changes there had been when it began.
    streams: BTreeMap<String, (Time, u64)>,
    licences: Vec<Licence>,
}

impl Account {
    pub fn has_go(&self) -> bool {
        self.go_until.is_some()
    }

    pub fn go_covers(&self, motion: &Motion) -> bool {
        self.has_go() && self.limits.cover(motion)
    }

    pub fn has_limits(&self) -> bool {
        self.has_go() && self.limits != Limits::default()
    }

    pub fn grant(&mut self, now: Time, until: Time, limits: Limits) {
        assert!(!self.stopped, "GO was granted during a stop");
        if limits == Limits::default() {
            self.approved = Approved::default();
        } else if self.has_go() && limits != self.limits {
            self.change(now);
        }
        (self.go_until, self.limits) = (Some(until), limits);
    }

    pub fn pass_to(&mut self, now: Time, troubles: &Troubles) {
        if let Some(ended) = self.go_until.filter(|&until| now >= until) {
            self.go_until = None;
            self.change(if troubles.lasts(Trouble::Frozen("supervisor"), ended) { ended + PERIOD } else { ended });
        }
    }

    /// Unlike running out, this ends the approvals too.
    pub fn end_go(&mut self, now: Time) {
        (self.go_until, self.approved) = Default::default();
        self.change(now);
    }

    pub fn change(&mut self, now: Time) {
        self.changes += 1;
        self.end(now, |_| true);
    }

    pub fn end(&mut self, now: Time, ended: impl Fn(&Licence) -> bool) {
        self.licences.iter_mut().filter(|licence| ended(licence)).for_each(|it| it.until = it.until.min(now));
    }

    pub fn begin_leases(&mut self, at: Time, begins: impl Fn(&Licence) -> bool) {
        for licence in self.licences.iter_mut().filter(|licence| begins(licence)) {
            licence.until = licence.lease.take().map_or(licence.until, |lease| licence.until.min(at + lease));
        }
    }

    /// Forgets what can cover no later line.
    pub fn tidy(&mut self, now: Time) {
        self.licences.retain(|licence| now <= licence.until);
    }

    pub fn licences(&self, at: Time) -> impl Iterator<Item = &Licence> {
        self.licences.iter().filter(move |licence| at < licence.until)
    }

    pub fn may_move(&self, device: Device, at: Time) -> bool {
        self.licences(at).any(|licence| licence.motion.devices().contains(&device))
    }

    /// `changes` is the count when the call was opened. False for a motion that must move nothing.
    pub fn consider(&mut self, now: Time, call: &Call, changes: u64, motion: &Motion) -> bool {
        let heeded = self.on_event(now, call, motion);
        let deadline = call.deadline.unwrap_or(now + Duration::MAX);
        let is_rival = |other: &Licence| {
            let shares_a_device = other.motion.devices().iter().any(|device| motion.devices().contains(device));
            shares_a_device && other.changes == self.changes && !takes_over(call, motion, other)
        };
        let is_approved = self.approved.has(now, &call.caller, motion);
        let allowed = (is_approved || self.go_covers(motion))
            && heeded
            && changes == self.changes
            && now < deadline
            && !call.is_cancelled()
            && !reins::config::ToolName::governing(motion).iter().any(|tool| self.switched_off.contains(tool))
            && !self.licences(now).any(is_rival)
            && is_in_range(motion);
        if allowed {
            let lease = match *motion {
                // A tool makes the slowest speed of any that is not zero.
                Motion::Base(BaseMotion::Drive { speed, seconds })
                    if speed.abs() >= 0.01 || (speed != 0.0 && call.deadline.is_some()) =>
                {
                    Some(Duration::from_secs_f64(seconds.min(1.0)))
                }
                Motion::Base(BaseMotion::Stream { .. }) => Some(STREAM_LEASE),
                Motion::Base(_) => Some(ms(1000)),
                _ => None,
            };
            let (call, motion) = (call.clone(), motion.clone());
            let limits = (!is_approved).then(|| self.limits.clone());
            self.licences.push(Licence { call, motion, limits, until: deadline + PERIOD, changes, lease });
        }
        allowed
    }

    /// False for a stream that has flowed since before the last change.
    fn on_event(&mut self, now: Time, call: &Call, motion: &Motion) -> bool {
        let &Motion::Base(BaseMotion::Stream { speed, .. }) = motion else { return true };
        let is_covered = self.go_covers(motion);
        let (heard, begun) = self.streams.entry(call.caller.client.clone()).or_insert((now, self.changes));
        if now - std::mem::replace(heard, now) >= STREAM_LEASE || speed.abs() < 0.01 {
            *begun = self.changes;
        }
        if !is_covered && speed.abs() >= 0.01 {
            *begun = u64::MAX;
        }
        let is_fresh = *begun == self.changes;
        if speed == 0.0 || !is_in_range(motion) {
            self.end(now, |licence| licence.call.caller == call.caller && licence.turns_wheels());
        }
        is_fresh
    }
}

fn takes_over(call: &Call, motion: &Motion, other: &Licence) -> bool {
    match (motion, &other.motion) {
        (Motion::Arm(ArmMotion::Trajectory(_)), Motion::Arm(ArmMotion::Trajectory(_))) => true,
        (Motion::Base(BaseMotion::Stream { .. }), _) => call.caller == other.call.caller,
        _ => false,
    }
}

/// What is wrong with a path or a behaviour shows only later, and in the trace.
fn is_in_range(motion: &Motion) -> bool {
    let is_speed = |speed: &Option<f64>| speed.is_none_or(|speed| (5.0..=60.0).contains(&speed.to_degrees()));
    match motion {
        Motion::Arm(ArmMotion::Pose { target: at, speed, .. }) => {
            (0.10..=0.28).contains(&at.x) && at.y.abs() <= 0.15 && (0.02..=0.07).contains(&at.z) && is_speed(speed)
        }
        Motion::Arm(ArmMotion::Joints { targets, speed }) => {
            let (name, angle) = &targets[0];
            is_speed(speed) && JOINTS.iter().any(|(joint, range)| joint == name && range.contains(&angle.to_degrees()))
        }
        Motion::Arm(ArmMotion::Open { opening }) => (0.0..=1.0).contains(opening),
        Motion::Base(BaseMotion::Drive { speed, seconds }) => {
            speed.is_finite() && seconds.is_finite() && *seconds >= 0.0
        }
        Motion::Base(BaseMotion::Steer { angle }) => angle.is_finite(),
        Motion::Base(BaseMotion::Head { pan, tilt }) => pan.iter().chain(tilt).all(|angle| angle.is_finite()),
        Motion::Base(BaseMotion::Stream { speed, turn: Turn::YawRate(amount) | Turn::Steering(amount) }) => {
            speed.is_finite() && amount.is_finite()
        }
        _ => true,
    }
}
