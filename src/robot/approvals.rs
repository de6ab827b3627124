//! The requests for approval as a person sees them, and the operator's answers.

use std::time::Duration;

use super::{Operator, Robot};
use crate::control::AskedCall;
use crate::model::{ApprovalId, Call, Code, Command, Refusal};
use crate::safety::{APPROVAL_TIME, ApprovalRequest, Denial};

impl Robot {
    /// The open requests, the oldest first.
    pub fn requests(&self) -> Vec<(ApprovalRequest, AskedCall)> {
        let calls = self.shared.requests.calls.lock();
        let approvals = self.with_gate(|gate| gate.approvals().clone());
        calls.open(&approvals)
    }

    /// The request that an approval with this id, or with none, would be for.
    pub fn request_meant(&self, named: Option<ApprovalId>) -> Result<AskedCall, Refusal> {
        let (now, mut calls) = (self.clock().now(), self.shared.requests.calls.lock());
        let id = self.with_gate(|gate| gate.approvals().meant(now, named))?;
        Ok(calls.get_mut(id).ok_or(Denial::NotWaiting(named))?.clone())
    }

    /// How long a request or its approval has left.
    pub fn time_left_of(&self, request: &ApprovalRequest) -> Duration {
        request.ends - self.clock().now()
    }
}

impl Operator {
    /// Lets the call of one request run once. With no id, that must be the only one that waits. It waits for the disk.
    pub fn approve(&self, call: &Call, named: Option<ApprovalId>) -> Result<String, Refusal> {
        let (robot, now) = (self.robot(), self.robot().clock().now());
        robot.check_age(call, "approve")?;
        robot.supervisor.notice_outside_stop(now);
        let meant = robot.request_meant(named);
        robot.announce(call, Command::Approve { request_id: meant.as_ref().ok().map(|asked| asked.id).or(named) });
        let result = meant.and_then(|asked| {
            let (id, plan) = (asked.id, self.plan_of(&asked)?);
            let mut calls = robot.shared.requests.calls.lock();
            robot.with_gate(|gate| gate.approve(&self.key, now, &call.request(), id))?;
            calls.get_mut(id).into_iter().for_each(|asked| asked.answer = Some(true));
            let seconds = APPROVAL_TIME.as_secs();
            Ok(format!(
                "approved request {}, which runs once if its caller repeats it within {seconds} s: {plan}",
                id.0
            ))
        });
        self.report(call, result)
    }

    /// Ends one request, or with no id all of them, and takes back their approvals.
    pub fn deny(&self, call: &Call, named: Option<ApprovalId>) -> Result<String, Refusal> {
        let robot = self.robot();
        robot.announce(call, Command::Deny { request_id: named });
        let mut calls = robot.shared.requests.calls.lock();
        let denied = robot.with_gate(|gate| gate.deny(&self.key, named));
        denied.iter().for_each(|&id| calls.get_mut(id).into_iter().for_each(|asked| asked.answer = Some(false)));
        drop(calls);
        let result = match denied[..] {
            [] => Err(Denial::NotWaiting(named).into()),
            [ApprovalId(id)] => Ok(format!("denied request {id}")),
            _ => Ok(format!("denied {} requests", denied.len())),
        };
        self.report(call, result)
    }

    /// What a person approves. With no plan to show there is nothing to approve.
    fn plan_of(&self, asked: &AskedCall) -> Result<String, Refusal> {
        let (robot, ApprovalId(id)) = (self.robot(), asked.id);
        let unplanned =
            || Refusal::new(Code::Busy, format!("Request {id} has no plan yet. Try again when the robot is at rest."));
        let preview = asked.preview.as_deref().ok_or_else(unplanned)?;
        if !robot.shared.still_holds(asked) {
            robot.with_gate(|gate| gate.withdraw(robot.clock().now(), asked.id));
            return Err(Denial::NotWaiting(Some(asked.id)).into());
        }
        preview.plan.clone().map_err(|why| Refusal::new(why.code, format!("Request {id} cannot be approved. {why}")))
    }
}
