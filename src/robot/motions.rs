//! The way of a motion into the core: switches, limits, the gate, then its device's loop.

use futures::FutureExt;
use futures::future::BoxFuture;

use super::{Robot, Ticket, shutting_down};
use crate::arm::Plan;
use crate::control::Job;
use crate::model::{
    Applied, ArmMotion, BaseMotion, Call, Code, Command, Done, Motion, Outcome, Refusal, Time, ToolName,
};
use crate::safety::{BaseOrder, check_arm_arguments, clamp_base};

/// What a motion would do.
pub struct Rehearsal {
    pub applied: Applied,
    pub plan: Option<Plan>,
}

impl Robot {
    /// Returns at once. A refusal arrives on the ticket like any other ending.
    pub fn submit(&self, call: Call, motion: Motion) -> Ticket<Outcome> {
        let adopted = self.navigator.nav2.as_ref().and_then(|nav2| nav2.adopt(self.clock().now(), &call, &motion));
        let call = adopted.unwrap_or(call);
        self.announce(&call, Command::Motion(motion.clone()));
        let now = self.clock().now();
        let (job, ticket) = Job::new(call, ());
        match &motion {
            Motion::Arm(arm) => self.submit_arm(now, job, arm),
            Motion::Base(base) => self.submit_base(now, job, *base),
            Motion::Behaviour(behaviour) => self.submit_behaviour(now, job.map(|()| behaviour.clone())),
        }
        ticket
    }

    /// As [`Self::submit`], for a caller that wants an outcome even if the server ends first.
    pub fn perform(&self, call: Call, motion: Motion) -> BoxFuture<'static, Outcome> {
        self.submit(call, motion).map(|outcome| outcome.unwrap_or_else(|_| shutting_down().into())).boxed()
    }

    /// Checks and plans on the caller's thread. It needs no GO, and moves nothing.
    pub fn rehearse(&self, call: &Call, motion: &Motion) -> Result<Rehearsal, Refusal> {
        let now = self.clock().now();
        match motion {
            Motion::Arm(arm) => {
                let plan = self.check_arm(call, arm)?.plan(now, call, arm)?;
                Ok(Rehearsal { applied: plan.applied(), plan: Some(plan) })
            }
            Motion::Base(base) => {
                let order = self.check_base(call, *base)?;
                if let BaseOrder::Drive { speed, steering, .. } = order {
                    let car = self.hub.base.state.lock().clone();
                    self.with_gate(|gate| {
                        gate.check_way(now, call, car.pose, speed, steering.unwrap_or(car.steering))
                    })?;
                }
                Ok(Rehearsal { applied: order.into(), plan: None })
            }
            // It looks before it plans, which takes time: see `consult`.
            Motion::Behaviour(behaviour) => self
                .check_switches(call, &behaviour.tools())
                .map(|()| Rehearsal { applied: Applied::Behaviour, plan: None }),
        }
    }

    /// Ends the motion of this call, whether it is running or has yet to arrive.
    pub fn cancel(&self, call: &Call) {
        if !call.is_cancelled() {
            call.cancel();
            self.hub.ring_loops();
            self.announce(call, Command::Cancel);
        }
    }

    /// Records a request that its door could not turn into a motion.
    pub fn turn_away(&self, call: &Call, name: &str, refusal: Refusal) -> Outcome {
        self.announce(call, Command::Unusable { name: name.to_owned() });
        self.hub.report(call, None, Err(&refusal));
        refusal.into()
    }

    fn submit_arm(&self, now: Time, job: Job<()>, motion: &ArmMotion) {
        let admitted = self.check_arm(&job.call, motion).and_then(|planning| {
            self.hub.with_gate(now, |gate| gate.admit(now, &job.call, &motion.clone().into())).map(|()| planning)
        });
        match admitted {
            Ok(planning) => planning.enqueue(now, job.map(|()| motion.clone())),
            Err(refusal) => self.hub.finish(now, job, Err(refusal)),
        }
    }

    fn submit_base(&self, now: Time, mut job: Job<()>, motion: BaseMotion) {
        let order = match self.check_base(&job.call, motion) {
            Ok(BaseOrder::Rest) => return self.rest_stream(now, job, motion, Ok(())),
            // A stream that asks for the impossible must not coast on its last good message.
            Err(refusal) if matches!(motion, BaseMotion::Stream { .. }) => {
                return self.rest_stream(now, job, motion, Err(refusal));
            }
            checked => checked,
        };
        match order.and_then(|order| {
            self.hub.with_gate(now, |gate| gate.admit(now, &job.call, &motion.into())).map(|()| order)
        }) {
            Ok(order) => {
                job.applied = Some(order.into());
                self.hub.latch_looks.ask();
                self.hub.base.deliver(job.map(|()| order));
                self.hub.keeper.ring();
            }
            Err(refusal) => self.hub.finish(now, job, Err(refusal)),
        }
    }

    fn rest_stream(&self, now: Time, mut job: Job<()>, motion: BaseMotion, verdict: Result<(), Refusal>) {
        job.applied = verdict.is_ok().then_some(BaseOrder::Rest.into());
        if self.hub.with_gate(now, |gate| gate.admit_rest(now, &job.call, &motion.into(), verdict.is_ok())) {
            job.refusal = verdict.err();
            self.hub.base.deliver(job.map(|()| BaseOrder::Rest));
        } else {
            let state = self.hub.base.state.lock().clone();
            self.hub.finish(now, job, verdict.map(|()| Done::Base(Box::new(state))));
        }
    }

    /// A step answers to its behaviour's switch alone, so `navigate_to` can be on while `drive` is off.
    fn check_switches(&self, call: &Call, tools: &[ToolName]) -> Result<(), Refusal> {
        if call.is_step() { Ok(()) } else { self.with_gate(|gate| gate.check_enabled(tools)) }
    }

    fn check_arm(&self, call: &Call, motion: &ArmMotion) -> Result<&super::Planning, Refusal> {
        let planning =
            self.planning.as_ref().ok_or_else(|| Refusal::new(Code::UnknownTool, "This robot has no arm."))?;
        self.check_switches(call, motion.tools())?;
        check_arm_arguments(planning.planner.limits(), motion)
            .inspect_err(|refusal| planning.draw_refused(motion, refusal))?;
        Ok(planning)
    }

    fn check_base(&self, call: &Call, motion: BaseMotion) -> Result<BaseOrder, Refusal> {
        let limits =
            self.limits.base.as_ref().ok_or_else(|| Refusal::new(Code::UnknownTool, "This robot has no wheels."))?;
        self.check_switches(call, motion.tools())?;
        clamp_base(limits, motion)
    }
}
