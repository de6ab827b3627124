//! The goals that this node's tools have sent to its own action servers, and that have yet to arrive.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::channel::oneshot;
use futures::future::Shared;
use parking_lot::Mutex;

use super::action::GoalId;
use crate::model::{Call, Outcome, Time};
use crate::robot::Receiver;
use crate::safety::is_overdue;
use crate::tools::MotionRequest;

/// An id is this mark, six bytes that name the instance, and a serial number.
const MARK: &[u8; 5] = b"reins";

const SERIAL_AT: usize = 11;

/// A goal's outcome, which both its tool and its server wait for.
type SharedOutcome = Shared<Receiver<Outcome>>;

/// What a goal of our own stands for.
pub struct PendingGoal {
    pub call: Call,
    pub request: MotionRequest,
    pub received: oneshot::Sender<SharedOutcome>,
    sent: Time,
}

/// Who sent a goal.
pub enum Origin {
    Outside,
    Tool(Box<PendingGoal>),
    /// One of our tools, which has given up on it.
    TooLate,
    /// A tool of a second reins with the same name, whose robot is not ours.
    AnotherReins,
}

/// The goals that are on their way.
pub struct PendingGoals {
    instance: [u8; SERIAL_AT - MARK.len()],
    serial: AtomicU64,
    waiting: Mutex<HashMap<GoalId, Box<PendingGoal>>>,
}

impl Default for PendingGoals {
    fn default() -> Self {
        let mut instance = [0; _];
        // Should the system have no randomness, the clock and the thread still tell two instances apart.
        getrandom::fill(&mut instance).unwrap_or_else(|_| fastrand::fill(&mut instance));
        Self { instance, serial: AtomicU64::default(), waiting: Mutex::default() }
    }
}

impl PendingGoals {
    pub fn forget(&self, id: GoalId) {
        self.waiting.lock().remove(&id);
    }

    pub fn origin(&self, id: GoalId, now: Time) -> Origin {
        match id.0.strip_prefix(MARK) {
            None => Origin::Outside,
            Some(rest) if !rest.starts_with(&self.instance) => Origin::AnotherReins,
            Some(_) => {
                let pending = self.waiting.lock().remove(&id);
                pending.filter(|pending| !is_overdue(pending.sent, now)).map_or(Origin::TooLate, Origin::Tool)
            }
        }
    }

    pub fn open(&self, now: Time, call: Call, request: MotionRequest) -> (GoalId, oneshot::Receiver<SharedOutcome>) {
        let mut id = u128::from(self.serial.fetch_add(1, Ordering::Relaxed)).to_be_bytes();
        id[..MARK.len()].copy_from_slice(MARK);
        id[MARK.len()..SERIAL_AT].copy_from_slice(&self.instance);
        let (received, receipt) = oneshot::channel();
        let mut waiting = self.waiting.lock();
        waiting.retain(|_, pending| !is_overdue(pending.sent, now));
        waiting.insert(GoalId(id), Box::new(PendingGoal { call, request, received, sent: now }));
        (GoalId(id), receipt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::ToolName;
    use crate::model::{ArmMotion, Caller, Epoch, Source};

    fn open(pending_goals: &PendingGoals, now: Time) -> GoalId {
        let request = MotionRequest { tool: ToolName::GoHome, arguments: ().into(), motion: ArmMotion::Home.into() };
        pending_goals.open(now, Call::new(7, Caller::new(Source::Mcp, "test"), Epoch(3)), request).0
    }

    #[test]
    fn a_goal_starts_once_and_only_within_a_second() {
        let pending_goals = PendingGoals::default();
        let [early, late] = [(); 2].map(|()| open(&pending_goals, Time::ZERO));
        assert!(matches!(pending_goals.origin(early, 0.999.into()), Origin::Tool(own) if own.call.epoch == Epoch(3)));
        assert!(matches!(pending_goals.origin(early, 0.999.into()), Origin::TooLate));
        assert!(matches!(pending_goals.origin(late, 1.0.into()), Origin::TooLate));
    }

    #[test]
    fn an_id_names_its_instance() {
        let (ours, theirs) = (PendingGoals::default(), PendingGoals::default());
        open(&ours, Time::ZERO);
        assert!(matches!(ours.origin(open(&theirs, Time::ZERO), Time::ZERO), Origin::AnotherReins));
        assert!(matches!(ours.origin(GoalId([9; 16]), Time::ZERO), Origin::Outside));
    }

    #[test]
    fn goals_that_never_arrive_are_forgotten() {
        let pending_goals = PendingGoals::default();
        for second in 0..100 {
            open(&pending_goals, f64::from(second).into());
        }
        assert_eq!(pending_goals.waiting.lock().len(), 1);
    }
}
