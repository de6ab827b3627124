//! Carries out a plan, one period at a time.

use super::PERIOD;
use crate::arm::{Plan, Step};
use crate::drivers::{ArmDevice, DeviceError};
use crate::model::{ArmLimits, ArmState, Time, Waypoint};
use crate::safety::{Arrival, GripWatch, JointWatch, within_tolerances};

pub struct ArmRun {
    plan: Plan,
    step: usize,
    progress: StepProgress,
}

#[derive(Default)]
struct StepProgress {
    seconds: f64,
    last_write: Option<Time>,
    joints: JointWatch,
    grip: GripWatch,
}

impl ArmRun {
    pub fn new(plan: Plan) -> Self {
        Self { plan, step: 0, progress: StepProgress::default() }
    }

    pub fn progress(&self) -> f64 {
        let done: f64 = self.plan.steps[..self.step].iter().map(Step::seconds).sum();
        let present = self.plan.steps.get(self.step).map_or(0.0, |step| self.progress.seconds.min(step.seconds()));
        (done + present) / self.plan.seconds().max(f64::EPSILON)
    }

    /// Where the last write asked the joints to be.
    pub fn wanted(&self) -> Option<Waypoint> {
        let Step::Move(path) = self.plan.steps.get(self.step)? else { return None };
        Some(path.waypoint(self.progress.seconds))
    }

    /// Judges fresh feedback, and makes at most one write.
    pub fn advance(
        &mut self,
        now: Time,
        device: &mut dyn ArmDevice,
        limits: &ArmLimits,
        state: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        let Some(step) = self.plan.steps.get(self.step) else { return Ok(Arrival::Arrived) };
        let progress = &mut self.progress;
        let written = progress.last_write.is_some();
        // After a hiccup the path goes on from where it was, rather than jump to catch up.
        let seconds =
            progress.seconds + progress.last_write.map_or(0.0, |last| (now - last).min(2 * PERIOD).as_secs_f64());
        let arrival = match step {
            Step::Move(path) => {
                let ended = written && progress.seconds >= path.seconds();
                let wanted = path.waypoint(progress.seconds);
                let verdict = progress.joints.judge(now, limits, &wanted.positions, &state.joints, ended);
                if self.step + 1 < self.plan.steps.len() {
                    verdict
                } else {
                    let overdue = ended.then(|| progress.seconds - path.seconds());
                    within_tolerances(limits, &self.plan.tolerances, verdict, (&wanted, state), overdue)
                }
            }
            Step::Open(_) | Step::Close if device.is_gripping(now) => Arrival::UnderWay,
            Step::Open(opening) if written => progress.grip.judge(now, *opening, state.opening),
            Step::Close if written => progress.grip.judge(now, 0.0, state.opening),
            Step::Release if written => Arrival::Arrived,
            _ => Arrival::UnderWay,
        };
        match (arrival, step) {
            (Arrival::UnderWay, Step::Move(path)) => device.follow(now, path, seconds)?,
            (Arrival::UnderWay, Step::Open(opening)) => device.grip(now, *opening)?,
            (Arrival::UnderWay, Step::Close) => device.grip(now, 0.0)?,
            (Arrival::UnderWay, Step::Release) => device.release(now)?,
            (Arrival::Arrived, _) => {
                self.step += 1;
                self.progress = StepProgress::default();
                return self.advance(now, device, limits, state);
            }
            (blocked, _) => return Ok(blocked),
        }
        (progress.seconds, progress.last_write) = (seconds, Some(now));
        Ok(Arrival::UnderWay)
    }
}
