//! The one owner of the car's bus. It carries out what the gate permits, and brakes when nothing is.

use std::sync::Arc;
use std::time::Duration;

use super::shared::out_of_touch;
use super::{Job, SharedState, StopAck, Task};
use crate::base::{self, battery::Gauge};
use crate::drivers::{BaseDevice, DeviceError};
use crate::model::{BaseLimits, BaseState, Code, Done, Refusal, Time};
use crate::rules::{BaseOrder, Crawl};
use crate::safety::{BrakeDuty, IDLE_PERIOD, Lease, PERIOD, Permit, Torque, Watchdog};

/// A slow servo's speed. The servos report nothing, so a turn counts as done after the time that this takes.
const SERVO_SPEED: f64 = 300f64.to_radians();

/// How long a job waits for the stop supervisor to check the latch on disk.
const LATCH_CHECK_TIMEOUT: Duration = Duration::from_millis(300);

/// An order that has a lease.
struct Running {
    job: Job<BaseOrder>,
    lease: Lease,
    /// The permit for its next write.
    permit: Option<Permit>,
}

impl Running {
    fn drives(&self) -> bool {
        matches!(self.job.work, BaseOrder::Drive { .. })
    }
}

pub struct BaseLoop {
    shared: Arc<SharedState>,
    device: Box<dyn BaseDevice>,
    wheelbase: f64,
    slowest: f64,
    crawl: Crawl,
    /// Since when new jobs have been waiting for a check of the latch on disk.
    held_since: Option<Time>,
    state: BaseState,
    gauge: Gauge,
    /// The orders under way: at most one for the wheels and steering, and one for the head.
    running: Vec<Running>,
    brake: BrakeDuty,
    watchdog: Watchdog,
}

impl BaseLoop {
    pub fn new(shared: Arc<SharedState>, device: Box<dyn BaseDevice>, limits: &BaseLimits) -> Self {
        Self {
            shared,
            device,
            wheelbase: limits.wheelbase,
            slowest: limits.scale.slowest,
            crawl: Crawl::default(),
            held_since: None,
            state: BaseState { pose_estimated: true, ..BaseState::default() },
            gauge: Gauge::default(),
            running: Vec::new(),
            brake: BrakeDuty::default(),
            watchdog: Watchdog::default(),
        }
    }

    fn integrate_odometry(&mut self, now: Time, span: Duration) {
        let distance = self.state.speed * span.as_secs_f64();
        if distance != 0.0 {
            self.shared.with_gate(now, |gate| gate.monitor.on_travel(now, distance));
            self.state.pose = base::advance(self.state.pose, distance, self.state.steering, self.wheelbase);
        }
    }

    /// Ends whatever may not go on, wheels first. `failure` ends everything.
    fn apply_gate(&mut self, now: Time, failure: Option<&Refusal>) {
        // Read first: an order that comes during the review is then obeyed in the next.
        let order = self.shared.with_gate(now, |gate| gate.stop_request());
        let (mut ended, mut was_driving, turning) = (Vec::new(), false, self.state.speed != 0.0);
        for running in std::mem::take(&mut self.running) {
            match failure.cloned().map_or_else(|| self.permit(now, &running.job), Err) {
                Ok(permit @ Some(_)) => self.running.push(Running { permit, ..running }),
                verdict => {
                    was_driving |= running.drives();
                    ended.push((running.job, verdict.map(drop)));
                }
            }
        }
        let leased = self.running.iter().any(Running::drives);
        self.brake.review(order, leased, was_driving || turning);
        if !leased {
            self.crawl = Crawl::default();
        }

        let failure = self.brake_if_owed(now).err().map(|error| error.to_string());
        let runaway = failure.as_ref().filter(|_| was_driving).map(|reason| self.fault(now, reason));
        self.publish();
        for (job, verdict) in ended {
            self.finish(now, job, verdict.and(runaway.clone().map_or(Ok(()), Err)));
        }
        let failure = failure.or_else(|| self.device.settle(now).err().map(|error| error.to_string()));
        self.shared.confirm(&self.shared.base, StopAck { epoch: order.epoch, failure });
    }

    /// Asks the gate for the job's next write. `None` once its lease has run its time.
    fn permit(&self, now: Time, job: &Job<BaseOrder>) -> Result<Option<Permit>, Refusal> {
        let turning = self.state.speed != 0.0;
        let permit = self.shared.with_gate(now, |gate| gate.permit_on_lease(now, &job.call.request(), turning))?;
        permit.map(|permit| self.check_travel(now, job).map(|()| permit)).transpose()
    }

    fn check_travel(&self, now: Time, job: &Job<BaseOrder>) -> Result<(), Refusal> {
        let BaseOrder::Drive { speed, steering, .. } = job.work else { return Ok(()) };
        let fastest = if speed == 0.0 { 0.0 } else { speed.abs().max(self.slowest).copysign(speed) };
        self.shared.check_travel(now, &job.call, self.state.pose, fastest, steering.unwrap_or(self.state.steering))
    }

    fn brake_if_owed(&mut self, now: Time) -> Result<(), DeviceError> {
        if self.brake.is_owed() {
            self.device.brake(now)?;
            self.brake.confirm();
            self.state.speed = 0.0;
        }
        Ok(())
    }

    fn fault(&self, now: Time, reason: &str) -> Refusal {
        self.shared.fault(now, Code::Device, reason, Torque::Keep)
    }

    fn finish(&self, now: Time, job: Job<BaseOrder>, verdict: Result<(), Refusal>) {
        self.shared.finish(now, job, verdict.map(|()| Done::Base(Box::new(self.state.clone()))));
    }

    fn publish(&mut self) {
        let mut shared = self.shared.base.state.lock();
        self.state.pose = self.shared.corrected_pose.lock().take().unwrap_or(self.state.pose);
        *shared = BaseState { echo: shared.echo.take(), ..self.state.clone() };
    }

    fn sense(&mut self, now: Time) -> Result<(), DeviceError> {
        let reading = self.device.sense(now)?;
        if !self.running.is_empty() {
            self.gauge.note_load(now);
        }
        let battery = reading.battery_volts.map(|volts| self.gauge.read(now, volts));
        self.shared.with_gate(now, |gate| {
            gate.monitor.on_floor(reading.cliff);
            gate.monitor.on_battery(battery.map(|battery| battery.flat));
        });
        (self.state.cliff, self.state.line) = (reading.cliff, reading.line);
        (self.state.battery, self.state.fault) = (battery, None);
        if let Some(pose) = reading.odometry {
            (self.state.pose, self.state.pose_estimated) = (pose, false);
        }
        Ok(())
    }

    fn begin(&mut self, now: Time, job: Job<BaseOrder>, waited: Duration) {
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
                self.apply_gate(now, None);
                return self.finish(now, job, Ok(()));
            }
        };
        // Even a servo that is already there gets its pulse, and so at least one period.
        let span = Duration::from_secs_f64(seconds).max(if speed == 0.0 { PERIOD } else { Duration::ZERO });
        match self.begin_lease(now, &job, span, waited) {
            Ok(lease) if lease.ends > now => self.running.push(Running { job, lease, permit: None }),
            verdict => self.finish(now, job, verdict.map(drop)),
        }
    }

    fn begin_lease(&self, now: Time, job: &Job<BaseOrder>, span: Duration, waited: Duration) -> Result<Lease, Refusal> {
        let lease = self.shared.with_gate(now, |gate| gate.begin_lease(now, &job.call.request(), span, waited))?;
        self.check_travel(now, job)?;
        let unconfirmed = self.brake.is_owed().then_some("the car has not confirmed that it stands still");
        self.state.fault.as_deref().or(unconfirmed).map_or(Ok(lease), |fault| Err(out_of_touch(fault)))
    }

    fn take_on_jobs(&mut self, now: Time) {
        // A stream that only steers leaves the car at rest.
        let is_driving =
            self.running.iter().any(|it| matches!(it.job.work, BaseOrder::Drive { speed, .. } if speed != 0.0));
        let waited = self.held_since.map_or(Duration::ZERO, |since| now - since);
        for job in self.shared.base.take_jobs_if(|| is_driving || self.shared.latch_checks.are_made()) {
            self.held_since = None;
            self.begin(now, job, waited);
        }
        self.held_since = self.shared.base.has_jobs().then(|| self.held_since.unwrap_or(now));
        if self.held_since.take_if(|since| now - *since >= LATCH_CHECK_TIMEOUT).is_some() {
            let message = "Nothing moved, because the disk is too slow to tell whether a stop is latched. Call again.";
            for job in self.shared.base.take_jobs() {
                self.finish(now, job, Err(Refusal::new(Code::Device, message)));
            }
        }
    }

    fn write(&mut self, now: Time, span: Duration) -> Result<(), DeviceError> {
        let state = &mut self.state;
        for Running { job, lease: Lease { began, ends }, permit } in &mut self.running {
            let Some(permit) = permit.take() else { continue };
            job.call.note_begun();
            job.call.set_progress((now - *began).div_duration_f64(*ends - *began));
            match job.work {
                BaseOrder::Drive { speed, steering, .. } => {
                    let speed = self.crawl.speed(speed, self.slowest, state.speed, span.min(2 * PERIOD));
                    // Set first: a write that fails half-way may already have started a motor.
                    (state.speed, state.steering) = (speed, steering.unwrap_or(state.steering));
                    state.last_speed = if speed == 0.0 { state.last_speed } else { speed };
                    self.device.drive(permit, state.speed, state.steering)?;
                }
                BaseOrder::Steer { angle } => {
                    self.device.steer(permit, angle)?;
                    state.steering = angle;
                }
                BaseOrder::Head { pan, tilt } => {
                    self.device.look(permit, pan, tilt)?;
                    (state.pan, state.tilt) = (pan.unwrap_or(state.pan), tilt.unwrap_or(state.tilt));
                }
                BaseOrder::Rest => {}
            }
        }
        Ok(())
    }

    /// Records a failed exchange, and latches a stop if it came during motion. False if it gave way to a stop.
    fn handle_error(&mut self, now: Time, exchange: Result<(), DeviceError>) -> bool {
        if let Err(DeviceError::Failed(reason)) = &exchange {
            self.state.fault = Some(reason.clone());
            if !self.running.is_empty() {
                self.apply_gate(now, Some(&self.fault(now, reason)));
            }
        }
        exchange != Err(DeviceError::Interrupted)
    }
}

impl Task for BaseLoop {
    fn step(&mut self, now: Time) -> Time {
        self.shared.base.interrupt.lower();
        let stalled = self.watchdog.has_stalled(now, self.shared.base.activity(!self.running.is_empty()));
        let span = self.watchdog.gap();
        self.integrate_odometry(now, span);
        let failure = stalled.then(|| self.fault(now, "the car's control loop stalled"));
        self.apply_gate(now, failure.as_ref());

        let sensed = self.sense(now);
        if !self.handle_error(now, sensed) {
            return now;
        }
        // After a freeze during the read, `now` is no basis for a write. The next step sees the stall.
        if !self.watchdog.may_write(self.shared.clock.now()) && self.state.fault.is_none() {
            return now + PERIOD;
        }
        self.take_on_jobs(now);
        // Reading took time and may have found a cliff, so all is checked again before the write.
        self.apply_gate(now, None);
        let was_still = self.state.speed == 0.0;
        let written = self.write(now, span);
        if !self.handle_error(now, written) {
            return now;
        }
        self.publish();
        if was_still && self.state.speed != 0.0 {
            self.shared.range_loop.notify();
        }
        let period = if self.running.is_empty() && !self.brake.is_owed() { IDLE_PERIOD } else { PERIOD };
        self.running.iter().map(|running| running.lease.ends).fold(now + period, Time::min)
    }
}
