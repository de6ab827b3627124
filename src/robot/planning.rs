//! Plans the arm's admitted motions, away from its bus and from the adapters.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;

use super::path_preview::refused_way;
use super::{PathPreview, StopSupervisor};
use crate::arm::{Configuration, Plan, Planner, PlanningScene};
use crate::control::{ArmOrder, Job, Notify, SharedScene, SharedState, out_of_touch};
use crate::model::{ArmMotion, ArmState, Call, CallPath, Code, Mover, Refusal, Time, off_the_approved_path};
use crate::rules::{plan_moving_arm, servo_alarm};
use crate::safety::PERIOD;

/// How long a job waits for the arm to come to rest, or for a preview's look. It is enough for an arm that was just halted.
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

    /// The state of an arm that is fit to move.
    fn sound_arm(&self) -> Result<ArmState, Refusal> {
        let state = self.shared.arm.state.lock().clone();
        let state = state.ok_or_else(|| out_of_touch(&self.shared.arm_silence.lock()))?;
        if let Some(fault) = &state.fault {
            return Err(out_of_touch(fault));
        }
        if let Some(alarm) = servo_alarm(self.planner.limits(), &state) {
            let message = format!("Nothing moved, because {alarm}. Tell the user, who must see to that first.");
            return Err(Refusal::new(Code::Device, message));
        }
        Ok(state)
    }

    pub fn plan(&self, now: Time, call: &Call, motion: &ArmMotion) -> Result<Plan, Refusal> {
        let state = self.sound_arm()?;
        let moving = self.replaces(now, call).then_some(state.velocities);
        let start = Configuration::from(&state);
        let time = call.deadline.map(|deadline| deadline - now);
        let (planner, scene, terms) = (self.planner_for(call), self.scene_for(call), call.terms());
        let plan = plan_moving_arm(&planner, &scene, &start, moving, motion, time).map_err(|refusal| {
            // Only its path shows how fast a trajectory is.
            let may_be_too_fast = matches!(motion, ArmMotion::Trajectory(_)) && terms.scope.max_speed.is_some();
            let is_else_sound = || plan_moving_arm(&self.planner, &scene, &start, moving, motion, time).is_ok();
            let is_too_fast = may_be_too_fast && refusal.code == Code::OutOfRange && is_else_sound();
            if is_too_fast { Refusal { code: Code::NoGo, ..refusal } } else { refusal }
        });
        let plan = plan.and_then(|plan| match call.may_take(|| planner.tip_path(&plan)) {
            true => Ok(plan),
            false => Err(off_the_approved_path()),
        });
        self.draw(call, &start, motion, plan.as_ref());
        plan
    }

    /// The planner at the speeds that this call is allowed. It gives up a long search when the call must end.
    pub fn planner_for(&self, call: &Call) -> Planner {
        let (shared, scope, call) = (self.shared.clone(), call.terms().scope, call.clone());
        self.planner.cancelled_by(move || shared.has_ended(&call)).slowed_for(&scope)
    }

    /// The scene as it is now, with the zone that binds this call.
    pub fn scene_for(&self, call: &Call) -> Arc<PlanningScene> {
        self.scene.current().within(self.planner.limits().zone_of(&call.terms().scope))
    }

    /// Makes the path preview of a motion that was refused before it could be planned.
    pub fn draw_refused(&self, call: &Call, motion: &ArmMotion, refusal: &Refusal) {
        self.start().inspect(|start| self.draw(call, start, motion, Err(refusal)));
    }

    /// Gives a call the direct way to its target as its path.
    pub fn draw_unplanned(&self, call: &Call, motion: &ArmMotion) {
        let way = self.start().and_then(|start| refused_way(&self.planner, &start, motion));
        call.set_path(way.and_then(|points| CallPath::new(Mover::Arm, &points)));
    }

    fn start(&self) -> Option<Configuration> {
        self.shared.arm.state.lock().as_ref().map(Configuration::from)
    }

    fn draw(&self, call: &Call, start: &Configuration, motion: &ArmMotion, plan: Result<&Plan, &Refusal>) {
        if let Some(path_preview) = PathPreview::new(&self.planner, start, motion, plan) {
            call.set_path(CallPath::new(Mover::Arm, &path_preview.points));
            *self.path_preview.lock() = Some(Arc::new(path_preview));
        }
    }

    pub fn step(&self, now: Time) -> Time {
        let Some((since, mut job)) = self.waiting.lock().pop_front() else { return now + Duration::from_secs(60) };
        self.supervisor.notice_outside_stop(now);
        let permitted = self.shared.check(now, &job.call);
        let settling =
            self.shared.arm.state.lock().as_ref().is_some_and(|state| !state.is_at_rest() && state.fault.is_none());
        // A stream begins from wherever the arm is.
        let must_wait =
            (settling && job.work != ArmMotion::JointStream) || self.shared.requests.is_looking.load(SeqCst);
        if permitted.is_ok() && must_wait && !self.replaces(now, &job.call) && now - since < TIMEOUT {
            self.waiting.lock().push_front((since, job));
            return now + PERIOD;
        }
        if job.work == ArmMotion::JointStream {
            match permitted.and_then(|()| self.sound_arm()) {
                Ok(_) => self.shared.arm.deliver(job.map(|_| ArmOrder::Stream)),
                Err(refusal) => self.shared.finish(now, job, Err(refusal)),
            }
            return now;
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
                self.shared.arm.deliver(job.map(|_| ArmOrder::Plan(plan.into())));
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
