//! Calls that wait for a person's approval. An approval lets one call run, once.
//!
//! A request keeps its id and its place in the list until it ends, and no caller can end another's. So a flood can
//! neither bury one, nor put another in its place.

use std::time::Duration;

use crate::{ApprovalId, Caller, Denial, Scope, Time};

/// How long a request waits for a person.
pub const WAITING_TIME: Duration = Duration::from_secs(600);
/// How long an approval waits for its call.
pub const APPROVAL_TIME: Duration = Duration::from_secs(60);
const MAX_PER_CALLER: usize = 32;
const MAX_IN_ALL: usize = 128;

/// A call that was refused for want of GO.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ApprovalRequest {
    pub id: ApprovalId,
    pub caller: Caller,
    /// What binds the call if it is approved.
    pub scope: Scope,
    pub is_approved: bool,
    pub ends: Time,
}

/// The open requests, the oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Approvals {
    open: Vec<ApprovalRequest>,
    last_id: ApprovalId,
    /// Until when a person may still have a request in mind that has ended undecided.
    in_mind_until: Time,
}

impl Approvals {
    /// Ids go on from `last_id`. With another one for each start, an answer to an earlier server approves nothing.
    pub fn numbered_after(last_id: ApprovalId) -> Self {
        Self { last_id, ..Self::default() }
    }

    pub fn open(&self) -> &[ApprovalRequest] {
        &self.open
    }

    pub fn get(&self, id: ApprovalId) -> Option<&ApprovalRequest> {
        self.open.iter().find(|request| request.id == id)
    }

    /// The request that a person means: the one that is named, or else the only one that waits.
    pub fn meant(&self, now: Time, named: Option<ApprovalId>) -> Result<ApprovalId, Denial> {
        let waiting = Vec::from_iter(self.open.iter().filter(|it| !it.is_approved).map(|it| it.id));
        match (named, &waiting[..]) {
            (Some(id), _) if waiting.contains(&id) => Ok(id),
            (None, &[only]) if now >= self.in_mind_until => Ok(only),
            (Some(_), _) | (None, []) => Err(Denial::NotWaiting(named)),
            (None, _) => Err(Denial::WhichRequest(waiting)),
        }
    }

    pub(crate) fn add(&mut self, now: Time, caller: &Caller, scope: Scope) -> Result<ApprovalId, Denial> {
        let own = self.open.iter().filter(|request| request.caller == *caller).count();
        if own >= MAX_PER_CALLER || self.open.len() >= MAX_IN_ALL {
            return Err(Denial::TooManyRequests);
        }
        self.last_id.0 += 1;
        let (id, ends) = (self.last_id, now + WAITING_TIME);
        self.open.push(ApprovalRequest { id, caller: caller.clone(), scope, is_approved: false, ends });
        Ok(id)
    }

    pub(crate) fn approve(&mut self, now: Time, id: ApprovalId) {
        for request in self.open.iter_mut().filter(|request| request.id == id) {
            (request.is_approved, request.ends) = (true, now + APPROVAL_TIME);
        }
    }

    /// Ends the requests that a person has refused, and gives their ids.
    pub(crate) fn deny(&mut self, named: Option<ApprovalId>) -> Vec<ApprovalId> {
        self.open.extract_if(.., |request| named.is_none_or(|id| id == request.id)).map(|it| it.id).collect()
    }

    /// Ends requests with no word from a person.
    pub(crate) fn end(&mut self, now: Time, has_ended: impl Fn(&ApprovalRequest) -> bool) {
        if self.open.extract_if(.., |request| has_ended(request)).filter(|it| !it.is_approved).count() > 0 {
            self.in_mind_until = now + APPROVAL_TIME;
        }
    }
}
