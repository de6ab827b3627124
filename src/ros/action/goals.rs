//! What an action server remembers of its goals. No I/O, and time is passed in.

use std::collections::VecDeque;
use std::time::Duration;

use super::GoalId;
use crate::model::Time;

const MAX_RUNNING: usize = 64;
/// Result requests that may wait on one goal.
const MAX_WAITING: usize = 16;
const MAX_RESULTS: usize = 1024;
/// How long a result is kept after its goal's end. rclpy keeps it as long.
const RESULT_LIFE: Duration = Duration::from_secs(900);
/// Ended goals in a status message, which is sent whole at every change.
const MAX_ENDED_LISTED: usize = 16;

/// A goal's statuses. The numbers here and in [`Ending`] are those of `action_msgs/GoalStatus`.
pub const UNKNOWN: i8 = 0;
const EXECUTING: i8 = 2;
const CANCELING: i8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(i8)]
pub enum Ending {
    Succeeded = 4,
    Canceled = 5,
    Aborted = 6,
}

/// The answer to a cancel request. The numbers are those of `action_msgs/CancelGoal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(i8)]
pub enum CancelCode {
    Accepted = 0,
    Rejected = 1,
    UnknownGoal = 2,
    AlreadyEnding = 3,
}

/// Why a goal could not be accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("a goal with this id is already known")]
    DuplicateId,
    #[error("{MAX_RUNNING} goals are already running")]
    TooMany,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Info {
    pub id: GoalId,
    /// When it was accepted, in nanoseconds of ROS time. Only clients compare it; nothing expires by it.
    pub stamp: i64,
}

struct Running<W> {
    info: Info,
    canceling: bool,
    waiting: Vec<W>,
}

struct Ended<R> {
    info: Info,
    ending: Ending,
    result: R,
    at: Time,
}

/// What to do with a request `W` for a result.
#[derive(Debug, PartialEq, Eq)]
pub enum Lookup<'a, R, W> {
    /// It is kept until [`Goals::finish`] hands it back.
    Deferred,
    Ready(W, Ending, &'a R),
    Unknown(W),
}

/// Goals with results `R`, and the requests `W` that wait for those.
pub struct Goals<R, W> {
    running: Vec<Running<W>>,
    /// The goals that have ended, oldest first.
    ended: VecDeque<Ended<R>>,
}

impl<R, W> Goals<R, W> {
    pub fn new() -> Self {
        Self { running: Vec::new(), ended: VecDeque::new() }
    }

    pub fn accept(&mut self, info: Info) -> Result<(), Rejection> {
        if self.knows(info.id) {
            return Err(Rejection::DuplicateId);
        }
        if self.running.len() == MAX_RUNNING {
            return Err(Rejection::TooMany);
        }
        self.running.push(Running { info, canceling: false, waiting: Vec::new() });
        Ok(())
    }

    pub fn is_running(&self, id: GoalId) -> bool {
        self.running.iter().any(|goal| goal.info.id == id)
    }

    fn knows(&self, id: GoalId) -> bool {
        self.is_running(id) || self.ended.iter().any(|goal| goal.info.id == id)
    }

    /// Marks as canceling the goal with the request's id and those accepted up to its stamp, and returns them.
    /// A zero id or stamp selects nothing, but the two together select every goal.
    pub fn cancel(&mut self, request: Info) -> (CancelCode, Vec<Info>) {
        let (by_id, by_stamp) = (request.id != GoalId::ZERO, request.stamp != 0);
        let selects = |goal: Info| {
            (by_id && goal.id == request.id) || (by_stamp && goal.stamp <= request.stamp) || !(by_id || by_stamp)
        };
        let mut selected = Vec::new();
        for goal in self.running.iter_mut().filter(|goal| !goal.canceling && selects(goal.info)) {
            goal.canceling = true;
            selected.push(goal.info);
        }
        let missed_its_one_goal = by_id && !by_stamp && selected.is_empty();
        let code = match missed_its_one_goal {
            false => CancelCode::Accepted,
            true if self.knows(request.id) => CancelCode::AlreadyEnding,
            true => CancelCode::UnknownGoal,
        };
        (code, selected)
    }

    /// Marks one goal as canceling, and says whether that is news.
    pub fn begin_cancel(&mut self, id: GoalId) -> bool {
        let goal = self.running.iter_mut().find(|goal| goal.info.id == id);
        goal.is_some_and(|goal| !std::mem::replace(&mut goal.canceling, true))
    }

    /// Ends a goal and returns the requests that waited for it, or `None` if it was not running.
    pub fn finish(&mut self, id: GoalId, ending: Ending, result: R, now: Time) -> Option<Vec<W>> {
        let index = self.running.iter().position(|goal| goal.info.id == id)?;
        let Running { info, waiting, .. } = self.running.remove(index);
        if self.ended.len() == MAX_RESULTS {
            self.ended.pop_front();
        }
        self.ended.push_back(Ended { info, ending, result, at: now });
        Some(waiting)
    }

    pub fn result(&mut self, id: GoalId, request: W) -> Lookup<'_, R, W> {
        if let Some(goal) = self.running.iter_mut().find(|goal| goal.info.id == id) {
            if goal.waiting.len() == MAX_WAITING {
                return Lookup::Unknown(request);
            }
            goal.waiting.push(request);
            return Lookup::Deferred;
        }
        match self.ended.iter().rfind(|goal| goal.info.id == id) {
            Some(goal) => Lookup::Ready(request, goal.ending, &goal.result),
            None => Lookup::Unknown(request),
        }
    }

    /// Forgets old results, and says whether that changed [`Self::statuses`].
    pub fn expire(&mut self, now: Time) -> bool {
        let old = self.ended.iter().take_while(|goal| now - goal.at >= RESULT_LIFE).count();
        self.ended.drain(..old);
        old > 0 && self.ended.len() < MAX_ENDED_LISTED
    }

    /// The goals that ended last, then every running one.
    pub fn statuses(&self) -> impl Iterator<Item = (Info, i8)> {
        let ended = self.ended.range(self.ended.len().saturating_sub(MAX_ENDED_LISTED)..);
        let running = self.running.iter().map(|goal| (goal.info, if goal.canceling { CANCELING } else { EXECUTING }));
        ended.map(|goal| (goal.info, goal.ending as i8)).chain(running)
    }
}

#[cfg(test)]
mod tests;
