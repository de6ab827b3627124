//! One motion per device.

use crate::model::{ArmMotion, BaseMotion, Call, Caller, Code, Device, Motion, Refusal, ToolName};

/// Motions that may take a device over from one another.
#[derive(Clone, PartialEq)]
enum Series {
    Stream(Caller),
    /// The behaviour with this call id, and its steps.
    Behaviour(u64),
    Trajectory,
}

struct Claim {
    call: Call,
    device: Device,
    tools: Vec<ToolName>,
    series: Option<Series>,
    /// Why it must end, whatever happens before its loop next asks.
    ending: Option<Refusal>,
}

/// A successor holds a claim beside the motion that it replaces, so that the old one runs on if
/// the new one turns out to be invalid.
#[derive(Default)]
pub struct Claims(Vec<Claim>);

impl Claims {
    /// Bounds what can pile up in front of a loop that is not keeping up.
    const MOST_IN_A_SERIES: usize = 16;

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_renewed_by(&self, call: &Call, motion: &Motion) -> bool {
        let series = series_of(call, motion);
        matches!(series, Some(Series::Stream(_))) && self.0.iter().any(|claim| claim.series == series)
    }

    pub fn take(&mut self, call: &Call, motion: &Motion) -> Result<(), Refusal> {
        match motion {
            Motion::Base(BaseMotion::Stream { speed: 0.0, .. }) => self.take_to_rest(call, motion),
            _ => self.take_within(Self::MOST_IN_A_SERIES, call, motion),
        }
    }

    /// One more place is kept for a stream's zero, so that it always fits behind the last speed.
    pub fn take_to_rest(&mut self, call: &Call, motion: &Motion) -> Result<(), Refusal> {
        self.take_within(Self::MOST_IN_A_SERIES + 1, call, motion)
    }

    fn take_within(&mut self, most: usize, call: &Call, motion: &Motion) -> Result<(), Refusal> {
        let series = series_of(call, motion);
        for &device in motion.devices() {
            let rivals = || self.0.iter().filter(|claim| claim.device == device);
            // A step gets only what its behaviour holds.
            if rivals().any(|rival| series.is_none() || rival.series != series)
                || rivals().count() >= most
                || (call.is_step() && rivals().all(|rival| rival.call.is_step()))
            {
                let message = format!("The {device} is busy with another motion. Wait for that to end, or call halt.");
                return Err(Refusal::new(Code::Busy, message));
            }
        }
        let claim =
            |&device| Claim { call: call.clone(), device, tools: motion.tools(), series: series.clone(), ending: None };
        self.0.extend(motion.devices().iter().map(claim));
        Ok(())
    }

    /// Whether this call's trajectory comes after one that has not ended.
    pub fn has_forerunner(&self, call: &Call) -> bool {
        let trajectories = self.0.iter().filter(|claim| claim.series == Some(Series::Trajectory));
        trajectories.skip(1).any(|claim| claim.call.is(call))
    }

    pub fn oust_forerunners(&mut self, call: &Call) {
        let earlier = self.0.iter_mut().take_while(|claim| !claim.call.is(call));
        for claim in earlier.filter(|claim| claim.series == Some(Series::Trajectory)) {
            claim.ending = Some(replaced());
        }
    }

    pub fn end_motions_of(&mut self, tool: ToolName, why: &Refusal) {
        for claim in self.0.iter_mut().filter(|claim| claim.tools.contains(&tool)) {
            claim.ending = Some(why.clone());
        }
    }

    pub fn ending_of(&self, call: &Call) -> Option<Refusal> {
        self.governing(call).find_map(|claim| claim.ending.clone())
    }

    /// A step that was refused holds nothing, and so frees nothing.
    pub fn release(&mut self, call: &Call) {
        self.0.retain(|claim| !claim.call.is(call));
    }

    /// A behaviour of an old epoch can take no further step, so nothing need wait for it to notice.
    pub fn release_behaviours(&mut self) {
        self.0.retain(|claim| claim.call.is_step() || !matches!(claim.series, Some(Series::Behaviour(_))));
    }

    /// The tools whose switches govern what this call is running.
    pub fn tools_of(&self, call: &Call) -> impl Iterator<Item = ToolName> {
        self.governing(call).flat_map(|claim| claim.tools.iter().copied())
    }

    /// A step answers to its behaviour's claims, and not to its own.
    fn governing(&self, call: &Call) -> impl Iterator<Item = &Claim> {
        self.0.iter().filter(|claim| claim.call.id == call.id && !claim.call.is_step())
    }

    pub fn has_step_of(&self, call: &Call) -> bool {
        self.0.iter().any(|claim| claim.call.id == call.id && claim.call.is_step())
    }
}

pub fn replaced() -> Refusal {
    Refusal::new(Code::Cancelled, "A newer trajectory replaced this one.")
}

fn series_of(call: &Call, motion: &Motion) -> Option<Series> {
    match motion {
        _ if call.is_step() => Some(Series::Behaviour(call.id)),
        Motion::Behaviour(_) => Some(Series::Behaviour(call.id)),
        Motion::Base(BaseMotion::Stream { .. }) => Some(Series::Stream(call.caller.clone())),
        Motion::Arm(ArmMotion::Trajectory(_)) => Some(Series::Trajectory),
        _ => None,
    }
}
