//! Someone else's action server, as a device sees it. No call waits.

use reins_model::Time;

#[derive(Clone, Debug, PartialEq)]
pub enum GoalStatus {
    Unanswered,
    Running,
    Reached,
    /// A gripper has met something.
    Stalled,
    /// What the controller did, as a phrase: "rejected the goal".
    Failed(String),
}

/// An action client that follows one goal, the latest.
pub trait Controller<Goal>: Send {
    /// The action's full name.
    fn name(&self) -> &str;

    fn is_there(&mut self, now: Time) -> bool;

    fn send(&mut self, goal: Goal);

    fn status(&mut self) -> GoalStatus;

    /// Cancels a goal that is running. Asking again sends nothing.
    fn cancel(&mut self);

    /// Why it cannot take a goal, as a clause.
    fn absence(&mut self, now: Time) -> Option<String> {
        (!self.is_there(now)).then(|| format!("no controller serves {}", self.name()))
    }
}
