//! What the loop that runs behaviours needs of the robot.

use super::Robot;
use crate::control::{Job, Notify};
use crate::model::{Behaviour, Call, Device, Done, Refusal, Report};

impl Robot {
    /// Notified when there is a job to take, or a reason for one to end.
    pub fn behaviour_notify(&self) -> &Notify {
        &self.shared.behaviours.notify
    }

    pub fn take_behaviours(&self) -> Vec<Job<Behaviour>> {
        self.shared.behaviours.take_jobs()
    }

    /// Whether a motion that was admitted may go on.
    pub fn check(&self, call: &Call) -> Result<(), Refusal> {
        self.shared.check(self.clock().now(), call)
    }

    /// Whether an arm that rides on the car lets it drive.
    pub fn check_stowed(&self) -> Result<(), Refusal> {
        self.shared.check_stowed(self.clock().now())
    }

    /// Whether a step of this call still has a device.
    pub fn is_stepping(&self, call: &Call) -> bool {
        self.with_gate(|gate| gate.is_stepping(call.id))
    }

    pub fn finish_behaviour(&self, mut job: Job<Behaviour>, result: Result<Report, Refusal>) {
        job.objects = job.work.devices().contains(&Device::Arm).then(|| self.object_places());
        self.shared.finish(self.clock().now(), job, result.map(|report| Done::Behaviour(Box::new(report))));
    }
}
