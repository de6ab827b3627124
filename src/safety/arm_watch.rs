//! Judges the arm by its feedback: whether it has arrived, is blocked, or is in distress.

use std::time::Duration;

use crate::model::{ArmLimits, ArmState, Joints, Range, Time, rounded};

#[derive(Clone, Debug, PartialEq)]
pub enum Arrival {
    UnderWay,
    Arrived,
    /// Says what is blocked and where, as a clause.
    Blocked(String),
    /// It is free, but has missed a tolerance of its sender's. Says which, in sentences.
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
    ended_at: Option<Time>,
}

impl JointWatch {
    /// Three encoder ticks.
    const HEADWAY: f64 = 0.26f64.to_radians();
    const BLOCKED_AFTER: Duration = Duration::from_millis(360);
    /// Less than the slowest move covers in that time, and more than the gears' play.
    const LEFT_BEHIND: f64 = 1.5f64.to_radians();
    /// The straggler's time constant, in seconds: five times a real arm's.
    const MOST_LAG: f64 = 0.5;
    /// Twice what a real arm sags.
    const OFF_PATH: f64 = 10f64.to_radians();
    const ON_TARGET: f64 = 0.15f64.to_radians();
    pub const SETTLING: Duration = Duration::from_millis(1500);

    /// `ended` says that `wanted` is the trajectory's last point.
    pub fn judge(&mut self, now: Time, limits: &ArmLimits, wanted: &Joints, measured: &Joints, ended: bool) -> Arrival {
        let blocked = |index: usize| {
            let [at, wanted] = [measured[index], wanted[index]].map(|angle| rounded(angle.to_degrees(), 1));
            Arrival::Blocked(format!("{} is blocked at {at}° on its way to {wanted}°", limits.joints[index].name))
        };
        let (headway, left_behind) = (Self::HEADWAY.max(limits.noise), Self::LEFT_BEHIND.max(limits.tolerance));
        for (index, (&wanted, &measured)) in wanted.iter().zip(measured.iter()).enumerate() {
            let present = Headway { at: now, measured, wanted };
            let Some(last) = self.headway.get_mut(index) else {
                self.headway.push(present);
                continue;
            };
            if (measured - last.measured).abs() > headway || (wanted - measured).abs() < headway {
                *last = present;
            } else if now - last.at >= Self::BLOCKED_AFTER
                && (wanted - measured).abs() - (last.wanted - last.measured).abs() > left_behind
            {
                return blocked(index);
            }
        }
        if let Some(index) = self.stray(now, wanted, measured) {
            return blocked(index);
        }
        if !ended {
            return Arrival::UnderWay;
        }
        let settled = now - *self.ended_at.get_or_insert(now) >= Self::SETTLING;
        let tolerance = if settled { limits.tolerance } else { Self::ON_TARGET };
        match wanted.iter().zip(measured.iter()).position(|(wanted, measured)| (wanted - measured).abs() > tolerance) {
            None => Arrival::Arrived,
            Some(index) if settled => blocked(index),
            Some(_) => Arrival::UnderWay,
        }
    }

    /// A joint that crawls, shakes or is pushed aside makes headway, yet takes the arm off the path that was checked.
    fn stray(&mut self, now: Time, wanted: &Joints, measured: &Joints) -> Option<usize> {
        let (then, was) = self.straggler.unwrap_or((now, *measured));
        let kept = (-(now - then).as_secs_f64() / Self::MOST_LAG).exp();
        let (_, straggler) = *self.straggler.insert((now, wanted.zip_with(&was, |to, at| to + (at - to) * kept)));
        let excused = wanted.iter().zip(straggler.iter()).map(|(&a, &b)| Range::new(a.min(b), a.max(b)));
        excused.zip(measured.iter()).position(|(excused, &angle)| excused.excess(angle) > Self::OFF_PATH)
    }
}

/// Watches the gripper. Meeting something is an arrival when closing, and a block when opening.
#[derive(Default)]
pub struct GripWatch {
    headway: Option<(Time, f64)>,
}

impl GripWatch {
    const ON_TARGET: f64 = 0.003;
    pub const NEAR_ENOUGH: f64 = 0.03;
    const STALLED_AFTER: Duration = Duration::from_millis(300);

    pub fn judge(&mut self, now: Time, wanted: f64, measured: f64) -> Arrival {
        let (since, _) = *self.headway.insert(match self.headway {
            Some((since, opening)) if (measured - opening).abs() <= Self::ON_TARGET => (since, opening),
            _ => (now, measured),
        });
        if (wanted - measured).abs() <= Self::ON_TARGET {
            Arrival::Arrived
        } else if now - since < Self::STALLED_AFTER {
            Arrival::UnderWay
        } else if measured > wanted - Self::NEAR_ENOUGH {
            Arrival::Arrived
        } else {
            Arrival::Blocked(format!("the gripper is blocked at {} percent open", rounded(measured * 100.0, 0)))
        }
    }
}

/// Why torque must go off, or stay off, as a clause.
pub fn servo_alarm(limits: &ArmLimits, state: &ArmState) -> Option<String> {
    let names = limits.joints.iter().map(|joint| joint.name.as_str()).chain(["gripper"]);
    names.zip(&state.servos).find_map(|(name, servo)| {
        if servo.overheated || servo.celsius >= limits.max_temperature {
            Some(format!("{name} is too hot, at {} °C", servo.celsius))
        } else {
            servo.overloaded.then(|| format!("{name} is overloaded"))
        }
    })
}
