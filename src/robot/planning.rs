//! Plans the arm's admitted motions, away from its bus and from the adapters.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{PathPreview, StopSupervisor};
use crate::arm::{Configuration, Plan, Planner};
use crate::control::{Job, Notify, SharedScene, SharedState, out_of_touch};
use crate::model::{ArmMotion, Call, Code, Refusal, Time};
use crate::rules::{plan_moving_arm, servo_alarm};
use crate::safety::PERIOD;

/// How long a job waits for the arm to come to rest. It is enough for one that was just halted or let go.
const TIMEOUT: Duration = Duration::from_secs(2);

pub struct Planning {
    pub notify: Notify,
    pub planner: Arc<Planner>,
    pub scene: SharedScene,
    pub path_preview: Mutex<Option<Arc<PathPreview>>>,
    shared: Arc<SharedState>,
    supervisor: Arc<StopSupervisor>,
    /// The jobs to plan, each with when it came. The gate bounds them: each holds a claim.
    waiting: Mutex<VecDeque<(Time, Job<ArmMotion>)>>,
}

impl Planning {
    pub fn new(
        shared: Arc<SharedState>,
        supervisor: Arc<StopSupervisor>,
        planner: Arc<Planner>,
        scene: SharedScene,
    ) -> Self {
        let (notify, path_preview, waiting) = Default::default();
        Self { notify, planner, scene, path_preview, shared, supervisor, waiting }
    }

    pub fn enqueue(&self, now: Time, job: Job<ArmMotion>) {
        self.waiting.lock().push_back((now, job));
        self.notify.notify();
    }

    pub fn plan(&self, now: Time, call: &Call, motion: &ArmMotion) -> Result<Plan, Refusal> {
        let state = self.shared.arm.state.lock().clone();
        let state = state.ok_or_else(|| out_of_touch(&self.shared.arm_silence.lock()))?;
        if let Some(fault) = &state.fault {
            return Err(out_of_touch(fault));
        }
        if let Some(alarm) = servo_alarm(self.planner.limits(), &state) {
            let message = format!("Nothing moved, because {alarm}. Tell the user, who must see to that first.");
            return Err(Refusal::new(Code::Device, message));
        }
        let moving = self.replaces(now, call).then_some(state.velocities);
        let start = Configuration::from(&state);
        let time = call.deadline.map(|deadline| deadline - now);
        let (shared, call) = (self.shared.clone(), call.clone());
        let planner = self.planner.cancelled_by(move || shared.has_ended(&call));
        let plan = plan_moving_arm(&planner, &self.scene.current(), &start, moving, motion, time);
        self.draw(&start, motion, plan.as_ref());
        plan
    }

    /// Makes the path preview of a motion that was refused before it could be planned.
    pub fn draw_refused(&self, motion: &ArmMotion, refusal: &Refusal) {
        let start = self.shared.arm.state.lock().as_ref().map(Configuration::from);
        start.inspect(|start| self.draw(start, motion, Err(refusal)));
    }

    fn draw(&self, start: &Configuration, motion: &ArmMotion, plan: Result<&Plan, &Refusal>) {
        if let Some(path_preview) = PathPreview::new(&self.planner, start, motion, plan) {
            *self.path_preview.lock() = Some(Arc::new(path_preview));
        }
    }

    pub fn step(&self, now: Time) -> Time {
        let Some((since, mut job)) = self.waiting.lock().pop_front() else { return now + Duration::from_secs(60) };
        self.supervisor.notice_outside_stop(now);
        let permitted = self.shared.check(now, &job.call);
        let settling =
            self.shared.arm.state.lock().as_ref().is_some_and(|state| !state.is_at_rest() && state.fault.is_none());
        if permitted.is_ok() && settling && !self.replaces(now, &job.call) && now - since < TIMEOUT {
            self.waiting.lock().push_front((since, job));
            return now + PERIOD;
        }
        // A search that a stop has cut short must not pass for a blocked way.
        let ended = |refusal| self.shared.check(self.shared.clock.now(), &job.call).err().unwrap_or(refusal);
        match permitted.and_then(|()| self.plan(now, &job.call, &job.work).map_err(ended)) {
            // The arm went on while a long trajectory was checked. It halts, and the check is made again.
            Ok(plan) if self.replaces(now, &job.call) && !self.still_holds(&plan) => {
                self.shared.with_gate(now, |gate| gate.preempt_predecessors(job.call.request_id()));
                self.shared.arm.notify.notify();
                let now = self.shared.clock.now();
                self.waiting.lock().push_front((now, job));
                return now + 2 * PERIOD;
            }
            Ok(plan) => {
                job.applied = Some(plan.applied());
                self.shared.arm.deliver(job.map(|_| plan));
            }
            Err(refusal) => self.shared.finish(now, job, Err(refusal)),
        }
        now
    }

    fn replaces(&self, now: Time, call: &Call) -> bool {
        self.shared.with_gate(now, |gate| gate.has_predecessor(call.request_id()))
    }

    fn still_holds(&self, plan: &Plan) -> bool {
        self.shared.arm.state.lock().as_ref().is_some_and(|state| plan.starts_at(state, 0.0))
    }
}
