//! Claims: one motion for each device. The wheels, the head and a joint stream move only on a lease.

use std::time::Duration;

use crate::{Caller, Demand, Denial, Device, JOINT_STREAM_LEASE, MotionKind, Request, RequestId, Switch, Time};

/// The longest that one request turns the wheels.
pub const MAX_LEASE: Duration = Duration::from_secs(1);
/// Bounds what can pile up in front of a loop that is not keeping up.
const MAX_IN_A_SERIES: usize = 16;

/// The time for which a request may move the car.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lease {
    pub began: Time,
    pub ends: Time,
}

/// Motions that may take a device over from one another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Series {
    Stream(Caller),
    /// The behaviour of this call, and its steps.
    Behaviour(u64),
    Trajectory,
}

/// Why a claim's motion must end, whatever happens before its loop next asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Ending {
    Preempted,
    SwitchedOff(Switch),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    holder: RequestId,
    pub device: Device,
    switches: Vec<Switch>,
    series: Option<Series>,
    ending: Option<Ending>,
    pub lease: Option<Lease>,
}

impl Claim {
    /// Whether it is a behaviour's own, which only keeps the device for the behaviour's steps.
    pub fn is_reservation(&self) -> bool {
        !self.holder.is_step() && matches!(self.series, Some(Series::Behaviour(_)))
    }
}

/// Every claim, the oldest first. A successor holds one beside the motion that it replaces, so that the old one
/// runs on if the new one turns out to be invalid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Claims(Vec<Claim>);

impl Claims {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_any_on(&self, device: Device) -> bool {
        self.0.iter().any(|claim| claim.device == device)
    }

    pub fn held_by(&self, id: RequestId) -> Option<&Claim> {
        self.0.iter().find(|claim| claim.holder == id)
    }

    /// Whether this is a message of the stream that has the wheels.
    pub fn is_renewed_by(&self, request: &Request, demand: &Demand) -> bool {
        let series = series_of(request, demand);
        matches!(series, Some(Series::Stream(_))) && self.0.iter().any(|claim| claim.series == series)
    }

    pub fn take(&mut self, request: &Request, demand: &Demand) -> Result<(), Denial> {
        let (series, holder) = (series_of(request, demand), request.id);
        // One more place is kept for a stream's zero, so that it always fits behind the last speed.
        let places = MAX_IN_A_SERIES + usize::from(demand.kind == MotionKind::Stream { is_zero: true });
        for &device in demand.devices {
            let rivals = || self.0.iter().filter(|claim| claim.device == device);
            // A step gets only what its behaviour holds.
            if rivals().any(|rival| series.is_none() || rival.series != series)
                || rivals().count() >= places
                || (holder.is_step() && !rivals().any(Claim::is_reservation))
            {
                return Err(Denial::Busy(device));
            }
        }
        for &device in demand.devices {
            let (switches, series) = (demand.switches.clone(), series.clone());
            self.0.push(Claim { holder, device, switches, series, ending: None, lease: None });
        }
        Ok(())
    }

    /// Gives the request's lease. It gets only one: more time takes a new request.
    pub fn lease(&mut self, id: RequestId, lease: Lease) -> Result<Lease, Denial> {
        let claim = self.0.iter_mut().find(|claim| claim.holder == id).ok_or(Denial::NotAdmitted)?;
        Ok(*claim.lease.get_or_insert(lease))
    }

    /// Gives a joint stream a lease in place of the one that it had.
    pub fn renew(&mut self, id: RequestId, now: Time) {
        let lease = Some(Lease { began: now, ends: now + JOINT_STREAM_LEASE });
        self.0.iter_mut().filter(|claim| claim.holder == id).for_each(|claim| claim.lease = lease);
    }

    /// Whether this request's trajectory comes after one that has not ended.
    pub fn has_predecessor(&self, id: RequestId) -> bool {
        let trajectories = self.0.iter().filter(|claim| claim.series == Some(Series::Trajectory));
        trajectories.skip(1).any(|claim| claim.holder == id)
    }

    pub fn preempt_predecessors(&mut self, id: RequestId) {
        let earlier = self.0.iter_mut().take_while(|claim| claim.holder != id);
        for claim in earlier.filter(|claim| claim.series == Some(Series::Trajectory)) {
            claim.ending = Some(Ending::Preempted);
        }
    }

    pub fn end_motions_of(&mut self, switch: Switch) {
        for claim in self.0.iter_mut().filter(|claim| claim.switches.contains(&switch)) {
            claim.ending = Some(Ending::SwitchedOff(switch));
        }
    }

    pub fn ending_of(&self, id: RequestId) -> Option<Denial> {
        Some(match self.governing(id)?.ending? {
            Ending::Preempted => Denial::Preempted,
            Ending::SwitchedOff(switch) => Denial::SwitchedOff(switch),
        })
    }

    /// The switches that govern what this request is running.
    pub fn switches_of(&self, id: RequestId) -> &[Switch] {
        self.governing(id).map_or(&[], |claim| &claim.switches)
    }

    pub fn release(&mut self, id: RequestId) {
        self.0.retain(|claim| claim.holder != id);
    }

    /// A behaviour of an old epoch can take no further step, so nothing need wait for it to notice.
    pub fn release_reservations(&mut self) {
        self.0.retain(|claim| !claim.is_reservation());
    }

    pub fn has_step_of(&self, call: u64) -> bool {
        self.0.iter().any(|claim| claim.holder.call == call && claim.holder.is_step())
    }

    /// A step answers to its behaviour's claim, and not to its own.
    fn governing(&self, id: RequestId) -> Option<&Claim> {
        self.held_by(RequestId { step: 0, ..id })
    }
}

fn series_of(request: &Request, demand: &Demand) -> Option<Series> {
    match demand.kind {
        _ if request.id.is_step() => Some(Series::Behaviour(request.id.call)),
        MotionKind::Behaviour => Some(Series::Behaviour(request.id.call)),
        MotionKind::Stream { .. } => Some(Series::Stream(request.caller.clone())),
        MotionKind::Trajectory => Some(Series::Trajectory),
        MotionKind::Single | MotionKind::JointStream => None,
    }
}
