//! Judges the arm by its feedback: whether it has arrived or is blocked.

use std::time::Duration;

use reins_model::{ArmLimits, ArmState, Effort, Joints, Range, Time, rounded};

#[derive(Clone, Debug, PartialEq)]
pub enum Arrival {
    UnderWay,
    Arrived,
    /// Something is in its way. Says what is blocked and where, as a clause.
    Blocked(String),
    /// It is free, but cannot do what was asked, such as keep a tolerance of its sender's. Says what, in sentences.
    Astray(String),
}

/// Where a joint last made headway, and where it was meant to be then.
#[derive(Clone, Copy)]
struct Headway {
    at: Time,
    measured: f64,
    wanted: f64,
}

/// Watches one trajectory. A joint may trail its command by degrees, as long as it keeps coming
/// and stays near its path.
#[derive(Default)]
pub struct JointWatch {
    headway: Vec<Headway>,
    /// Where joints would be that follow the path as slowly as any may, and when.
    straggler: Option<(Time, Joints)>,
    /// Since when every joint has been as near to its path as it can get, and since when within the tolerance.
    on_target: Option<Time>,
    in_tolerance: Option<Time>,
    ended_at: Option<Time>,
}

impl JointWatch {
    /// The least travel that counts as headway: three encoder ticks.
    const HEADWAY: f64 = 0.26f64.to_radians();
    const BLOCKED_AFTER: Duration = Duration::from_millis(360);
    /// How far a stalled joint falls behind: less than the slowest move covers in that time, more than the gears' play.
    const LEFT_BEHIND: f64 = 1.5f64.to_radians();
    /// A joint that has stirred by two ticks may be breaking free of friction, and gets this much longer.
    const STIRRED: (f64, Duration) = (0.13f64.to_radians(), Duration::from_millis(80));
    /// What counts as a push: more offset, beyond what carries a joint, than turns one round against its friction.
    /// It is an angle, and a share of its load.
    const PUSH: (f64, f64) = (6f64.to_radians(), 0.5);
    /// A load that takes this share of the correction leaves too little to lift it.
    const HEAVY: f64 = 0.6;
    /// The straggler's time constant, in seconds: five times a real arm's.
    const MAX_LAG: f64 = 0.5;
    /// How far a joint may be off its path: twice what a real arm sags.
    const OFF_PATH: f64 = 10f64.to_radians();
    const ON_TARGET: f64 = 0.15f64.to_radians();
    /// How long a joint must stay at its target. One that swings through it has not arrived.
    const WINDOW: Duration = Duration::from_millis(100);
    pub const SETTLING: Duration = Duration::from_millis(1500);

    /// Whether the arm has arrived or is blocked. `ended` says that `wanted` is the trajectory's last point.
    pub fn judge(&mut self, now: Time, limits: &ArmLimits, wanted: &Joints, arm: &ArmState, ended: bool) -> Arrival {
        let measured = &arm.joints;
        if let Some(index) = self.stalled(now, limits, wanted, arm).or_else(|| self.stray(now, wanted, measured)) {
            return Self::failure(limits, wanted, arm, index);
        }
        let errors = wanted.zip_with(measured, |wanted, measured| (wanted - measured).abs());
        let is_near = |(index, &error): (usize, &f64)| {
            error <= Self::ON_TARGET
                || arm.efforts.get(index).is_some_and(|effort| effort.settled && error <= limits.tolerance)
        };
        let outside = errors.iter().position(|&error| error > limits.tolerance);
        let has_lasted = |since: &mut Option<Time>, holds: bool| {
            *since = holds.then(|| since.unwrap_or(now));
            since.is_some_and(|since| now - since >= Self::WINDOW)
        };
        let on_target = has_lasted(&mut self.on_target, errors.iter().enumerate().all(is_near));
        let in_tolerance = has_lasted(&mut self.in_tolerance, outside.is_none());
        if !ended {
            return Arrival::UnderWay;
        }
        let overdue = now - *self.ended_at.get_or_insert(now) >= Self::SETTLING;
        match outside {
            Some(index) if overdue => Self::failure(limits, wanted, arm, index),
            _ if on_target || overdue && in_tolerance => Arrival::Arrived,
            _ => Arrival::UnderWay,
        }
    }

    fn failure(limits: &ArmLimits, wanted: &Joints, arm: &ArmState, index: usize) -> Arrival {
        let (name, effort) = (&limits.joints[index].name, arm.efforts.get(index).copied().unwrap_or_default());
        let [at, to] = [arm.joints[index], wanted[index]].map(|angle| rounded(angle.to_degrees(), 1));
        let lifts = effort.load * (wanted[index] - arm.joints[index]) > 0.0;
        if effort.at_range_end {
            let why = "its servo cannot carry the load so near the end of its calibrated range";
            Arrival::Astray(format!(
                "{name} got only to {at}° of {to}°: {why}. The arm holds. Ask for an angle further inside."
            ))
        } else if lifts && effort.load.abs() >= Self::HEAVY * effort.max_correction {
            Arrival::Blocked(format!("the load is too heavy for {name}, which got to {at}° on its way to {to}°"))
        } else if lifts && arm.holding {
            Arrival::Blocked(format!(
                "{name} is blocked at {at}° on its way to {to}°, or what the gripper holds is too heavy"
            ))
        } else {
            Arrival::Blocked(format!("{name} is blocked at {at}° on its way to {to}°"))
        }
    }

    /// A joint that makes no headway, though it is pushed. Where the push is not known, falling behind stands for it.
    fn stalled(&mut self, now: Time, limits: &ArmLimits, wanted: &Joints, arm: &ArmState) -> Option<usize> {
        let (near, left_behind) = (Self::HEADWAY.max(limits.noise), Self::LEFT_BEHIND.max(limits.tolerance));
        let is_pushed = |&Effort { saturated, offset, load, .. }: &Effort| {
            saturated || (offset - load).abs() >= Self::PUSH.0 + Self::PUSH.1 * load.abs()
        };
        for (index, (&wanted, &measured)) in wanted.iter().zip(arm.joints.iter()).enumerate() {
            let (present, effort) = (Headway { at: now, measured, wanted }, arm.efforts.get(index));
            let Some(last) = self.headway.get_mut(index) else {
                self.headway.push(present);
                continue;
            };
            let fell_behind = (wanted - measured).abs() - (last.wanted - last.measured).abs() > left_behind;
            let travel = (measured - last.measured).abs();
            let grace = if effort.is_some() && travel > Self::STIRRED.0 { Self::STIRRED.1 } else { Duration::ZERO };
            if travel > near || (wanted - measured).abs() < near {
                *last = present;
            } else if now - last.at >= Self::BLOCKED_AFTER + grace && effort.map_or(fell_behind, is_pushed) {
                return Some(index);
            }
        }
        None
    }

    /// A joint that is off the checked path. One that crawls, shakes or is pushed aside may be, yet make headway.
    fn stray(&mut self, now: Time, wanted: &Joints, measured: &Joints) -> Option<usize> {
        let (then, was) = self.straggler.unwrap_or((now, *measured));
        let kept = (-(now - then).as_secs_f64() / Self::MAX_LAG).exp();
        let (_, straggler) = *self.straggler.insert((now, wanted.zip_with(&was, |to, at| to + (at - to) * kept)));
        let excused = wanted.iter().zip(straggler.iter()).map(|(&a, &b)| Range::new(a.min(b), a.max(b)));
        excused.zip(measured.iter()).position(|(excused, &angle)| excused.excess(angle) > Self::OFF_PATH)
    }
}

/// Watches the gripper. Meeting something is an arrival when closing, and a block when opening.
#[derive(Default)]
pub struct GripWatch {
    headway: Option<(Time, f64)>,
    /// Where the jaw was at first.
    began_at: Option<f64>,
}

impl GripWatch {
    const ON_TARGET: f64 = 0.003;
    pub const NEAR_ENOUGH: f64 = 0.03;
    const STALLED_AFTER: Duration = Duration::from_millis(300);
    /// How long a servo's own goal takes over the whole stroke. A jaw that grips has its goal at shut, and does not stir
    /// until that has come up to it.
    const STROKE: Duration = Duration::from_secs(1);

    pub fn judge(&mut self, now: Time, wanted: f64, measured: f64) -> Arrival {
        let (since, _) = *self.headway.insert(match self.headway {
            Some((since, opening)) if (measured - opening).abs() <= Self::ON_TARGET => (since, opening),
            _ => (now, measured),
        });
        let began_at = *self.began_at.get_or_insert(measured);
        let lets_go = wanted > measured + Self::NEAR_ENOUGH && measured < began_at + Self::NEAR_ENOUGH;
        let catching_up =
            if lets_go { Self::STROKE.mul_f64(ArmLimits::OPENING.clamp(began_at)) } else { Duration::ZERO };
        if (wanted - measured).abs() <= Self::ON_TARGET {
            Arrival::Arrived
        } else if now - since < Self::STALLED_AFTER + catching_up {
            Arrival::UnderWay
        } else if measured > wanted - Self::NEAR_ENOUGH {
            Arrival::Arrived
        } else {
            Arrival::Blocked(format!("the gripper is blocked at {} percent open", rounded(measured * 100.0, 0)))
        }
    }
}
