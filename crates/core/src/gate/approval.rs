//! The gate's part in approving single calls, and its choice between an approval and GO.

use super::{Admission, Gate, OperatorKey};
use crate::{ApprovalId, Approvals, Demand, Denial, MotionKind, Request, RequestId, Time};

impl Gate {
    pub fn approvals(&self) -> &Approvals {
        &self.approvals
    }

    /// Opens a request for a call that GO does not allow. That alone allows nothing.
    pub fn request_approval(&mut self, now: Time, request: &Request, demand: &Demand) -> Result<ApprovalId, Denial> {
        if let Some(stop) = &self.stop {
            return Err(Denial::Stopped { reason: stop.reason.clone() });
        }
        let scope = self.go.as_ref().map(|go| go.scope.for_approval_of(demand));
        self.approvals.add(now, &request.caller, scope.unwrap_or_default())
    }

    /// Lets the call of a request that waits run once, if it is sent again in time.
    pub fn approve(&mut self, _: &OperatorKey, now: Time, request: &Request, id: ApprovalId) -> Result<(), Denial> {
        Self::check_age(request)?;
        self.approvals.meant(now, Some(id)).map(|id| self.approvals.approve(now, id))
    }

    /// Ends one request or all of them, approved or not, and gives their ids.
    pub fn deny(&mut self, _: &OperatorKey, named: Option<ApprovalId>) -> Vec<ApprovalId> {
        self.approvals.deny(named)
    }

    /// Ends a request whose call would no longer do what was shown.
    pub fn withdraw(&mut self, now: Time, id: ApprovalId) {
        self.approvals.end(now, |request| request.id == id);
    }

    /// What this demand would be admitted under: its behaviour's admission, an approval, or GO.
    pub fn admission_for(&self, request: &Request, demand: &Demand) -> Result<Admission, Denial> {
        let is_step = request.id.is_step();
        let approved = demand.repeats.and_then(|id| self.approvals.get(id)).filter(|it| {
            it.is_approved
                && it.caller == request.caller
                && !matches!(demand.kind, MotionKind::Stream { .. } | MotionKind::JointStream)
        });
        let admission = match (self.approved_call(request.id).filter(|_| is_step), approved, &self.go) {
            (Some(admission), ..) => admission.clone(),
            (None, Some(it), _) if !is_step => Admission { scope: it.scope.clone(), approval: Some(it.id) },
            (None, _, Some(go)) => Admission { scope: go.scope.clone(), approval: None },
            (None, _, None) => return Err(Denial::NoGo),
        };
        // A step answers to its behaviour's switches, and not to its own.
        if is_step { admission.scope.check_speed(demand) } else { admission.scope.check(demand) }.map(|()| admission)
    }

    pub(super) fn approved_call(&self, id: RequestId) -> Option<&Admission> {
        self.approved_calls.iter().find(|(call, _)| *call == id.call).map(|(_, admission)| admission)
    }
}
