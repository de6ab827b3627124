//! Someone else's action server, as a device sees it. No call waits.

use reins_model::{Time, Waypoint};

/// A goal for the arm's controller.
#[derive(Clone, Debug)]
pub struct ArmGoal {
    pub waypoints: Vec<Waypoint>,
    /// If that controller moves the gripper too: its joint's position at the first of several waypoints, and at all others.
    pub jaw: Option<[f64; 2]>,
}

/// A goal for the gripper's controller. Only a trajectory controller needs the seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JawGoal {
    pub position: f64,
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GoalStatus {
    Unanswered,
    Running,
    Reached,
    /// A gripper has met something.
    Stalled,
    /// A trajectory controller has given up, because a joint did not keep up. The phrase says so.
    OffTrack(String),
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
