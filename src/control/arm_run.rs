//! Carries out a plan, one period at a time.

use crate::arm::{PathKeeper, Plan, PlanningScene, Step, Trajectory};
use crate::drivers::{ArmDevice, DeviceError};
use crate::model::{AfterStop, ArmLimits, ArmState, Time, Waypoint};
use crate::rules::{Arrival, Descent, GripWatch, JointWatch, Lowering, Pacing, within_tolerances};
use crate::safety::{PERIOD, Permit};

pub struct ArmRun {
    plan: Plan,
    step: usize,
    progress: StepProgress,
}

#[derive(Default)]
struct StepProgress {
    /// The time into the step, on a trajectory's own clock, which pauses while its path waits.
    seconds: f64,
    last_write: Option<Time>,
    joints: JointWatch,
    path_keeper: Option<PathKeeper>,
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
        let done: f64 = self.plan.steps()[..self.step].iter().map(Step::seconds).sum();
        let present = self.plan.steps().get(self.step).map_or(0.0, |step| self.progress.seconds.min(step.seconds()));
        (done + present) / self.plan.seconds().max(f64::EPSILON)
    }

    /// Where the last write asked the joints to be.
    pub fn wanted(&self) -> Option<Waypoint> {
        let Step::Move(path) = self.plan.steps().get(self.step)? else { return None };
        Some(path.waypoint(self.progress.seconds))
    }

    /// Judges fresh feedback, and makes at most one write.
    pub fn advance(
        &mut self,
        permit: Permit,
        device: &mut dyn ArmDevice,
        limits: &ArmLimits,
        state: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        let now = permit.at();
        let Some((step, scene)) = self.plan.step(self.step) else { return Ok(Arrival::Arrived) };
        let progress = &mut self.progress;
        // After a hiccup the path goes on from where it was, rather than jump to catch up.
        let tick = progress.last_write.map_or(0.0, |last| (now - last).min(2 * PERIOD).as_secs_f64());
        let verdict = match step {
            Step::Move(path) => {
                let (wanted, overdue, verdict) = progress.judge_move(now, limits, scene, path, state);
                match self.step + 1 == self.plan.steps().len() {
                    true => within_tolerances(limits, self.plan.tolerances(), verdict, (&wanted, state), overdue),
                    false => verdict,
                }
            }
            Step::Open(opening) => progress.judge_grip(now, device, *opening, state),
            Step::Close => progress.judge_grip(now, device, 0.0, state),
            Step::Release if progress.released => Arrival::Arrived,
            Step::Release => Arrival::UnderWay,
        };
        let arrival = match (verdict, step) {
            (Arrival::Arrived, _) => {
                (self.step, self.progress) = (self.step + 1, StepProgress::default());
                return self.advance(permit, device, limits, state);
            }
            (Arrival::UnderWay, Step::Move(path)) => progress.follow(permit, device, scene, (path, tick), state)?,
            (Arrival::UnderWay, Step::Open(opening)) => progress.grip(permit, device, *opening, tick)?,
            (Arrival::UnderWay, Step::Close) => progress.grip(permit, device, 0.0, tick)?,
            (Arrival::UnderWay, Step::Release) => progress.lower(now, device, limits, scene, state)?,
            (ended, _) => ended,
        };
        progress.last_write = Some(now);
        Ok(arrival)
    }
}

impl StepProgress {
    /// Gives where the joints were last asked to be, for how long the path has been over, and the verdict.
    fn judge_move(
        &mut self,
        now: Time,
        limits: &ArmLimits,
        scene: &PlanningScene,
        path: &Trajectory,
        state: &ArmState,
    ) -> (Waypoint, Option<f64>, Arrival) {
        let overdue =
            Some(self.seconds - path.seconds()).filter(|&overdue| overdue >= 0.0 && self.last_write.is_some());
        let wanted = path.waypoint(self.seconds);
        let path_keeper = self.path_keeper.get_or_insert_with(|| PathKeeper::new(scene, &state.joints, state.opening));
        let verdict = match path_keeper.trespass(scene, &state.joints, state.opening) {
            Some(trespass) => Arrival::Blocked(trespass),
            None => self.joints.judge(now, limits, &wanted.positions, state, overdue.is_some()),
        };
        (wanted, overdue, verdict)
    }

    fn follow(
        &mut self,
        permit: Permit,
        device: &mut dyn ArmDevice,
        scene: &PlanningScene,
        (path, tick): (&Trajectory, f64),
        state: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        let tick = tick * device.tempo();
        let [wanted, next] = [0.0, tick].map(|ahead| path.at(self.seconds + ahead));
        let Some(share) = self.pacing.share(permit.at(), scene, state, [&wanted, &next]) else {
            return Ok(Arrival::Blocked("the joints cannot keep to their checked path".to_owned()));
        };
        device.follow(permit, path, self.seconds + tick * share)?;
        self.seconds += tick * share;
        Ok(Arrival::UnderWay)
    }

    fn judge_grip(&mut self, now: Time, device: &mut dyn ArmDevice, opening: f64, state: &ArmState) -> Arrival {
        let judged = self.last_write.is_some() && !device.is_gripping(now);
        if judged { self.grip.judge(now, opening, state.opening) } else { Arrival::UnderWay }
    }

    fn grip(
        &mut self,
        permit: Permit,
        device: &mut dyn ArmDevice,
        opening: f64,
        tick: f64,
    ) -> Result<Arrival, DeviceError> {
        device.grip(permit, opening)?;
        self.seconds += tick;
        Ok(Arrival::UnderWay)
    }

    fn lower(
        &mut self,
        now: Time,
        device: &mut dyn ArmDevice,
        limits: &ArmLimits,
        scene: &PlanningScene,
        state: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        match self.lowering.step(now, limits, scene, state) {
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
