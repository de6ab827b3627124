//! What the loops and the robot's handle share. No lock here is ever held across I/O.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use futures::channel::oneshot;

use super::{Events, Notify, Requests, Senders};
use crate::arm::Plan;
use crate::drivers::{Interrupt, PriorityMutex};
use crate::model::{
    Applied, ArmLimits, ArmPlace, ArmState, BaseState, Behaviour, Call, Caller, CarTravel, Clock, Code, Device, Done,
    Echo, Epoch, EventKind, Motion, ObjectPlace, Outcome, Pose2, Refusal, Source, Stop, StopCause, Time, Whereabouts,
    cause_of, milliseconds,
};
use crate::rules::{BaseOrder, Map, check_arm_is_stowed};
use crate::safety::{Activity, Demand, Gate, Torque};

/// A motion on its way through the core. It ends in [`SharedState::finish`].
pub struct Job<Work> {
    pub call: Call,
    pub work: Work,
    pub applied: Option<Applied>,
    /// Set when the request was refused, and the work is only what makes that safe.
    pub refusal: Option<Refusal>,
    /// Where the car stood when the job arrived, if the log is to say how far it went.
    pub car_start: Option<Pose2>,
    /// Where the job has left the objects, if it could move any.
    pub objects: Option<Vec<ObjectPlace>>,
    /// The motion as it was asked for, if a person could approve it by itself.
    pub approvable: Option<(Motion, Demand)>,
    reply: oneshot::Sender<Outcome>,
}

impl Job<()> {
    /// The outcome of a motion that never became a job.
    pub fn refused(refusal: Refusal) -> oneshot::Receiver<Outcome> {
        let (reply, outcome) = oneshot::channel();
        let _ = reply.send(refusal.into());
        outcome
    }
}

impl<Work> Job<Work> {
    pub fn new(call: Call, work: Work) -> (Self, oneshot::Receiver<Outcome>) {
        let (reply, outcome) = oneshot::channel();
        (
            Self { call, work, applied: None, refusal: None, car_start: None, objects: None, approvable: None, reply },
            outcome,
        )
    }

    pub fn map<Next>(self, change: impl FnOnce(Work) -> Next) -> Job<Next> {
        let Self { call, work, applied, refusal, car_start, objects, approvable, reply } = self;
        Job { call, work: change(work), applied, refusal, car_start, objects, approvable, reply }
    }
}

/// What the arm's loop is given to do.
pub enum ArmOrder {
    Plan(Box<Plan>),
    Stream,
}

/// A loop's word that it has obeyed an epoch, or why it could not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StopAck {
    pub epoch: Epoch,
    pub failure: Option<String>,
}

/// One loop's part of the shared state.
pub struct Mailbox<Work, State> {
    pub notify: Notify,
    pub interrupt: Interrupt,
    pub state: PriorityMutex<State>,
    /// The loop's latest stop acknowledgement. `None` when the robot has no such device.
    pub ack: PriorityMutex<Option<StopAck>>,
    /// The jobs that wait for the loop. The gate bounds them: each holds a claim.
    inbox: PriorityMutex<Vec<Job<Work>>>,
}

impl<Work, State: Default> Mailbox<Work, State> {
    /// Takes the interrupt that the device's driver watches, if there is a device.
    pub fn new(interrupt: Option<Interrupt>) -> Self {
        Self {
            notify: Notify::default(),
            ack: PriorityMutex::new(interrupt.is_some().then(StopAck::default)),
            interrupt: interrupt.unwrap_or_default(),
            state: PriorityMutex::default(),
            inbox: PriorityMutex::default(),
        }
    }

    pub fn deliver(&self, job: Job<Work>) {
        self.inbox.lock().push(job);
        self.notify.notify();
    }

    pub(super) fn has_jobs(&self) -> bool {
        !self.inbox.lock().is_empty()
    }

    pub(super) fn activity(&self, is_moving: bool) -> Activity {
        match is_moving {
            true => Activity::Moving,
            false if self.has_jobs() => Activity::Waiting,
            false => Activity::Idle,
        }
    }

    pub fn take_jobs(&self) -> Vec<Job<Work>> {
        std::mem::take(&mut self.inbox.lock())
    }

    /// Takes the jobs if `is_ready`, which is asked while no further job can arrive.
    pub(super) fn take_jobs_if(&self, is_ready: impl FnOnce() -> bool) -> Vec<Job<Work>> {
        let mut inbox = self.inbox.lock();
        if is_ready() { std::mem::take(&mut inbox) } else { Vec::new() }
    }

    fn wake(&self) {
        self.interrupt.raise();
        self.notify.notify();
    }
}

/// Counts the checks of the latch on disk, where another process may have latched a stop. A car at rest starts
/// only once the stop supervisor has checked, which no thread that a stop needs may do.
#[derive(Default)]
pub struct LatchChecks {
    asked: AtomicU64,
    made: AtomicU64,
}

impl LatchChecks {
    pub fn ask(&self) {
        self.asked.fetch_add(1, SeqCst);
    }

    /// Runs a check. True if one had been asked for.
    pub fn make(&self, check: impl FnOnce()) -> bool {
        let asked = self.asked.load(SeqCst);
        check();
        self.made.swap(asked, SeqCst) != asked
    }

    pub(super) fn are_made(&self) -> bool {
        self.made.load(SeqCst) == self.asked.load(SeqCst)
    }
}

pub struct SharedState {
    pub clock: Arc<dyn Clock>,
    pub events: Events,
    pub arm: Mailbox<ArmOrder, Option<ArmState>>,
    /// Why the arm has no state yet, as a clause.
    pub arm_silence: PriorityMutex<String>,
    pub base: Mailbox<BaseOrder, BaseState>,
    pub behaviours: Mailbox<Behaviour, ()>,
    pub range_loop: Notify,
    /// Those who wait for the next echo.
    pub listeners: PriorityMutex<Vec<oneshot::Sender<Echo>>>,
    /// Wakes whoever stores the latch and answers stops.
    pub supervisor: Notify,
    pub latch_checks: LatchChecks,
    /// Where the car truly stands, for its loop to take on, after its wheels have run in vain.
    pub corrected_pose: PriorityMutex<Option<Pose2>>,
    /// Where the room lets the car go.
    pub map: PriorityMutex<Map>,
    /// The limits of an arm that rides on the car.
    pub mounted_arm: Option<ArmLimits>,
    pub requests: Requests,
    pub senders: PriorityMutex<Senders>,
    gate: PriorityMutex<Gate>,
}

impl SharedState {
    pub fn new(
        mut gate: Gate,
        clock: Arc<dyn Clock>,
        arm: Option<Interrupt>,
        base: Option<Interrupt>,
        mounted_arm: Option<ArmLimits>,
    ) -> Self {
        gate.tick(clock.now(), clock.slept());
        Self {
            events: Events::new(clock.clone()),
            map: PriorityMutex::default(),
            mounted_arm,
            requests: Requests::default(),
            senders: PriorityMutex::default(),
            clock,
            arm: Mailbox::new(arm),
            arm_silence: PriorityMutex::new("the arm has not reported its pose".to_owned()),
            base: Mailbox::new(base),
            behaviours: Mailbox::new(None),
            range_loop: Notify::default(),
            listeners: PriorityMutex::default(),
            supervisor: Notify::default(),
            latch_checks: LatchChecks::default(),
            corrected_pose: PriorityMutex::default(),
            gate: PriorityMutex::new(gate),
        }
    }

    /// The only way to the gate. Whatever begins a new epoch rouses the loops, and every change
    /// of the latch or GO is announced, in order.
    pub fn with_gate<T>(&self, now: Time, act: impl FnOnce(&mut Gate) -> T) -> T {
        let mut gate = self.gate.lock();
        let before = gate.stop_request();
        gate.tick(now, self.clock.slept());
        let result = act(&mut gate);
        if gate.stop_request() != before {
            self.base.wake();
            self.arm.wake();
            self.behaviours.notify.notify();
        }
        for (change, state) in gate.take_changes() {
            let cause = cause_of(change);
            let go_seconds_left = state.go_left.map(|left| left.as_secs_f64());
            // Each cause has an event of its own.
            let stop = state.stop.map(|stop| Stop { causes: Vec::new(), ..stop });
            self.events.emit(EventKind::Safety { cause, stop, go: state.go, go_seconds_left });
            self.supervisor.notify();
        }
        result
    }

    /// Has whatever is running ask the gate again.
    pub fn notify_loops(&self) {
        self.arm.notify.notify();
        self.base.notify.notify();
        self.behaviours.notify.notify();
    }

    /// Whether a motion that was admitted may go on.
    pub fn check(&self, now: Time, call: &Call) -> Result<(), Refusal> {
        Ok(self.with_gate(now, |gate| gate.check(now, &call.request()))?)
    }

    /// Whether work for this call is of no more use.
    pub fn has_ended(&self, call: &Call) -> bool {
        if call.is_dry_run() { call.is_cancelled() } else { self.check(self.clock.now(), call).is_err() }
    }

    /// Whether its arm, the sensors and the room's map let the car, which is at `odometry`, drive on.
    pub fn check_travel(
        &self,
        now: Time,
        call: &Call,
        odometry: Pose2,
        speed: f64,
        steering: f64,
    ) -> Result<(), Refusal> {
        if speed != 0.0 {
            self.check_stowed(now)?;
        }
        self.with_gate(now, |gate| gate.monitor.check(now, speed))?;
        if call.follows_map { Ok(()) } else { self.map.lock().check(odometry, speed, steering) }
    }

    /// Whether an arm that rides on the car lets it drive.
    pub fn check_stowed(&self, now: Time) -> Result<(), Refusal> {
        let Some(limits) = &self.mounted_arm else { return Ok(()) };
        let is_claimed = self.with_gate(now, |gate| gate.is_claimed(Device::Arm));
        check_arm_is_stowed(limits, self.arm.state.lock().as_ref(), is_claimed)
    }

    pub fn latch(&self, now: Time, reason: &str, caller: &Caller, torque: Torque) -> Epoch {
        let cause =
            StopCause { reason: reason.to_owned(), caller: caller.clone(), date: milliseconds(self.clock.wall()) };
        self.with_gate(now, |gate| {
            gate.stop(now, cause.into(), torque);
            gate.epoch()
        })
    }

    /// Latches a stop for something that went wrong, and says so to whoever was moving.
    pub fn fault(&self, now: Time, code: Code, reason: &str, torque: Torque) -> Refusal {
        self.latch(now, reason, &Caller::new(Source::Reins, ""), torque);
        let message = format!("The robot has stopped itself: {reason}. Tell the user; only a person can clear a stop.");
        Refusal::new(code, message)
    }

    pub fn finish<Work>(&self, now: Time, job: Job<Work>, result: Result<Done, Refusal>) {
        let result = job.refusal.map_or(result, Err).map_err(|refusal| match refusal.code {
            Code::NoGo if job.call.is_logged() => self.explain_no_go(now, &job.call, job.approvable, refusal),
            _ => refusal,
        });
        let applied = job.applied.filter(|_| result.is_ok() || job.call.has_begun());
        self.with_gate(now, |gate| {
            gate.release(job.call.request_id());
            if applied.is_none() {
                gate.refund(job.call.request_id());
            }
        });
        if job.call.is_logged() {
            let whereabouts = applied.and_then(|applied| self.whereabouts(applied, job.car_start, job.objects));
            let told = match applied {
                Some(Applied::JointStream(tally)) => result
                    .as_ref()
                    .map(|_| tally.to_string())
                    .map_err(|it| it.clone().and(&format!("The arm {tally}."))),
                _ => result.as_ref().map(|_| "done".to_owned()).map_err(Refusal::clone),
            };
            self.report_with(&job.call, applied, told.as_deref(), whereabouts);
        }
        // A caller that has gone away needs no answer.
        let _ = job.reply.send(Outcome { applied, result });
    }

    /// Where a motion has left what it moves. A device's lock is held only to copy a few numbers.
    fn whereabouts(
        &self,
        applied: Applied,
        car_start: Option<Pose2>,
        objects: Option<Vec<ObjectPlace>>,
    ) -> Option<Whereabouts> {
        let moves_arm = matches!(applied, Applied::Arm { .. } | Applied::JointStream(_)) || objects.is_some();
        let arm = moves_arm.then(|| self.arm.state.lock().as_ref().map(ArmPlace::of)).flatten();
        let car = car_start.map(|start| CarTravel::new(start, self.car_pose()));
        Some(Whereabouts { arm, car, objects }).filter(|it| *it != Whereabouts::default())
    }

    pub fn car_pose(&self) -> Pose2 {
        self.base.state.lock().pose
    }

    pub fn report(&self, call: &Call, applied: Option<Applied>, result: Result<&str, &Refusal>) {
        self.report_with(call, applied, result, None);
    }

    pub fn report_with(
        &self,
        call: &Call,
        applied: Option<Applied>,
        result: Result<&str, &Refusal>,
        whereabouts: Option<Whereabouts>,
    ) {
        let (code, message) = match result {
            Ok(message) => (None, message.to_owned()),
            Err(refusal) => (Some(refusal.code), refusal.message.clone()),
        };
        let (id, ok, whereabouts) = (call.id, code.is_none(), whereabouts.map(Arc::new));
        let (path, request_id) = (call.path().map(|path| path.coarse()), result.err().and_then(|it| it.request_id));
        self.events.emit(EventKind::Outcome { id, ok, code, message, applied, whereabouts, path, request_id });
    }

    pub(super) fn confirm<Work, State>(&self, mailbox: &Mailbox<Work, State>, ack: StopAck) {
        let previous = mailbox.ack.lock().replace(ack.clone());
        if previous != Some(ack) {
            self.supervisor.notify();
        }
    }
}

/// The refusal for a failing device. A fault that gives no cure of its own, after a semicolon, gets the likeliest.
pub fn out_of_touch(fault: &str) -> Refusal {
    let cure = if fault.contains("; ") { "" } else { " to check the power and the cables" };
    Refusal::new(Code::Device, format!("Nothing moved, because {fault}. Tell the user{cure}."))
}
