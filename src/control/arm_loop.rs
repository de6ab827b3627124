//! The one owner of the arm's bus.

use std::sync::Arc;

use super::arm_run::ArmRun;
use super::shared::out_of_touch;
use super::stream_run::StreamRun;
use super::{ArmOrder, Job, SharedScene, SharedState, StopAck, Task};
use crate::arm::Planner;
use crate::drivers::{ArmDevice, ArmReading, DeviceError};
use crate::model::{AfterStop, Applied, ArmState, Code, Done, Refusal, Time};
use crate::rules::{Arrival, Descent, Lowering, ServoWatch};
use crate::safety::{ArmCondition, ArmDuty, Denial, FaultTimer, IDLE_PERIOD, PERIOD, StopRequest, Torque, Watchdog};

/// How far a running trajectory goes on while its successor is handed over, in seconds.
const OVERLAP: f64 = 0.06;

enum Run {
    Plan(Box<ArmRun>),
    Stream(Box<StreamRun>),
}

pub struct ArmLoop {
    shared: Arc<SharedState>,
    device: Box<dyn ArmDevice>,
    planner: Arc<Planner>,
    scene: SharedScene,
    job: Option<Job<Run>>,
    duty: ArmDuty,
    lowering: Option<Lowering>,
    after_stop: Option<AfterStop>,
    /// The last reading showed no torque, and nothing has been written since.
    known_limp: bool,
    watchdog: Watchdog,
    /// How the bus is failing, if it is.
    bus_fault: Option<String>,
    bus_timer: FaultTimer,
    servos: ServoWatch,
}

impl ArmLoop {
    pub fn new(
        shared: Arc<SharedState>,
        device: Box<dyn ArmDevice>,
        planner: Arc<Planner>,
        scene: SharedScene,
    ) -> Self {
        Self {
            shared,
            device,
            planner,
            scene,
            job: None,
            duty: ArmDuty::default(),
            lowering: None,
            after_stop: None,
            known_limp: false,
            watchdog: Watchdog::default(),
            bus_fault: None,
            bus_timer: FaultTimer::default(),
            servos: ServoWatch::default(),
        }
    }

    /// Acts on a stop, a halt, a cancel or the end of GO. `failure` ends the motion too.
    fn apply_gate(&mut self, now: Time, failure: Option<Refusal>) {
        let (order, forbidden) = self.shared.with_gate(now, |gate| {
            (gate.stop_request(), self.job.as_ref().and_then(|job| gate.check(now, &job.call.request()).err()))
        });
        self.obey(now, order, failure.or(forbidden.map(Refusal::from)).map(Err));
    }

    /// Does what a stop asks for. With a `result`, the motion ends that way, and the arm holds.
    fn obey(&mut self, now: Time, order: StopRequest, result: Option<Result<Done, Refusal>>) {
        let ended = result.and_then(|result| Some((self.job.take()?, result)));
        let has_torque_switch = self.planner.limits().build.torque_switch;
        let condition = ArmCondition { interrupted: ended.is_some(), has_torque_switch, known_limp: self.known_limp };
        if self.duty.review(order, condition) {
            self.lowering.get_or_insert_default();
            self.note(Some(AfterStop::Sinking));
        } else if order.lower.is_none() && self.after_stop.is_some() {
            self.note(None);
        }

        let failure = self.come_to_rest(now).err().map(|error| error.to_string());
        if let Some((job, result)) = ended {
            self.shared.arm.state.lock().iter_mut().for_each(|state| state.stream = None);
            self.shared.finish(now, job, result);
        }
        self.shared.confirm(&self.shared.arm, StopAck { epoch: order.epoch, failure });
    }

    fn come_to_rest(&mut self, now: Time) -> Result<(), DeviceError> {
        let released = if self.duty.release { self.release(now) } else { Ok(()) };
        let held = if self.duty.hold { self.device.hold(now) } else { Ok(()) };
        self.duty.hold = held.is_err();
        released.and(held)
    }

    /// Turns the torque off. A limp arm needs no confirmed hold, so that is owed only if this fails.
    fn release(&mut self, now: Time) -> Result<(), DeviceError> {
        self.device.release(now)?;
        (self.duty.hold, self.duty.release, self.known_limp) = (false, false, true);
        self.note(None);
        if let Some(state) = self.shared.arm.state.lock().as_mut() {
            (state.torque, state.holding) = (false, false);
        }
        Ok(())
    }

    /// Publishes how the lowering stands, and ends it unless the arm is sinking.
    fn note(&mut self, after_stop: Option<AfterStop>) {
        self.after_stop = after_stop;
        self.lowering.take_if(|_| after_stop != Some(AfterStop::Sinking));
        if let Some(state) = self.shared.arm.state.lock().as_mut() {
            state.after_stop = after_stop;
        }
    }

    fn lower(&mut self, now: Time, state: &ArmState) -> Result<(), DeviceError> {
        let Some(lowering) = self.lowering.as_mut().filter(|_| !self.duty.release) else { return Ok(()) };
        match lowering.step(now, self.planner.limits(), &self.scene.current(), state) {
            Descent::Ease(by) => self.check_awake().and_then(|()| self.device.ease(now, by))?,
            Descent::KeepHolding(why) => self.note(Some(why)),
            Descent::Release => {
                self.duty.release = true;
                self.apply_gate(now, None);
            }
        }
        Ok(())
    }

    /// Fails if the process was frozen during the read: it must not power an arm that has been released since.
    fn check_awake(&self) -> Result<(), DeviceError> {
        if self.watchdog.may_write(self.shared.clock.now()) { Ok(()) } else { Err(DeviceError::Interrupted) }
    }

    fn fail(&mut self, now: Time, code: Code, reason: &str, torque: Torque) {
        let refusal = self.shared.fault(now, code, reason, torque);
        self.apply_gate(now, Some(refusal));
    }

    fn publish(&mut self, now: Time, reading: ArmReading) -> ArmState {
        let is_stale = self.bus_timer.has_expired(now);
        let mut state = reading.into_state(now, &self.planner);
        state.fault.take_if(|_| !is_stale);
        match self.job.as_ref().map(|job| &job.work) {
            Some(Run::Plan(run)) => state.wanted = run.wanted(),
            Some(Run::Stream(run)) => state.stream = Some(run.streaming.clone()),
            None => {}
        }
        state.after_stop = self.after_stop;
        self.known_limp = !state.torque;
        if self.job.is_none() && state.fault.is_none() {
            self.scene.follow_gripper(&(&state).into());
        }
        *self.shared.arm.state.lock() = Some(state.clone());
        state
    }

    /// Stops for a servo's alarm. Only that servo loses its torque by force. The others do as any stop has them do.
    fn watch_servos(&mut self, now: Time, state: &ArmState) -> Result<(), DeviceError> {
        let alarms = self.servos.judge(self.planner.limits(), state);
        if let Some(alarm) = alarms.iter().find(|alarm| alarm.is_new || self.job.is_some()) {
            self.fail(now, Code::Device, &alarm.reason, self.planner.limits().on_stop);
        }
        let powered = alarms.iter().filter(|alarm| state.servos[alarm.servo].powered);
        powered.map(|alarm| self.device.release_servo(now, alarm.servo)).fold(Ok(()), Result::and)
    }

    fn begin(&mut self, now: Time, job: Job<ArmOrder>, state: &ArmState) {
        let ready = self.shared.check(now, &job.call).and_then(|()| {
            if self.duty.is_owed() {
                return Err(out_of_touch("the arm has not confirmed that it stands still"));
            }
            let ArmOrder::Plan(plan) = &job.work else { return Ok(()) };
            if !plan.starts_at(state, if self.job.is_some() { OVERLAP } else { 0.0 }) {
                Err(Refusal::new(Code::Busy, "Something else is moving the arm. Call again when it is at rest."))
            } else if plan.scene_version() != self.scene.current().version() {
                Err(Refusal::new(Code::Busy, "The arm's surroundings changed while its path was checked. Call again."))
            } else {
                Ok(())
            }
        });
        match ready {
            Err(refusal) => self.shared.finish(now, job, Err(refusal)),
            Ok(()) => {
                job.call.note_begun();
                let call = job.call.clone();
                let run = |order| match order {
                    ArmOrder::Plan(plan) => Run::Plan(ArmRun::new(*plan).into()),
                    ArmOrder::Stream => {
                        Run::Stream(StreamRun::new(&call, self.planner.limits(), &self.scene, state).into())
                    }
                };
                if let Some(preempted) = self.job.replace(job.map(run)) {
                    self.shared.finish(now, preempted, Err(Denial::Preempted.into()));
                }
            }
        }
    }

    fn work(&mut self, now: Time) -> Result<ArmState, DeviceError> {
        let reading = self.device.sense(now)?;
        let fault = reading.fault.clone();
        let state = self.publish(now, reading);
        self.watch_servos(now, &state)?;
        self.lower(now, &state)?;
        fault.map_or(Ok(()), |fault| Err(DeviceError::Failed(fault)))?;
        if !self.device.is_settling(now) {
            for job in self.shared.arm.take_jobs() {
                self.begin(now, job, &state);
            }
        }
        // Reading took time, so the gate is asked once more, right before the write.
        let (order, permit) = self.shared.with_gate(now, |gate| {
            (gate.stop_request(), self.job.as_ref().map(|job| gate.permit(now, &job.call.request())))
        });
        match &permit {
            // A stream's sender has fallen silent, which is how a stream ends well.
            Some(Err(Denial::NoLease)) => self.obey(now, order, Some(Ok(Done::Arm(Box::new(state.clone()))))),
            Some(Err(denial)) => self.obey(now, order, Some(Err(denial.clone().into()))),
            _ => {}
        }
        let awake = self.check_awake();
        let (Some(job), Some(Ok(permit))) = (&mut self.job, permit) else { return Ok(state) };
        awake?;
        self.known_limp = false;
        let arrival = match &mut job.work {
            Run::Plan(run) => {
                let arrival = run.advance(permit, self.device.as_mut(), self.planner.limits(), &state)?;
                job.call.set_progress(run.progress());
                arrival
            }
            Run::Stream(run) => {
                let arrival =
                    run.advance(permit, self.device.as_mut(), (&self.shared, &self.scene, &job.call), &state)?;
                let tally = self.shared.senders.lock().within(&job.call).map(|sender| sender.tally);
                job.applied = tally.map(Applied::JointStream).or(job.applied.take());
                arrival
            }
        };
        match arrival {
            Arrival::UnderWay => {}
            Arrival::Blocked(reason) => self.fail(now, Code::Stuck, &reason, Torque::Keep),
            Arrival::Astray(message) => self.apply_gate(now, Some(Refusal::new(Code::Stuck, message))),
            Arrival::Arrived => {
                self.scene.follow_gripper(&(&state).into());
                if let Some(job) = self.job.take() {
                    self.shared.finish(now, job, Ok(Done::Arm(Box::new(state.clone()))));
                }
            }
        }
        Ok(state)
    }

    fn handle_error(&mut self, now: Time, fault: String) {
        self.bus_timer.on_exchange(now, true);
        self.shared.arm_silence.lock().clone_from(&fault);
        if self.bus_timer.has_expired(now) {
            if let Some(state) = self.shared.arm.state.lock().as_mut() {
                state.fault = Some(fault.clone());
            }
            if self.job.is_some() {
                self.fail(now, Code::Device, &fault, Torque::Keep);
            }
            for job in self.shared.arm.take_jobs() {
                self.shared.finish(now, job, Err(out_of_touch(&fault)));
            }
        }
        self.bus_fault = Some(fault);
    }
}

impl Task for ArmLoop {
    fn step(&mut self, now: Time) -> Time {
        self.shared.arm.interrupt.lower();
        if self.watchdog.has_stalled(now, self.shared.arm.activity(self.job.is_some())) {
            let reason = self.bus_fault.clone().unwrap_or_else(|| "the arm's control loop stalled".to_owned());
            self.fail(now, Code::Device, &reason, Torque::Keep);
        } else {
            self.apply_gate(now, None);
        }
        let quiet = match self.work(now) {
            Ok(state) => {
                self.bus_fault = None;
                self.bus_timer.on_exchange(now, false);
                state.is_at_rest()
            }
            Err(DeviceError::Interrupted) => return now,
            Err(DeviceError::Failed(fault)) => {
                self.handle_error(now, fault);
                !self.shared.arm.has_jobs()
            }
        };
        let owes = self.duty.is_owed() || self.lowering.is_some() || self.servos.is_suspicious();
        let idle = quiet && self.job.is_none() && !owes;
        now + if idle { IDLE_PERIOD } else { PERIOD }
    }
}
