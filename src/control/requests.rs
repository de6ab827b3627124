//! What each request for approval stands for: its call, and the plan that a person is shown. The gate decides on it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::Notify;
use crate::model::{ApprovalId, Attachment, Call, CallPath, Motion, Refusal};
use crate::rules::Premises;
use crate::safety::{ApprovalRequest, Approvals};

/// How many requests are remembered after a person's answer, to tell their caller of it.
const MAX_ENDED: usize = 32;

/// A request's call.
#[derive(Clone)]
pub struct AskedCall {
    pub id: ApprovalId,
    /// The call that was refused first.
    pub call: Call,
    pub motion: Motion,
    /// When that was, in RFC 3339.
    pub ts: String,
    /// The time that the call has for moving.
    pub time: Option<Duration>,
    /// `None` until it has been planned.
    pub preview: Option<Arc<Preview>>,
    /// Whether a person approved it or denied it.
    pub answer: Option<bool>,
}

/// What a call would do. Once it could be approved, it never changes.
pub struct Preview {
    pub premises: Premises,
    /// The plan in words, or why there is none.
    pub plan: Result<String, Refusal>,
    pub path: Option<Arc<CallPath>>,
    /// The plan as a picture, which is drawn when it is first wanted.
    pub picture: OnceLock<Option<Attachment>>,
}

#[derive(Default)]
pub struct Requests {
    /// Wakes the loop that plans them.
    pub notify: Notify,
    /// Whether a preview is looking at the table, which may change the scene under a plan.
    pub is_looking: AtomicBool,
    /// The gate bounds those that are open. Its lock may be taken inside this one, and never around it.
    pub calls: Mutex<AskedCalls>,
}

#[derive(Default)]
pub struct AskedCalls(Vec<AskedCall>);

impl AskedCalls {
    pub fn get_mut(&mut self, id: ApprovalId) -> Option<&mut AskedCall> {
        self.0.iter_mut().find(|asked| asked.id == id)
    }

    /// The latest request, open or not, for this very call.
    pub fn same_as(&mut self, call: &Call, motion: &Motion) -> Option<&mut AskedCall> {
        self.0.iter_mut().rfind(|asked| asked.call.caller == call.caller && asked.motion == *motion)
    }

    /// The open ones, the oldest first, each as the gate has it.
    pub fn open(&self, approvals: &Approvals) -> Vec<(ApprovalRequest, AskedCall)> {
        self.0.iter().filter_map(|asked| Some((approvals.get(asked.id)?.clone(), asked.clone()))).collect()
    }

    pub fn add(&mut self, asked: AskedCall) {
        self.0.push(asked);
    }

    pub fn remove(&mut self, id: ApprovalId) {
        self.0.retain(|asked| asked.id != id);
    }

    /// Forgets those that have ended, except the latest that a person answered.
    pub fn tidy(&mut self, approvals: &Approvals) {
        let has_ended = |asked: &AskedCall| approvals.get(asked.id).is_none();
        self.0.retain(|asked| !has_ended(asked) || asked.answer.is_some());
        let excess = self.0.iter().filter(|asked| has_ended(asked)).count().saturating_sub(MAX_ENDED);
        self.0.extract_if(.., |asked| has_ended(asked)).take(excess).for_each(drop);
    }
}
