//! The latch, GO and the epoch: whether anything may move at all.

use std::collections::VecDeque;
use std::time::Duration;

use super::claims::Claims;
use super::streams::Streams;
use super::{Map, Switches, Way};
use crate::model::{
    ArmLimits, BaseMotion, Call, Code, Epoch, Limits, Motion, Pose2, Refusal, SafetyState, Source, Stop, Time, ToolName,
};

/// What a stop does to the arm once it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Torque {
    Keep,
    /// It sinks slowly, and goes limp if it rests low.
    Lower,
    /// It goes limp at once.
    Release,
}

impl Torque {
    /// As `arm.on_stop` has it.
    pub fn on_stop(arm: Option<&ArmLimits>) -> Self {
        if arm.is_some_and(|arm| !arm.hold_on_stop) { Self::Lower } else { Self::Keep }
    }
}

/// What the loops owe: to be still as of `epoch`, to lower the arm as of `lower`, and to be limp as of `release`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Standstill {
    pub epoch: Epoch,
    /// `None` again after a reset, which moves nothing.
    pub lower: Option<Epoch>,
    pub release: Epoch,
}

#[derive(Clone, Copy)]
enum Go {
    Until(Time),
    Unlimited,
}

#[derive(Clone, Copy)]
enum EpochCause {
    Interrupted,
    GoEnded,
}

/// Starts closed: no GO, and stopped if a stop was left latched.
pub struct Gate {
    stop: Option<Stop>,
    go: Option<Go>,
    standstill: Standstill,
    cause: EpochCause,
    pub switches: Switches,
    claims: Claims,
    streams: Streams,
    /// When each motion of the last second was admitted, and its call's id.
    recent_starts: VecDeque<(Time, u64)>,
    motions_per_second: usize,
    /// Why the latch or GO changed, until [`Self::take_changes`].
    changes: Vec<(String, SafetyState)>,
    pub way: Way,
    pub map: Map,
}

impl Gate {
    pub fn new(limits: &Limits, disabled: &[ToolName], latched: Option<Stop>) -> Self {
        Self {
            stop: latched,
            go: None,
            standstill: Standstill::default(),
            cause: EpochCause::Interrupted,
            switches: Switches::new(disabled),
            claims: Claims::default(),
            streams: Streams::default(),
            recent_starts: VecDeque::new(),
            motions_per_second: limits.motions_per_second,
            changes: Vec::new(),
            way: Way::new(limits.base.as_ref()),
            map: Map::default(),
        }
    }

    pub fn state(&self, now: Time) -> SafetyState {
        SafetyState { stop: self.stop.clone(), go: self.go.is_some(), go_left: self.go_ends().map(|end| end - now) }
    }

    pub fn standstill(&self) -> Standstill {
        self.standstill
    }

    pub fn go_ends(&self) -> Option<Time> {
        match self.go {
            Some(Go::Until(end)) => Some(end),
            _ => None,
        }
    }

    pub fn is_moving(&self) -> bool {
        !self.claims.is_empty()
    }

    pub fn is_stepping(&self, call: &Call) -> bool {
        self.claims.has_step_of(call)
    }

    pub fn take_changes(&mut self) -> Vec<(String, SafetyState)> {
        std::mem::take(&mut self.changes)
    }

    /// Ends a GO whose time is up. Call it before anything else.
    pub fn tick(&mut self, now: Time) {
        if self.go_ends().is_some_and(|end| now >= end) {
            self.end_go(now, "GO ran out");
        }
    }

    /// No `span` is a GO with no expiry.
    pub fn grant(&mut self, now: Time, span: Option<Duration>) -> Result<(), Refusal> {
        if let Some(stop) = &self.stop {
            return Err(Refusal::new(
                Code::Stopped,
                format!("The robot is stopped ({}). Reset it first.", stop.reason),
            ));
        }
        self.go = Some(span.map_or(Go::Unlimited, |span| Go::Until(now + span)));
        self.way.refill();
        self.note(now, "GO was granted");
        Ok(())
    }

    pub fn end_go(&mut self, now: Time, cause: &str) {
        self.begin_epoch(EpochCause::GoEnded);
        if self.go.take().is_some() {
            self.note(now, cause);
        }
    }

    pub fn halt(&mut self) {
        self.begin_epoch(EpochCause::Interrupted);
    }

    /// A further stop keeps the first one's reason, which is the cause, and takes a new id.
    pub fn stop(&mut self, now: Time, id: u64, reason: &str, source: Source, torque: Torque) {
        self.begin_epoch(EpochCause::Interrupted);
        match torque {
            Torque::Keep => {}
            Torque::Lower => self.standstill.lower = Some(self.standstill.epoch),
            Torque::Release => self.standstill.release = self.standstill.epoch,
        }
        self.go = None;
        let first = self.stop.take().unwrap_or_else(|| Stop { id, reason: reason.to_owned(), source });
        self.stop = Some(Stop { id: id.max(first.id.saturating_add(1)), ..first });
        self.note(now, reason);
    }

    pub fn check_reset(&self, named: Option<u64>) -> Result<(), Refusal> {
        let Some(newer) = self.stop.as_ref().filter(|stop| named.is_some_and(|id| id != stop.id)) else {
            return Ok(());
        };
        let message = format!("The robot has been stopped again since ({}). Look, then reset again.", newer.reason);
        Err(Refusal::new(Code::Stopped, message))
    }

    /// Clears the stop with the id `named`, or else whichever is latched. It grants no GO.
    pub fn reset(&mut self, now: Time, named: Option<u64>) -> Result<Option<Stop>, Refusal> {
        self.check_reset(named)?;
        self.begin_epoch(EpochCause::Interrupted);
        self.standstill.lower = None;
        let cleared = self.stop.take();
        if cleared.is_some() {
            self.note(now, "the stop was reset");
        }
        Ok(cleared)
    }

    /// Off also ends what is under way, however soon the tool is switched on again.
    pub fn switch(&mut self, tool: ToolName, on: bool) -> Result<(), Refusal> {
        self.switches.set(tool, on)?;
        if let Err(refusal) = self.switches.check([tool]) {
            self.claims.end_motions_of(tool, &refusal);
        }
        Ok(())
    }

    pub fn check_enabled(&self, tools: &[ToolName]) -> Result<(), Refusal> {
        self.switches.check(tools.iter().copied())
    }

    /// Lets a motion begin. It holds its device until [`Self::release`].
    pub fn admit(&mut self, now: Time, call: &Call, motion: &Motion) -> Result<(), Refusal> {
        let heeded = match motion {
            Motion::Base(BaseMotion::Stream { speed, .. }) => self.hear_stream(now, call, *speed == 0.0),
            _ => Ok(()),
        };
        self.permits(now, call)?;
        heeded?;
        let starts = !call.is_step() && !self.claims.is_renewed_by(call, motion);
        if starts {
            self.check_rate(now)?;
        }
        self.claims.take(call, motion)?;
        if starts {
            self.recent_starts.push_back((now, call.id));
        }
        Ok(())
    }

    /// A stream asks for no motion, which needs no GO. True when it has the wheels, and so holds
    /// them until [`Self::release`].
    pub fn admit_rest(&mut self, now: Time, call: &Call, motion: &Motion, is_zero: bool) -> bool {
        let _ = self.hear_stream(now, call, is_zero);
        (call.is_step() || self.claims.is_renewed_by(call, motion)) && self.claims.take_to_rest(call, motion).is_ok()
    }

    /// Whether this call may move something now. The loops ask before every write.
    pub fn permits(&self, now: Time, call: &Call) -> Result<(), Refusal> {
        let (code, message) = if let Some(stop) = &self.stop {
            let next = "Only a person can clear a stop. Tell the user, and do not try to move.";
            (Code::Stopped, format!("The robot is stopped: {}. {next}", stop.reason))
        } else if self.go.is_none() {
            (
                Code::NoGo,
                "There is no GO, so nothing moves. Ask the person at the robot to grant GO, then call again.".into(),
            )
        } else if call.epoch != self.standstill.epoch {
            match self.cause {
                EpochCause::GoEnded => (Code::NoGo, "The GO under which this call began has ended. Call again.".into()),
                EpochCause::Interrupted => (
                    Code::Cancelled,
                    "The robot was halted after this call began. Check get_status before going on.".into(),
                ),
            }
        } else if call.is_cancelled() {
            (Code::Cancelled, "The caller cancelled this motion.".into())
        } else if call.deadline.is_some_and(|deadline| now >= deadline) {
            (Code::Cancelled, "The time for one call ran out, so the robot halted. Call again to go on.".into())
        } else if let Some(ending) = self.claims.ending_of(call) {
            return Err(ending);
        } else {
            // A tool may have been switched off between its check and its admission.
            return self.switches.check(self.claims.tools_of(call));
        };
        Err(Refusal::new(code, message))
    }

    /// Whether the sensors and the map let the car, which is at `odometry`, drive on.
    pub fn check_way(&self, now: Time, call: &Call, odometry: Pose2, speed: f64, steering: f64) -> Result<(), Refusal> {
        self.way.check(now, speed)?;
        // It follows a path that was planned on the map, and checks that itself with more foresight.
        let navigates = self.claims.tools_of(call).any(|tool| tool == ToolName::NavigateTo);
        if navigates { Ok(()) } else { self.map.check(odometry, speed, steering) }
    }

    pub fn has_forerunner(&self, call: &Call) -> bool {
        self.claims.has_forerunner(call)
    }

    /// Ends the trajectories that this call's is to replace, so that it can start from rest.
    pub fn make_way_for(&mut self, call: &Call) {
        self.claims.oust_forerunners(call);
    }

    pub fn release(&mut self, call: &Call) {
        self.claims.release(call);
    }

    /// For a motion that was admitted, and then refused before it began. It spends nobody's rate.
    pub fn refund(&mut self, call: &Call) {
        self.recent_starts.retain(|&(_, id)| id != call.id || call.is_step());
    }

    fn hear_stream(&mut self, now: Time, call: &Call, is_zero: bool) -> Result<(), Refusal> {
        self.streams.hear(now, &call.caller, (self.standstill.epoch, self.go.is_some()), is_zero)
    }

    fn check_rate(&mut self, now: Time) -> Result<(), Refusal> {
        while self.recent_starts.front().is_some_and(|&(start, _)| now - start >= Duration::from_secs(1)) {
            self.recent_starts.pop_front();
        }
        if self.recent_starts.len() < self.motions_per_second {
            return Ok(());
        }
        let message = format!(
            "At most {} motions may start in a second. Wait a second, then call again.",
            self.motions_per_second
        );
        Err(Refusal::new(Code::RateLimited, message))
    }

    fn begin_epoch(&mut self, cause: EpochCause) {
        self.standstill.epoch.0 += 1;
        self.cause = cause;
        self.claims.release_behaviours();
    }

    fn note(&mut self, now: Time, cause: &str) {
        self.changes.push((cause.to_owned(), self.state(now)));
    }
}
