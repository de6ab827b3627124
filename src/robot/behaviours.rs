//! The core's side of a behaviour: it is admitted here, and run by whoever takes its job.

use super::{Robot, Ticket};
use crate::control::{Bell, Job};
use crate::model::{Applied, Behaviour, Call, Done, Outcome, Refusal, Report, Time};

impl Robot {
    /// Runs a behaviour that holds no device, and so can move nothing: a dry run. It needs no GO.
    pub fn consult(&self, call: &Call, behaviour: Behaviour) -> Ticket<Outcome> {
        let (job, ticket) = Job::new(call.step(), behaviour);
        match self.with_gate(|gate| gate.check_enabled(&job.work.tools())) {
            Ok(()) => self.hub.behaviours.deliver(job),
            Err(refusal) => self.finish_behaviour(job, Err(refusal)),
        }
        ticket
    }

    pub(super) fn submit_behaviour(&self, now: Time, mut job: Job<Behaviour>) {
        let admitted = self.hub.with_gate(now, |gate| {
            gate.check_enabled(&job.work.tools())?;
            gate.admit(now, &job.call, &job.work.clone().into())
        });
        job.applied = admitted.is_ok().then_some(Applied::Behaviour);
        match admitted {
            Ok(()) => self.hub.behaviours.deliver(job),
            Err(refusal) => self.finish_behaviour(job, Err(refusal)),
        }
    }

    /// Rings when there is a job to take, or a reason for one to end.
    pub fn behaviour_bell(&self) -> &Bell {
        &self.hub.behaviours.bell
    }

    pub fn take_behaviours(&self) -> Vec<Job<Behaviour>> {
        self.hub.behaviours.take_jobs()
    }

    pub fn permits(&self, call: &Call) -> Result<(), Refusal> {
        self.hub.permits(self.clock().now(), call)
    }

    /// Whether a step of this call still has a device.
    pub fn is_stepping(&self, call: &Call) -> bool {
        self.with_gate(|gate| gate.is_stepping(call))
    }

    pub fn finish_behaviour(&self, job: Job<Behaviour>, result: Result<Report, Refusal>) {
        self.hub.finish(self.clock().now(), job, result.map(|report| Done::Behaviour(Box::new(report))));
    }
}
