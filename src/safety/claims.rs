//! One motion per device.

use crate::model::{BaseMotion, Call, Caller, Code, Device, Motion, Refusal};

/// Motions that may take a device over from one another.
#[derive(PartialEq)]
enum Series {
    Stream(Caller),
}

struct Claim {
    call: u64,
    device: Device,
    series: Option<Series>,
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
        let (device, series) = (motion.device(), series_of(call, motion));
        let rivals = || self.0.iter().filter(|claim| claim.device == device);
        if rivals().any(|rival| series.is_none() || rival.series != series)
            || rivals().count() >= Self::MOST_IN_A_SERIES
        {
            let message = format!("The {device} is busy with another motion. Wait for that to end, or call halt.");
            return Err(Refusal::new(Code::Busy, message));
        }
        self.0.push(Claim { call: call.id, device, series });
        Ok(())
    }

    pub fn release(&mut self, call: &Call) {
        self.0.retain(|claim| claim.call != call.id);
    }
}

fn series_of(call: &Call, motion: &Motion) -> Option<Series> {
    match motion {
        Motion::Base(BaseMotion::Stream { .. }) => Some(Series::Stream(call.caller.clone())),
        _ => None,
    }
}
