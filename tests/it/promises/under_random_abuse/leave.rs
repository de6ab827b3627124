//! What a person has allowed: a GO's limits, and single calls.

use std::ops::RangeInclusive;
use std::time::Duration;

use fastrand::Rng;
use reins::config::ToolName;
use reins::model::{ArmMotion, Caller, Device, GoScope, Motion, Source, Time};

use super::setting::ZONES;
use super::{motions, one_in};

const APPROVAL_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    only: Option<&'static str>,
    /// Its name, and how far it reaches in y.
    pub zone: Option<(&'static str, RangeInclusive<f64>)>,
    pub max_dps: Option<f64>,
}

impl Limits {
    pub fn draw(random: &mut Rng) -> Self {
        Self {
            only: random.choice(["arm", "wheels", "move_joints", "drive"]).filter(|_| random.bool()),
            zone: random.choice(ZONES).filter(|_| random.bool()),
            max_dps: random.choice([12.0, 50.0]).filter(|_| one_in(random, 3)),
        }
    }

    pub fn scope(&self) -> GoScope {
        GoScope {
            only: Vec::from_iter(self.only.map(str::to_owned)),
            zone: self.zone.as_ref().map(|(name, _)| (*name).to_owned()),
            max_speed: self.max_dps.map(f64::to_radians),
        }
    }

    pub fn cover(&self, motion: &Motion) -> bool {
        let is_named = match self.only {
            None => true,
            Some("arm") => motion.devices() == [Device::Arm],
            Some("wheels") => motion.devices().contains(&Device::Base),
            Some(name) => ToolName::governing(motion).iter().all(|tool| tool.to_string() == name),
        };
        let speed = match motion {
            Motion::Arm(ArmMotion::Pose { speed, .. } | ArmMotion::Joints { speed, .. }) => *speed,
            _ => None,
        };
        is_named && speed.zip(self.max_dps).is_none_or(|(speed, most)| speed.to_degrees() <= most)
    }
}

/// The calls that a person has approved, and that have not run.
#[derive(Default)]
pub struct Approved(Vec<(Caller, Motion, Time)>);

impl Approved {
    pub fn add(&mut self, now: Time, caller: Caller, motion: Motion) {
        self.0.push((caller, motion, now + APPROVAL_TIME));
    }

    pub fn has(&self, now: Time, caller: &Caller, motion: &Motion) -> bool {
        self.0.iter().any(|(by, it, until)| now < *until && by == caller && is_same(caller, it, motion))
    }

    pub fn end(&mut self, caller: &Caller, motion: &Motion) {
        self.0.retain(|(by, it, _)| by != caller || !is_same(caller, it, motion));
    }
}

/// A tool's arguments leave some of a motion out.
fn is_same(caller: &Caller, one: &Motion, other: &Motion) -> bool {
    let as_sent = |motion| (ToolName::governing(motion), motions::as_arguments(motion));
    if caller.source == Source::RosAction { one == other } else { as_sent(one) == as_sent(other) }
}
