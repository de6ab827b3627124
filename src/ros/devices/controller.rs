//! Someone else's action server, followed from a device's loop without ever waiting for it.

use std::task::Waker;
use std::time::Duration;

use crate::drivers::ros::{Controller, GoalStatus};
use crate::model::Time;
use crate::ros::action::{Action, ActionClient, CallError, Finished, GoalId, Reply};
use crate::ros::names_of;

/// How often the graph is asked for the server, and how long it has to answer. r2r never answers no.
const CHECK_EVERY: Duration = Duration::from_millis(500);

/// How a device's goals and an action's messages stand for each other.
pub trait Codec: Send {
    type Action: Action;
    type Goal;

    fn message(&self, goal: Self::Goal) -> <Self::Action as r2r::WrappedActionTypeSupport>::Goal;

    fn status(finished: Finished<Self::Action>) -> GoalStatus;
}

enum Stage<A: Action> {
    Sent(Reply<bool>),
    Accepted { result: Reply<Option<Finished<A>>>, cancelled: bool },
    Ended(GoalStatus),
}

pub struct Remote<D: Codec> {
    codec: D,
    name: String,
    client: ActionClient<D::Action>,
    latest: Option<(GoalId, Stage<D::Action>)>,
    probe: Option<(Time, Reply<()>)>,
    is_there: bool,
}

impl<D: Codec> Remote<D> {
    pub fn new(node: &mut r2r::Node, waker: Waker, action: &str, codec: D) -> r2r::Result<Self> {
        let client = ActionClient::new(node, action, waker)?;
        Ok(Self { codec, name: names_of(node)?.action(action), client, latest: None, probe: None, is_there: false })
    }

    /// The stage that an answer has led to, if one has come.
    fn next_stage(&self, id: GoalId, stage: &Stage<D::Action>) -> Result<Option<Stage<D::Action>>, CallError> {
        let failed = |how: &str| GoalStatus::Failed(how.to_owned());
        Ok(match stage {
            Stage::Sent(accepted) => match accepted.peek().transpose()? {
                Some(true) => Some(Stage::Accepted { result: self.client.result(id)?, cancelled: false }),
                Some(false) => Some(Stage::Ended(failed(
                    "rejected the goal, as a controller does that is inactive or has other joints",
                ))),
                None => None,
            },
            Stage::Accepted { result, .. } => (result.peek().transpose()?)
                .map(|finished| Stage::Ended(finished.map_or_else(|| failed("has lost the goal"), D::status))),
            Stage::Ended(_) => None,
        })
    }
}

fn out_of_reach<A: Action>(error: CallError) -> Stage<A> {
    Stage::Ended(GoalStatus::Failed(format!("is out of reach ({error})")))
}

impl<D: Codec> Controller<D::Goal> for Remote<D> {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_there(&mut self, now: Time) -> bool {
        let (due, answered) = self.probe.as_ref().map_or((true, false), |(asked, answer)| {
            (now - *asked >= CHECK_EVERY, matches!(answer.peek(), Some(Ok(()))))
        });
        self.is_there = answered || (self.is_there && !due);
        if due {
            self.probe = self.client.server_ready().ok().map(|answer| (now, answer));
        }
        self.is_there
    }

    fn send(&mut self, goal: D::Goal) {
        let id = GoalId(fastrand::u128(1..).to_be_bytes());
        let sent = self.client.send_goal(id, self.codec.message(goal));
        self.latest = Some((id, sent.map_or_else(out_of_reach, Stage::Sent)));
    }

    fn status(&mut self) -> GoalStatus {
        let Some((id, stage)) = self.latest.take() else { return GoalStatus::Unanswered };
        let stage = self.next_stage(id, &stage).map_or_else(out_of_reach, |next| next.unwrap_or(stage));
        match &self.latest.insert((id, stage)).1 {
            Stage::Sent(_) => GoalStatus::Unanswered,
            Stage::Accepted { .. } => GoalStatus::Running,
            Stage::Ended(status) => status.clone(),
        }
    }

    fn cancel(&mut self) {
        if let Some((id, Stage::Accepted { cancelled: cancelled @ false, .. })) = &mut self.latest {
            *cancelled = self.client.cancel(*id).is_ok();
        }
    }
}
