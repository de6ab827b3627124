//! The gate: the stop latch, GO and the epoch, and through them every decision to let a motion begin or go on.

mod approval;

use std::time::Duration;

use crate::claims::Claims;
use crate::streams::Streams;
use crate::{
    ApprovalId, Approvals, CollisionMonitor, Demand, Denial, Device, Epoch, JointStreams, Lease, MAX_LEASE, Mode,
    MotionKind, Request, RequestId, STREAM_LEASE, Scope, Source, Staleness, Stop, StopRequest, Switch, Switches, Time,
    Torque,
};

/// A shorter suspend may be no more than the gap between two clocks' readings.
const MIN_SUSPEND: Duration = Duration::from_secs(1);

/// Leave for one write that moves a device. Only [`Gate::permit`] makes one, and the write uses it up.
#[derive(Debug, PartialEq, Eq)]
pub struct Permit(Time);

impl Permit {
    /// When it was given.
    pub fn at(&self) -> Time {
        self.0
    }
}

/// What it takes to grant GO, approve a call, clear a stop or set a switch. Only [`Gate::new`] makes one.
#[derive(Debug)]
pub struct OperatorKey(());

/// What a motion was admitted under.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Admission {
    /// What binds it and its steps.
    pub scope: Scope,
    /// The request for which it runs, if no GO admitted it.
    pub approval: Option<ApprovalId>,
}

/// The latch and GO at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SafetyState {
    pub stop: Option<Stop>,
    pub go: bool,
    /// `None` without GO, and for a GO with no expiry.
    pub go_left: Option<Duration>,
    /// What GO allows. `None` without GO, and for one that allows everything.
    pub scope: Option<Scope>,
    /// Why the last GO ended, until the next GO or stop.
    pub go_ended: Option<GoEnd>,
}

/// Why a GO ended, other than by a stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GoEnd {
    Expired,
    Suspended,
    Revoked,
    Shutdown,
}

/// A change of the latch or of GO.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    GoGranted,
    GoEnded(GoEnd),
    Stopped { reason: String },
    Reset,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct Go {
    ends: Option<Time>,
    scope: Scope,
}

/// It starts closed: with no GO, and stopped if a stop was left latched.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Gate {
    stop: Option<Stop>,
    /// The epoch that the latest stop began.
    stopped_in: Epoch,
    go: Option<Go>,
    go_ended: Option<GoEnd>,
    approvals: Approvals,
    /// The calls that run on an approval, each with what binds it.
    approved_calls: Vec<(u64, Admission)>,
    stop_request: StopRequest,
    /// The end of a GO began this epoch, and not a stop, a halt or a reset.
    began_with_end_of_go: bool,
    /// How long the computer had been suspended in all, when last told.
    slept: Option<Duration>,
    switches: Switches,
    claims: Claims,
    streams: Streams,
    /// When each motion of the last second was admitted, and its call.
    recent_starts: Vec<(Time, RequestId)>,
    motions_per_second: usize,
    changes: Vec<(Change, SafetyState)>,
    pub monitor: CollisionMonitor,
    pub joint_streams: JointStreams,
}

/// The latch, GO and the switches.
impl Gate {
    pub fn new(
        latched: Option<Stop>,
        switches: Switches,
        monitor: CollisionMonitor,
        motions_per_second: usize,
    ) -> (Self, OperatorKey) {
        let gate = Self {
            stop: latched,
            stopped_in: Epoch::default(),
            go: None,
            go_ended: None,
            approvals: Approvals::default(),
            approved_calls: Vec::new(),
            stop_request: StopRequest::default(),
            began_with_end_of_go: false,
            slept: None,
            switches,
            claims: Claims::default(),
            streams: Streams::default(),
            recent_starts: Vec::new(),
            motions_per_second,
            changes: Vec::new(),
            monitor,
            joint_streams: JointStreams::default(),
        };
        (gate, OperatorKey(()))
    }

    /// Has the ids of requests for approval go on from this one.
    pub fn numbering_requests_after(self, last_id: ApprovalId) -> Self {
        Self { approvals: Approvals::numbered_after(last_id), ..self }
    }

    pub fn state(&self, now: Time) -> SafetyState {
        SafetyState {
            stop: self.stop.clone(),
            go: self.go.is_some(),
            go_left: self.go_ends().map(|end| end - now),
            scope: self.go.as_ref().map(|go| go.scope.clone()).filter(|scope| !scope.is_everything()),
            go_ended: self.go_ended,
        }
    }

    pub fn stop_request(&self) -> StopRequest {
        self.stop_request
    }

    pub fn epoch(&self) -> Epoch {
        self.stop_request.epoch
    }

    pub fn switches(&self) -> &Switches {
        &self.switches
    }

    pub fn go_ends(&self) -> Option<Time> {
        self.go.as_ref()?.ends
    }

    /// The changes since this was last called, each with the state that it left.
    pub fn take_changes(&mut self) -> Vec<(Change, SafetyState)> {
        std::mem::take(&mut self.changes)
    }

    /// Tells the gate the time, and how long the computer has been suspended in all. Call it before anything else.
    pub fn tick(&mut self, now: Time, slept: Duration) {
        if self.go_ends().is_some_and(|end| now >= end) {
            self.end_go(now, GoEnd::Expired);
        }
        self.approvals.end(now, |request| now >= request.ends);
        if self.slept.is_none() {
            self.joint_streams.listen_from(now);
        }
        let before = self.slept.unwrap_or(slept);
        self.slept = Some(before.max(slept));
        // No timer ran, so a motion would go on from where it was, with whoever granted it long gone.
        if slept >= before + MIN_SUSPEND {
            self.end_go(now, GoEnd::Suspended);
        }
    }

    /// Grants GO for `span` from now, or with no expiry. It takes the place of any other GO.
    pub fn grant(
        &mut self,
        _: &OperatorKey,
        now: Time,
        request: &Request,
        span: Option<Duration>,
        scope: Scope,
    ) -> Result<(), Denial> {
        Self::check_age(request)?;
        if let Some(stop) = &self.stop {
            return Err(Denial::GrantWhileStopped { reason: stop.reason.clone() });
        }
        if scope.is_everything() {
            self.approvals.deny(None);
        } else if self.go.as_ref().is_none_or(|go| go.scope != scope) {
            // What is approved or under way was allowed before these limits were set.
            self.approvals.end(now, |request| request.is_approved);
            if self.go.is_some() {
                self.begin_epoch(true);
            }
        }
        (self.go, self.go_ended) = (Some(Go { ends: span.map(|span| now + span), scope }), None);
        self.monitor.refill();
        self.note(now, Change::GoGranted);
        Ok(())
    }

    /// Ends GO and all motion. Unless GO has merely run out, every request and approval ends too.
    pub fn end_go(&mut self, now: Time, cause: GoEnd) {
        self.begin_epoch(true);
        if cause != GoEnd::Expired {
            self.approvals.deny(None);
        }
        if self.go.take().is_some() {
            self.go_ended = Some(cause);
            self.note(now, Change::GoEnded(cause));
        }
    }

    /// Ends all motion. It latches nothing, and GO stands.
    pub fn halt(&mut self) {
        self.begin_epoch(false);
    }

    /// Ends all motion, GO and every approval, and latches.
    pub fn stop(&mut self, now: Time, stop: Stop, torque: Torque) {
        self.begin_epoch(false);
        match torque {
            Torque::Keep => {}
            Torque::Lower => self.stop_request.lower = Some(self.epoch()),
            Torque::Release => self.stop_request.release = self.epoch(),
        }
        (self.go, self.go_ended, self.stopped_in) = (None, None, self.epoch());
        self.approvals.end(now, |_| true);
        let reason = stop.reason.clone();
        self.stop = Some(self.stop.take().unwrap_or_else(|| stop.clone()).followed_by(&stop));
        self.note(now, Change::Stopped { reason });
    }

    /// A reset is for the stop with the id `named`, or else for the one that stood when it arrived.
    pub fn check_reset(&self, request: &Request, named: Option<u64>) -> Result<(), Denial> {
        Self::check_age(request)?;
        match &self.stop {
            Some(stop) if !named.map_or(request.epoch >= self.stopped_in, |id| id == stop.id) => {
                Err(Denial::StoppedAgain { reasons: stop.all_causes().into_iter().map(|it| it.reason).collect() })
            }
            _ => Ok(()),
        }
    }

    /// Clears the latch, and gives the stop that was in it. It grants no GO.
    pub fn reset(
        &mut self,
        _: &OperatorKey,
        now: Time,
        request: &Request,
        named: Option<u64>,
    ) -> Result<Option<Stop>, Denial> {
        self.check_reset(request, named)?;
        self.begin_epoch(false);
        self.stop_request.lower = None;
        let cleared = self.stop.take();
        if cleared.is_some() {
            self.note(now, Change::Reset);
        }
        Ok(cleared)
    }

    /// Sets a switch. Off also ends what is under way, however soon it is on again.
    pub fn switch(&mut self, _: &OperatorKey, request: &Request, switch: Switch, on: bool) -> Result<(), Denial> {
        if on {
            Self::check_age(request)?;
        }
        self.switches.set(switch, on)?;
        if !on {
            self.claims.end_motions_of(switch);
        }
        Ok(())
    }

    /// Whatever allows or makes motion needs a request that its sender still means. What ends motion does not.
    pub fn check_age(request: &Request) -> Result<(), Denial> {
        request.staleness.map_or(Ok(()), |staleness| Err(Denial::Stale(staleness)))
    }

    fn begin_epoch(&mut self, with_end_of_go: bool) {
        self.stop_request.epoch.0 += 1;
        self.began_with_end_of_go = with_end_of_go;
        self.claims.release_reservations();
    }

    fn note(&mut self, now: Time, change: Change) {
        self.changes.push((change, self.state(now)));
    }
}

/// Motions.
impl Gate {
    /// Lets a motion begin. It holds its devices until [`Self::release`].
    pub fn admit(&mut self, now: Time, request: &Request, demand: &Demand) -> Result<Admission, Denial> {
        let admission = self.admission_for(request, demand);
        let is_current = match demand.kind {
            MotionKind::Stream { is_zero } => self.on_stream_message(now, request, admission.is_ok(), is_zero),
            _ => true,
        };
        self.check_standing(now, request, admission.as_ref().err())?;
        let admission = admission?;
        if !is_current {
            return Err(Denial::Stale(Staleness::OldStream));
        }
        let is_start = !request.id.is_step() && !self.claims.is_renewed_by(request, demand);
        if is_start {
            self.check_rate(now)?;
        }
        if let Some(carrier) = demand.rides_on.filter(|&carrier| !request.id.is_step() && self.is_claimed(carrier)) {
            return Err(Denial::Busy(carrier));
        }
        self.claims.take(request, demand)?;
        if demand.kind == MotionKind::JointStream {
            self.claims.renew(request.id, now);
        }
        self.recent_starts.extend(is_start.then_some((now, request.id)));
        if let Some(id) = admission.approval.filter(|_| !request.id.is_step()) {
            self.withdraw(now, id);
            self.approved_calls.push((request.id.call, admission.clone()));
        }
        Ok(admission)
    }

    /// Lets a stream end its own motion, which needs no GO. `is_zero` is false for a message that made no sense.
    /// True if the stream has the wheels. The request then holds them until [`Self::release`].
    pub fn admit_rest(&mut self, now: Time, request: &Request, is_zero: bool) -> bool {
        self.on_stream_message(now, request, self.go.is_some(), is_zero);
        let rest = Demand::new(MotionKind::Stream { is_zero: true }, &[Device::Base]);
        (request.id.is_step() || self.claims.is_renewed_by(request, &rest)) && self.claims.take(request, &rest).is_ok()
    }

    /// Whether a motion that was admitted may go on.
    pub fn check(&self, now: Time, request: &Request) -> Result<(), Denial> {
        self.check_call(now, request)?;
        self.claims.held_by(request.id).map(drop).ok_or(Denial::NotAdmitted)
    }

    /// Begins the lease of a motion of the car, which has been held up for `waited` since it was admitted.
    pub fn begin_lease(
        &mut self,
        now: Time,
        request: &Request,
        span: Duration,
        waited: Duration,
    ) -> Result<Lease, Denial> {
        self.check_call(now, request)?;
        // A drive lasts as long as was asked. A topic's lease is a dead-man, and has been running meanwhile.
        let span = match request.caller.source {
            Source::RosTopic => span.min(STREAM_LEASE).saturating_sub(waited),
            _ => span.min(MAX_LEASE),
        };
        self.claims.lease(request.id, Lease { began: now, ends: now + span })
    }

    /// Renews a joint stream's lease for a new target, unless that has run out.
    pub fn renew_stream(&mut self, now: Time, request: &Request) -> Result<(), Denial> {
        self.permit(now, request).map(|_| self.claims.renew(request.id, now))
    }

    /// Allows one write for this motion. The loops ask right before each.
    pub fn permit(&self, now: Time, request: &Request) -> Result<Permit, Denial> {
        self.check_call(now, request)?;
        let claim = self.claims.held_by(request.id).filter(|claim| !claim.is_reservation());
        let claim = claim.ok_or(Denial::NotAdmitted)?;
        let may_write = claim.lease.map_or(claim.device == Device::Arm, |lease| now < lease.ends);
        if may_write { Ok(Permit(now)) } else { Err(Denial::NoLease) }
    }

    /// As [`Self::permit`], but `None` once a lease has run its time. For a topic whose wheels are `turning`, that is
    /// the dead-man.
    pub fn permit_on_lease(&self, now: Time, request: &Request, turning: bool) -> Result<Option<Permit>, Denial> {
        match self.permit(now, request) {
            Err(Denial::NoLease) if turning && request.caller.source == Source::RosTopic => {
                Err(Denial::StreamWentSilent)
            }
            Err(Denial::NoLease) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn release(&mut self, id: RequestId) {
        self.claims.release(id);
        self.approved_calls.retain(|&(call, _)| id.is_step() || call != id.call);
    }

    /// Takes back a start from the rate limit, for a motion that was admitted and then refused before it began.
    pub fn refund(&mut self, id: RequestId) {
        self.recent_starts.retain(|&(_, started)| started != id);
    }

    pub fn is_moving(&self) -> bool {
        !self.claims.is_empty()
    }

    pub fn is_claimed(&self, device: Device) -> bool {
        self.claims.has_any_on(device)
    }

    /// Whether a step of this call still holds a device.
    pub fn is_stepping(&self, call: u64) -> bool {
        self.claims.has_step_of(call)
    }

    /// Whether this request's trajectory comes after one that has not ended.
    pub fn has_predecessor(&self, id: RequestId) -> bool {
        self.claims.has_predecessor(id)
    }

    /// Ends the trajectories that this request's is to replace, so that it can start from rest.
    pub fn preempt_predecessors(&mut self, id: RequestId) {
        self.claims.preempt_predecessors(id);
    }

    /// Whether anything but its device and GO's scope stands in the way of this request.
    pub fn check_call(&self, now: Time, request: &Request) -> Result<(), Denial> {
        let has_leave = self.go.is_some() || self.approved_call(request.id).is_some();
        self.check_standing(now, request, (!has_leave).then_some(&Denial::NoGo))
    }

    /// `no_leave` is why no GO or approval covers the request, if none does.
    fn check_standing(&self, now: Time, request: &Request, no_leave: Option<&Denial>) -> Result<(), Denial> {
        Self::check_age(request)?;
        Err(match (&self.stop, no_leave) {
            _ if request.mode == Mode::DryRun => Denial::DryRun,
            (Some(stop), _) => Denial::Stopped { reason: stop.reason.clone() },
            (None, Some(denial)) => denial.clone(),
            _ if request.epoch != self.epoch() && self.began_with_end_of_go => Denial::GoEnded,
            _ if request.epoch != self.epoch() => Denial::Halted,
            _ if request.cancelled => Denial::Cancelled,
            _ if request.deadline.is_some_and(|deadline| now >= deadline) => Denial::OutOfTime,
            _ => match self.claims.ending_of(request.id) {
                Some(ending) => ending,
                // A switch may have gone off between its first check and the admission.
                None => return self.switches.check(self.claims.switches_of(request.id)),
            },
        })
    }

    fn on_stream_message(&mut self, now: Time, request: &Request, has_go: bool, is_zero: bool) -> bool {
        self.streams.on_message(now, &request.caller, self.stop_request.epoch, has_go, is_zero)
    }

    fn check_rate(&mut self, now: Time) -> Result<(), Denial> {
        self.recent_starts.retain(|&(start, _)| now - start < Duration::from_secs(1));
        let per_second = self.motions_per_second;
        if self.recent_starts.len() < per_second { Ok(()) } else { Err(Denial::RateLimited { per_second }) }
    }
}
