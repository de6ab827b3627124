//! The way of a motion to its device: switches, limits, the gate, then the device's loop.

use futures::FutureExt;
use futures::future::BoxFuture;

use super::path_preview::drive_path;
use super::{Planning, Receiver, Robot, shutting_down};
use crate::control::Job;
use crate::model::{
    Applied, ArmMotion, BaseMotion, Behaviour, Call, Code, Command, Device, Done, Motion, Outcome, Refusal, Terms, Time,
};
use crate::rules::{BaseOrder, check_arm_arguments, clamp_base};
use crate::safety::{Admission, Demand, Gate, JointSpeed, MotionKind, Switch};

impl Robot {
    /// Submits a motion, and returns at once. A refusal arrives on the receiver like any other ending.
    pub fn submit(&self, call: Call, motion: Motion) -> Receiver<Outcome> {
        let now = self.clock().now();
        if let Err(refusal) = self.check_age(&call, &call.caller.client) {
            return Job::refused(refusal);
        }
        let call = self.navigator.nav2.as_ref().and_then(|nav2| nav2.adopt(now, &call, &motion)).unwrap_or(call);
        self.announce(&call, Command::Motion(motion.clone()));
        let (mut job, receiver) = Job::new(call, ());
        let is_stream = matches!(motion.kind(), MotionKind::Stream { .. }) || motion.follows_targets();
        job.approvable = (job.call.is_logged() && !is_stream).then(|| (motion.clone(), self.demand(&motion)));
        self.draw_drive(&job.call, &motion);
        job.car_start = motion.is_a_drive().then(|| self.shared.car_pose());
        match &motion {
            Motion::Arm(arm) => self.submit_arm(now, job, arm),
            Motion::Base(base) => self.submit_base(now, job, *base),
            Motion::Behaviour(behaviour) => self.submit_behaviour(now, job.map(|()| behaviour.clone())),
        }
        receiver
    }

    /// As [`Self::submit`], for a caller that wants an outcome even if the server ends first.
    pub fn perform(&self, call: Call, motion: Motion) -> BoxFuture<'static, Outcome> {
        self.submit(call, motion).map(|outcome| outcome.unwrap_or_else(|_| shutting_down().into())).boxed()
    }

    /// What would be applied of a motion now. It checks and plans on the caller's thread, needs no GO, and moves nothing.
    /// A behaviour looks before it plans, which takes time: submit it with a [`Call::dry_run`].
    pub fn dry_run(&self, call: &Call, motion: &Motion) -> Result<Applied, Refusal> {
        let now = self.clock().now();
        match motion {
            Motion::Arm(arm) => Ok(self.check_arm(call, arm)?.plan(now, call, arm)?.applied()),
            Motion::Base(base) => {
                let order = self.check_base(call, *base)?;
                self.draw_drive(call, motion);
                if let BaseOrder::Drive { speed, steering, .. } = order {
                    let car = self.shared.base.state.lock().clone();
                    self.shared.check_travel(now, call, car.pose, speed, steering.unwrap_or(car.steering))?;
                }
                Ok(order.into())
            }
            Motion::Behaviour(_) => self.check_switches(call, motion).map(|()| Applied::Behaviour),
        }
    }

    /// Ends the motion of this call, whether it is running or has yet to arrive.
    pub fn cancel(&self, call: &Call) {
        if !call.is_cancelled() {
            call.cancel();
            self.shared.notify_loops();
            self.announce(call, Command::Cancel);
        }
    }

    /// Records a request that never became a command, under the name that it came with.
    pub fn reject(&self, call: &Call, name: &str, refusal: Refusal) -> Refusal {
        self.announce(call, Command::Unusable { name: name.to_owned() });
        self.shared.report(call, None, Err(&refusal));
        refusal
    }

    /// Rejects a stale call. The gate would too, but this way it is logged as unusable, which a replay does not play.
    pub(super) fn check_age(&self, call: &Call, name: &str) -> Result<(), Refusal> {
        Gate::check_age(&call.request()).map_err(|denial| self.reject(call, name, denial.into()))
    }

    /// Whether GO or an approval covers this motion now. Its path may yet leave GO's zone.
    pub fn has_leave_for(&self, call: &Call, motion: &Motion) -> bool {
        let now = self.clock().now();
        let repeats = self.shared.repeated_by(now, call, motion).map(|asked| asked.id);
        let demand = Demand { repeats, ..self.demand(motion) };
        self.with_gate(|gate| gate.admission_for(&call.request(), &demand).is_ok())
    }

    /// Whether the switches, the latch and GO would let a motion that cannot be approved begin now.
    pub fn check_leave(&self, call: &Call, motion: &Motion) -> Result<(), Refusal> {
        self.check_switches(call, motion)?;
        self.check_call(call)?;
        Ok(self.with_gate(|gate| gate.admission_for(&call.request(), &self.demand(motion))).map(drop)?)
    }

    fn demand(&self, motion: &Motion) -> Demand {
        let (switches, speed) = ((self.switch_names.governing)(motion), motion.named_speed().map(JointSpeed::new));
        let rides = self.shared.mounted_arm.is_some() && motion.devices().contains(&Device::Arm);
        Demand {
            switches,
            speed,
            rides_on: rides.then_some(Device::Base),
            ..Demand::new(motion.kind(), motion.devices())
        }
    }

    fn admit(&self, now: Time, call: &Call, motion: &Motion) -> Result<(), Refusal> {
        let asked = self.shared.repeated_by(now, call, motion).filter(|_| !call.is_step());
        let demand = Demand { repeats: asked.as_ref().map(|asked| asked.id), ..self.demand(motion) };
        let Admission { scope, approval } =
            self.shared.with_gate(now, |gate| gate.admit(now, &call.request(), &demand))?;
        if !call.is_step() {
            approval.inspect(|&id| self.shared.requests.calls.lock().remove(id));
            let shown = approval.and(asked).and_then(|asked| asked.preview?.path.clone());
            call.bind(Terms { scope, is_exact: approval.is_some(), shown });
        }
        Ok(())
    }

    fn draw_drive(&self, call: &Call, motion: &Motion) {
        if let Some(limits) = self.limits.base.as_ref().filter(|_| motion.is_a_drive() && !call.is_step()) {
            let car = self.shared.base.state.lock().clone();
            call.set_path(drive_path(limits, &car, motion));
        }
    }

    fn submit_arm(&self, now: Time, job: Job<()>, motion: &ArmMotion) {
        let admit = |planning: &Planning| {
            let admitted = self.admit(now, &job.call, &motion.clone().into());
            admitted.inspect_err(|refusal| {
                if refusal.code == Code::NoGo {
                    planning.draw_unplanned(&job.call, motion)
                }
            })
        };
        match self.check_arm(&job.call, motion).and_then(|planning| admit(planning).map(|()| planning)) {
            Ok(planning) => planning.enqueue(now, job.map(|()| motion.clone())),
            Err(refusal) => self.shared.finish(now, job, Err(refusal)),
        }
    }

    fn submit_base(&self, now: Time, mut job: Job<()>, motion: BaseMotion) {
        let order = match self.check_base(&job.call, motion) {
            Ok(BaseOrder::Rest) => return self.rest_stream(now, job, Ok(())),
            // A stream that asks for the impossible must not coast on its last good message.
            Err(refusal) if matches!(motion, BaseMotion::Stream { .. }) => {
                return self.rest_stream(now, job, Err(refusal));
            }
            checked => checked,
        };
        match order.and_then(|order| self.admit(now, &job.call, &motion.into()).map(|()| order)) {
            Ok(order) => {
                job.applied = Some(order.into());
                self.shared.latch_checks.ask();
                self.shared.base.deliver(job.map(|()| order));
                self.shared.supervisor.notify();
            }
            Err(refusal) => self.shared.finish(now, job, Err(refusal)),
        }
    }

    fn submit_behaviour(&self, now: Time, mut job: Job<Behaviour>) {
        let motion = job.work.clone().into();
        let mut verdict = self.check_switches(&job.call, &motion);
        // A dry run holds no device, so the gate denies any step of it.
        if !job.call.is_dry_run() {
            verdict = verdict.and_then(|()| self.admit(now, &job.call, &motion));
            job.call.follows_map = matches!(job.work, Behaviour::NavigateTo { .. });
        }
        job.applied = verdict.is_ok().then_some(Applied::Behaviour);
        match verdict {
            Ok(()) => self.shared.behaviours.deliver(job),
            Err(refusal) => self.shared.finish(now, job, Err(refusal)),
        }
    }

    fn rest_stream(&self, now: Time, mut job: Job<()>, verdict: Result<(), Refusal>) {
        job.applied = verdict.is_ok().then_some(BaseOrder::Rest.into());
        if self.shared.with_gate(now, |gate| gate.admit_rest(now, &job.call.request(), verdict.is_ok())) {
            job.refusal = verdict.err();
            self.shared.base.deliver(job.map(|()| BaseOrder::Rest));
        } else {
            let state = self.shared.base.state.lock().clone();
            self.shared.finish(now, job, verdict.map(|()| Done::Base(Box::new(state))));
        }
    }

    /// Checks a motion's switches. Only its behaviour's governs a step, so navigating can be on while driving is off.
    fn check_switches(&self, call: &Call, motion: &Motion) -> Result<(), Refusal> {
        if call.is_step() { Ok(()) } else { self.check_switches_of(motion) }
    }

    pub fn check_switches_of(&self, motion: &Motion) -> Result<(), Refusal> {
        let governing = (self.switch_names.governing)(motion);
        Ok(self.with_switches(|switches| switches.check(&governing))?)
    }

    fn check_arm(&self, call: &Call, motion: &ArmMotion) -> Result<&Planning, Refusal> {
        let planning =
            self.planning.as_ref().ok_or_else(|| Refusal::new(Code::UnknownTool, "This robot has no arm."))?;
        let (limits, whole) = (planning.planner.limits(), motion.clone().into());
        self.check_switches(call, &whole)?;
        let checked = match (self.switch_names.governing)(&whole).first() {
            Some(Switch(name)) if !limits.can_make(motion) => {
                Err(Refusal::new(Code::UnknownTool, format!("This arm cannot serve {name}. Use move_joints.")))
            }
            _ => check_arm_arguments(limits, motion),
        };
        checked.inspect_err(|refusal| planning.draw_refused(call, motion, refusal)).map(|()| planning.as_ref())
    }

    fn check_base(&self, call: &Call, motion: BaseMotion) -> Result<BaseOrder, Refusal> {
        let limits =
            self.limits.base.as_ref().ok_or_else(|| Refusal::new(Code::UnknownTool, "This robot has no wheels."))?;
        self.check_switches(call, &motion.into())?;
        clamp_base(limits, motion)
    }
}
