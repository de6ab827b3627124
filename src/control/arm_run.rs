//! Carries out a plan, one period at a time.

use super::PERIOD;
use crate::arm::{PathKeeper, Plan, Planner, Step, Trajectory};
use crate::drivers::{ArmDevice, DeviceError};
use crate::model::{AfterStop, ArmState, Time, Waypoint};
use crate::safety::{Arrival, Descent, GripWatch, JointWatch, Lowering, Pacing, within_tolerances};

pub struct ArmRun {
    plan: Plan,
    step: usize,
    progress: StepProgress,
}

#[derive(Default)]
struct StepProgress {
    /// On a trajectory's own clock, which pauses while its path waits.
    seconds: f64,
    last_write: Option<Time>,
    joints: JointWatch,
    keeper: Option<PathKeeper>,
    pacing: Pacing,
    grip: GripWatch,
    lowering: Lowering,
    released: bool,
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
        planner: &Planner,
        state: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        let Some(step) = self.plan.steps.get(self.step) else { return Ok(Arrival::Arrived) };
        let progress = &mut self.progress;
        // After a hiccup the path goes on from where it was, rather than jump to catch up.
        let tick = progress.last_write.map_or(0.0, |last| (now - last).min(2 * PERIOD).as_secs_f64());
        let arrival = match step {
            Step::Move(path) => {
                let (wanted, overdue, mut verdict) = progress.judge_move(now, planner, path, state);
                if self.step + 1 == self.plan.steps.len() {
                    verdict =
                        within_tolerances(planner.limits(), &self.plan.tolerances, verdict, (&wanted, state), overdue);
                }
                match verdict {
                    Arrival::UnderWay => progress.follow(now, device, planner, (path, tick), state)?,
                    ended => ended,
                }
            }
            Step::Open(opening) => progress.grip(now, device, (*opening, tick), state)?,
            Step::Close => progress.grip(now, device, (0.0, tick), state)?,
            Step::Release => progress.lower(now, device, planner, state)?,
        };
        if arrival != Arrival::Arrived {
            progress.last_write = Some(now);
            return Ok(arrival);
        }
        self.step += 1;
        self.progress = StepProgress::default();
        self.advance(now, device, planner, state)
    }
}

impl StepProgress {
    /// Gives where the joints were last asked to be, for how long the path has been over, and the verdict.
    fn judge_move(
        &mut self,
        now: Time,
        planner: &Planner,
        path: &Trajectory,
        state: &ArmState,
    ) -> (Waypoint, Option<f64>, Arrival) {
        let overdue =
            Some(self.seconds - path.seconds()).filter(|&overdue| overdue >= 0.0 && self.last_write.is_some());
        let wanted = path.waypoint(self.seconds);
        let keeper = self.keeper.get_or_insert_with(|| PathKeeper::new(planner, &state.joints, state.opening));
        let verdict = match keeper.trespass(planner, &state.joints, state.opening) {
            Some(trespass) => Arrival::Blocked(trespass),
            None => self.joints.judge(now, planner.limits(), &wanted.positions, state, overdue.is_some()),
        };
        (wanted, overdue, verdict)
    }

    fn follow(
        &mut self,
        now: Time,
        device: &mut dyn ArmDevice,
        planner: &Planner,
        (path, tick): (&Trajectory, f64),
        state: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        let [wanted, next] = [0.0, tick].map(|ahead| path.at(self.seconds + ahead));
        let Some(share) = self.pacing.share(now, planner, state, [&wanted, &next]) else {
            return Ok(Arrival::Blocked("the joints cannot keep to their checked path".to_owned()));
        };
        device.follow(now, path, self.seconds + tick * share)?;
        self.seconds += tick * share;
        Ok(Arrival::UnderWay)
    }

    fn grip(
        &mut self,
        now: Time,
        device: &mut dyn ArmDevice,
        (opening, tick): (f64, f64),
        state: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        let judged = self.last_write.is_some() && !device.is_gripping(now);
        let arrival = if judged { self.grip.judge(now, opening, state.opening) } else { Arrival::UnderWay };
        if arrival == Arrival::UnderWay {
            device.grip(now, opening)?;
            self.seconds += tick;
        }
        Ok(arrival)
    }

    fn lower(
        &mut self,
        now: Time,
        device: &mut dyn ArmDevice,
        planner: &Planner,
        state: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        if self.released {
            return Ok(Arrival::Arrived);
        }
        match self.lowering.step(now, planner, state) {
            Descent::Ease(by) => device.ease(now, by)?,
            // A folded arm that rests on itself has nowhere to fall.
            Descent::Release | Descent::KeepHolding(AfterStop::RestsHigh) => {
                device.release(now)?;
                self.released = true;
            }
            Descent::KeepHolding(why) => {
                return Ok(Arrival::Astray(format!("It is not parked: {}. Tell the user.", why.words())));
            }
        }
        Ok(Arrival::UnderWay)
    }
}
