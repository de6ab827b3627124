//! The one owner of the car's bus. The wheels turn only while this loop holds a lease.

use std::sync::Arc;
use std::time::Duration;

use super::hub::out_of_touch;
use super::{Hub, IDLE_PERIOD, Job, Machine, PERIOD, Stillness};
use crate::base::{self, battery::Gauge};
use crate::drivers::{BaseDevice, DeviceError};
use crate::model::{BaseLimits, BaseState, Code, Done, Epoch, Refusal, Source, Time};
use crate::safety::{BaseOrder, Crawl, Gate, STALE_AFTER, Torque};

/// The message of a stream's last command when the dead-man ends it.
pub const STREAM_WENT_SILENT: &str = "The stream went silent, so the wheels stopped.";
/// The servos report nothing, so a turn counts as done after the time that a slow one needs.
const SERVO_SPEED: f64 = 300f64.to_radians();

/// How long a job waits for the keeper's look at the disk.
const LONGEST_LOOK: Duration = Duration::from_millis(300);

/// An order that has been written, and lasts from `began` to `ends`.
struct Running {
    job: Job<BaseOrder>,
    began: Time,
    ends: Time,
}

pub struct BaseLoop {
    hub: Arc<Hub>,
    device: Box<dyn BaseDevice>,
    wheelbase: f64,
    slowest: f64,
    crawl: Crawl,
    /// Since when new jobs have been waiting for a look at the latch on disk.
    held_since: Option<Time>,
    state: BaseState,
    gauge: Gauge,
    /// One for the wheels and steering, and one for the head, at most.
    running: Vec<Running>,
    obeyed: Epoch,
    /// Stays set, and is tried again each period, until the device confirms it.
    owes_brake: bool,
    last_step: Option<Time>,
}

impl BaseLoop {
    pub fn new(hub: Arc<Hub>, device: Box<dyn BaseDevice>, limits: &BaseLimits) -> Self {
        Self {
            hub,
            device,
            wheelbase: limits.wheelbase,
            slowest: limits.scale.slowest,
            crawl: Crawl::default(),
            held_since: None,
            state: BaseState { pose_estimated: true, ..BaseState::default() },
            gauge: Gauge::default(),
            running: Vec::new(),
            obeyed: Epoch::default(),
            owes_brake: false,
            last_step: None,
        }
    }

    fn reckon(&mut self, now: Time, span: Duration) {
        let distance = self.state.speed * span.as_secs_f64();
        if distance != 0.0 {
            self.hub.with_gate(now, |gate| gate.way.travel(now, distance));
            self.state.pose = base::advance(self.state.pose, distance, self.state.steering, self.wheelbase);
        }
    }

    /// Ends whatever may not go on, wheels first. `failure` ends everything.
    fn obey(&mut self, now: Time, failure: Option<&Refusal>) {
        let mut ended = Vec::new();
        let epoch = self.hub.clone().with_gate(now, |gate| {
            for running in std::mem::take(&mut self.running) {
                let mut verdict = failure.cloned().map_or_else(|| gate.permits(now, &running.job.call), Err);
                if now < running.ends {
                    verdict = verdict.and_then(|()| self.check_way(now, gate, &running.job));
                } else if running.job.call.caller.source == Source::RosTopic && self.state.speed != 0.0 {
                    verdict = verdict.and(Err(Refusal::new(Code::Cancelled, STREAM_WENT_SILENT)));
                }
                if verdict.is_ok() && now < running.ends {
                    self.running.push(running);
                } else {
                    ended.push((running.job, verdict));
                }
            }
            gate.standstill().epoch
        });
        let leased = self.running.iter().any(|running| matches!(running.job.work, BaseOrder::Drive { .. }));
        let was_driving = ended.iter().any(|(job, _)| matches!(job.work, BaseOrder::Drive { .. }));
        self.owes_brake |= !leased && (was_driving || self.state.speed != 0.0 || epoch > self.obeyed);
        self.obeyed = epoch;
        if !leased {
            self.crawl = Crawl::default();
        }

        let failure = self.brake_if_owed(now).err().map(|error| error.to_string());
        let runaway = failure.as_ref().filter(|_| was_driving).map(|reason| self.fault(now, reason));
        self.publish();
        for (job, verdict) in ended {
            self.finish(now, job, verdict.and(runaway.clone().map_or(Ok(()), Err)));
        }
        let failure = failure.or_else(|| self.device.settle(now).err().map(|doubt| doubt.to_string()));
        self.hub.confirm(&self.hub.base, Stillness { epoch, failure });
    }

    fn check_way(&self, now: Time, gate: &Gate, job: &Job<BaseOrder>) -> Result<(), Refusal> {
        let BaseOrder::Drive { speed, steering, .. } = job.work else { return Ok(()) };
        let fastest = if speed == 0.0 { 0.0 } else { speed.abs().max(self.slowest).copysign(speed) };
        gate.check_way(now, &job.call, self.state.pose, fastest, steering.unwrap_or(self.state.steering))
    }

    fn brake_if_owed(&mut self, now: Time) -> Result<(), DeviceError> {
        if self.owes_brake {
            self.device.brake(now)?;
            (self.owes_brake, self.state.speed) = (false, 0.0);
        }
        Ok(())
    }

    fn fault(&self, now: Time, reason: &str) -> Refusal {
        self.hub.fault(now, Code::Device, reason, Torque::Keep)
    }

    fn finish(&self, now: Time, job: Job<BaseOrder>, verdict: Result<(), Refusal>) {
        self.hub.finish(now, job, verdict.map(|()| Done::Base(Box::new(self.state.clone()))));
    }

    fn publish(&mut self) {
        let mut shared = self.hub.base.state.lock();
        self.state.pose = self.hub.corrected_pose.lock().take().unwrap_or(self.state.pose);
        *shared = BaseState { echo: shared.echo.take(), ..self.state.clone() };
    }

    fn sense(&mut self, now: Time) -> Result<(), DeviceError> {
        let reading = self.device.sense(now)?;
        if !self.running.is_empty() {
            self.gauge.note_load(now);
        }
        let battery = reading.battery_volts.map(|volts| self.gauge.read(now, volts));
        self.hub.with_gate(now, |gate| {
            gate.way.see_floor(reading.cliff);
            gate.way.see_battery(battery);
        });
        (self.state.cliff, self.state.battery, self.state.fault) = (reading.cliff, battery, None);
        if let Some(pose) = reading.odometry {
            (self.state.pose, self.state.pose_estimated) = (pose, false);
        }
        Ok(())
    }

    fn begin(&mut self, now: Time, job: Job<BaseOrder>) {
        let is_head = |order: BaseOrder| matches!(order, BaseOrder::Head { .. });
        // Only a stream or a behaviour gets here while its device is in use, to renew or end its own lease.
        while let Some(index) = self.running.iter().position(|old| is_head(old.job.work) == is_head(job.work)) {
            let renewed = self.running.swap_remove(index);
            self.finish(now, renewed.job, Ok(()));
        }
        let turn = |from: f64, to: Option<f64>| to.map_or(0.0, |to| (to - from).abs() / SERVO_SPEED);
        let (seconds, speed) = match job.work {
            BaseOrder::Drive { seconds, speed, .. } => (seconds, speed),
            BaseOrder::Steer { angle } => (turn(self.state.steering, Some(angle)), 0.0),
            BaseOrder::Head { pan, tilt } => (turn(self.state.pan, pan).max(turn(self.state.tilt, tilt)), 0.0),
            BaseOrder::Rest => {
                self.obey(now, None);
                return self.finish(now, job, Ok(()));
            }
        };
        let ready =
            self.hub.with_gate(now, |gate| gate.permits(now, &job.call).and_then(|()| self.check_way(now, gate, &job)));
        let fault =
            self.state.fault.as_deref().or(self.owes_brake.then_some("the car has not confirmed that it stands still"));
        match ready.and(fault.map_or(Ok(()), |fault| Err(out_of_touch(fault)))) {
            Err(refusal) => self.finish(now, job, Err(refusal)),
            Ok(()) if seconds == 0.0 && speed != 0.0 => self.finish(now, job, Ok(())),
            // Even a servo that is already there gets its pulse, and so at least one period.
            Ok(()) if speed == 0.0 => {
                self.running.push(Running { job, began: now, ends: now + PERIOD.max(Duration::from_secs_f64(seconds)) })
            }
            Ok(()) => self.running.push(Running { job, began: now, ends: now + Duration::from_secs_f64(seconds) }),
        }
    }

    fn take_on_jobs(&mut self, now: Time) {
        let is_driving = self.running.iter().any(|running| matches!(running.job.work, BaseOrder::Drive { .. }));
        let held = self.held_since.map_or(0.0, |since| (now - since).as_secs_f64());
        for mut job in self.hub.base.take_jobs_if(|| is_driving || self.hub.latch_looks.are_made()) {
            self.held_since = None;
            // A drive lasts as long as was asked. A stream's lease is a dead-man, and has been running meanwhile.
            if let (Source::RosTopic, BaseOrder::Drive { seconds, .. }) = (job.call.caller.source, &mut job.work) {
                *seconds = (*seconds - held).max(0.0);
            }
            self.begin(now, job);
        }
        self.held_since = self.hub.base.has_jobs().then(|| self.held_since.unwrap_or(now));
        if self.held_since.take_if(|since| now - *since >= LONGEST_LOOK).is_some() {
            let message = "Nothing moved, because the disk is too slow to tell whether a stop is latched. Call again.";
            for job in self.hub.base.take_jobs() {
                self.finish(now, job, Err(Refusal::new(Code::Device, message)));
            }
        }
    }

    fn write(&mut self, now: Time, span: Duration) -> Result<(), DeviceError> {
        let state = &mut self.state;
        for Running { job, began, ends } in &self.running {
            job.call.note_begun();
            job.call.set_progress((now - *began).div_duration_f64(*ends - *began));
            match job.work {
                BaseOrder::Drive { speed, steering, .. } => {
                    let speed = self.crawl.speed(speed, self.slowest, state.speed, span.min(2 * PERIOD));
                    // Set first: a write that fails half-way may already have started a motor.
                    (state.speed, state.steering) = (speed, steering.unwrap_or(state.steering));
                    self.device.drive(now, state.speed, state.steering)?;
                }
                BaseOrder::Steer { angle } => {
                    self.device.steer(now, angle)?;
                    state.steering = angle;
                }
                BaseOrder::Head { pan, tilt } => {
                    self.device.look(now, pan, tilt)?;
                    (state.pan, state.tilt) = (pan.unwrap_or(state.pan), tilt.unwrap_or(state.tilt));
                }
                BaseOrder::Rest => {}
            }
        }
        Ok(())
    }

    /// True unless the exchange gave way to a stop. A bus lost during motion latches one.
    fn survive(&mut self, now: Time, exchange: Result<(), DeviceError>) -> bool {
        if let Err(DeviceError::Failed(reason)) = &exchange {
            self.state.fault = Some(reason.clone());
            if !self.running.is_empty() {
                self.obey(now, Some(&self.fault(now, reason)));
            }
        }
        exchange != Err(DeviceError::Interrupted)
    }
}

impl Machine for BaseLoop {
    fn step(&mut self, now: Time) -> Time {
        self.hub.base.interrupt.lower();
        let span = self.last_step.replace(now).map_or(Duration::ZERO, |last| now - last);
        self.reckon(now, span);
        let stalled = if self.running.is_empty() {
            span > STALE_AFTER + IDLE_PERIOD && self.hub.base.has_jobs()
        } else {
            span > STALE_AFTER
        };
        let failure = stalled.then(|| self.fault(now, "the car's control loop stalled"));
        self.obey(now, failure.as_ref());

        let sensed = self.sense(now);
        if !self.survive(now, sensed) {
            return now;
        }
        // After a freeze during the read, `now` is no basis for a write. The next step sees the stall.
        if self.hub.clock.now() - now > STALE_AFTER && self.state.fault.is_none() {
            return now + PERIOD;
        }
        self.take_on_jobs(now);
        // Reading took time and may have found a cliff, so all is checked again before the write.
        self.obey(now, None);
        let was_still = self.state.speed == 0.0;
        let written = self.write(now, span);
        if !self.survive(now, written) {
            return now;
        }
        self.publish();
        if was_still && self.state.speed != 0.0 {
            self.hub.ranger.ring();
        }
        let period = if self.running.is_empty() && !self.owes_brake { IDLE_PERIOD } else { PERIOD };
        self.running.iter().map(|running| running.ends).fold(now + period, Time::min)
    }
}
