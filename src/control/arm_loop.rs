//! The one owner of the arm's bus.

use std::sync::Arc;

use super::arm_run::ArmRun;
use super::hub::out_of_touch;
use super::{Hub, IDLE_PERIOD, Job, Machine, PERIOD, Stillness};
use crate::arm::{Plan, Planner};
use crate::drivers::{ArmDevice, ArmReading, DeviceError};
use crate::model::{ArmState, Code, Done, Epoch, Refusal, Time};
use crate::safety::{Arrival, STALE_AFTER, Torque, replaced, servo_alarm};

/// Fingers that squeeze while further apart than this have something between them.
const EMPTY_GRIP: f64 = 0.02;
/// How far a running trajectory goes on while its successor is handed over, in seconds.
const HANDOVER: f64 = 0.06;
/// A servo now and then reports one wild temperature.
const READINGS_FOR_AN_ALARM: u32 = 3;

pub struct ArmLoop {
    hub: Arc<Hub>,
    device: Box<dyn ArmDevice>,
    planner: Arc<Planner>,
    job: Option<Job<ArmRun>>,
    obeyed: Epoch,
    /// These stay set, and are tried again each period, until the device confirms them.
    owes_hold: bool,
    owes_release: bool,
    last_step: Option<Time>,
    /// Since when the bus has been failing, and how.
    trouble: Option<(Time, String)>,
    alarmed_readings: u32,
}

impl ArmLoop {
    pub fn new(hub: Arc<Hub>, device: Box<dyn ArmDevice>, planner: Arc<Planner>) -> Self {
        Self {
            hub,
            device,
            planner,
            job: None,
            obeyed: Epoch::default(),
            owes_hold: false,
            owes_release: false,
            last_step: None,
            trouble: None,
            alarmed_readings: 0,
        }
    }

    /// Acts on a stop, a halt, a cancel or the end of GO. `failure` ends the motion too.
    fn obey(&mut self, now: Time, failure: Option<Refusal>) {
        let (order, forbidden) = self.hub.with_gate(now, |gate| {
            (gate.standstill(), self.job.as_ref().and_then(|job| gate.permits(now, &job.call).err()))
        });
        let ended = failure.or(forbidden).and_then(|refusal| Some((self.job.take()?, refusal)));
        self.owes_hold |= ended.is_some();
        // With no torque to read back as off, only a hold can confirm that even an idle arm stands still.
        self.owes_hold |= order.epoch > self.obeyed && !self.planner.limits().build.torque_switch;
        self.owes_release |= order.release > self.obeyed;
        self.obeyed = order.epoch;

        let failure = self.come_to_rest(now).err().map(|error| error.to_string());
        if let Some((job, refusal)) = ended {
            self.hub.finish(now, job, Err(refusal));
        }
        self.hub.confirm(&self.hub.arm, Stillness { epoch: order.epoch, failure });
    }

    fn come_to_rest(&mut self, now: Time) -> Result<(), DeviceError> {
        let released = if self.owes_release { self.release(now) } else { Ok(()) };
        let held = if self.owes_hold { self.device.hold(now) } else { Ok(()) };
        self.owes_hold = held.is_err();
        released.and(held)
    }

    /// A limp arm needs no confirmed hold, so that is owed only if this fails.
    fn release(&mut self, now: Time) -> Result<(), DeviceError> {
        if self.owes_hold {
            let _the_release_tells = self.device.hold_in_passing();
        }
        self.device.release(now)?;
        (self.owes_hold, self.owes_release) = (false, false);
        if let Some(state) = self.hub.arm.state.lock().as_mut() {
            (state.torque, state.holding) = (false, false);
        }
        Ok(())
    }

    fn fail(&mut self, now: Time, code: Code, reason: &str, torque: Torque) {
        let refusal = self.hub.fault(now, code, reason, torque);
        self.obey(now, Some(refusal));
    }

    fn publish(&self, now: Time, reading: ArmReading) -> ArmState {
        let state = ArmState {
            measured_at: now,
            tip: self.planner.tip(&reading.joints),
            holding: reading.squeezing && reading.opening > EMPTY_GRIP,
            joints: reading.joints,
            velocities: reading.velocities,
            wanted: self.job.as_ref().and_then(|job| job.work.wanted()),
            opening: reading.opening,
            torque: reading.torque,
            servos: reading.servos,
            fault: None,
        };
        *self.hub.arm.state.lock() = Some(state.clone());
        state
    }

    fn watch_servos(&mut self, now: Time, state: &ArmState) {
        let alarm = servo_alarm(self.planner.limits(), state).filter(|_| state.torque && !self.owes_release);
        self.alarmed_readings = if alarm.is_some() { self.alarmed_readings + 1 } else { 0 };
        if let Some(reason) = alarm.filter(|_| self.alarmed_readings >= READINGS_FOR_AN_ALARM) {
            self.fail(now, Code::Device, &reason, Torque::Release);
        }
    }

    fn begin(&mut self, now: Time, job: Job<Plan>, state: &ArmState) {
        let ready = self.hub.permits(now, &job.call).and_then(|()| {
            if self.owes_hold || self.owes_release {
                Err(out_of_touch("the arm has not confirmed that it stands still"))
            } else if !job.work.starts_at(state, if self.job.is_some() { HANDOVER } else { 0.0 }) {
                Err(Refusal::new(Code::Busy, "Something else is moving the arm. Call again when it is at rest."))
            } else {
                Ok(())
            }
        });
        match ready {
            Err(refusal) => self.hub.finish(now, job, Err(refusal)),
            Ok(()) => {
                if let Some(forerunner) = self.job.replace(job.map(ArmRun::new)) {
                    self.hub.finish(now, forerunner, Err(replaced()));
                }
            }
        }
    }

    fn work(&mut self, now: Time) -> Result<ArmState, DeviceError> {
        let reading = self.device.sense(now)?;
        let state = self.publish(now, reading);
        self.watch_servos(now, &state);
        if !self.device.is_settling(now) {
            for job in self.hub.arm.take_jobs() {
                self.begin(now, job, &state);
            }
        }
        // Reading took time, so the gate is asked once more, right before the write.
        if self.job.as_ref().is_some_and(|job| self.hub.permits(now, &job.call).is_err()) {
            self.obey(now, None);
        }
        let Some(job) = &mut self.job else { return Ok(state) };
        // A process that was frozen during the read must not power an arm that has been released since.
        if self.hub.clock.now() - now > STALE_AFTER {
            return Err(DeviceError::Interrupted);
        }
        match job.work.advance(now, self.device.as_mut(), self.planner.limits(), &state)? {
            Arrival::UnderWay => job.call.set_progress(job.work.progress()),
            Arrival::Blocked(reason) => self.fail(now, Code::Stuck, &reason, Torque::Keep),
            Arrival::Astray(message) => self.obey(now, Some(Refusal::new(Code::Stuck, message))),
            Arrival::Arrived => {
                if let Some(job) = self.job.take() {
                    self.hub.finish(now, job, Ok(Done::Arm(Box::new(state.clone()))));
                }
            }
        }
        Ok(state)
    }

    fn endure(&mut self, now: Time, fault: String) {
        let since = self.trouble.take().map_or(now, |(since, _)| since);
        self.hub.arm_silence.lock().clone_from(&fault);
        if now - since >= STALE_AFTER {
            if let Some(state) = self.hub.arm.state.lock().as_mut() {
                state.fault = Some(fault.clone());
            }
            if self.job.is_some() {
                self.fail(now, Code::Device, &fault, Torque::Keep);
            }
            for job in self.hub.arm.take_jobs() {
                self.hub.finish(now, job, Err(out_of_touch(&fault)));
            }
        }
        self.trouble = Some((since, fault));
    }
}

impl Machine for ArmLoop {
    fn step(&mut self, now: Time) -> Time {
        self.hub.arm.interrupt.lower();
        let allowed = if self.job.is_some() { STALE_AFTER } else { STALE_AFTER + IDLE_PERIOD };
        let overslept = self.last_step.replace(now).is_some_and(|last| now - last > allowed);
        if overslept && (self.job.is_some() || self.hub.arm.has_jobs()) {
            let reason = self.trouble.clone().map_or("the arm's control loop stalled".to_owned(), |(_, fault)| fault);
            self.fail(now, Code::Device, &reason, Torque::Keep);
        } else {
            self.obey(now, None);
        }
        let quiet = match self.work(now) {
            Ok(state) => {
                self.trouble = None;
                state.is_at_rest() && self.alarmed_readings == 0
            }
            Err(DeviceError::Interrupted) => return now,
            Err(DeviceError::Failed(fault)) => {
                self.endure(now, fault);
                !self.hub.arm.has_jobs()
            }
        };
        let idle = quiet && self.job.is_none() && !self.owes_hold && !self.owes_release;
        now + if idle { IDLE_PERIOD } else { PERIOD }
    }
}
