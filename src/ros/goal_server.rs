//! Turns one action's goals into calls on the robot, and their endings into results.

use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot::Canceled;
use futures::future::BoxFuture;

use super::action::{Action, ActionServer, Ending, Event, GoalId, GoalRequest};
use super::pending_goals::Origin;
use super::{Adapter, Node, Part, Spin};
use crate::config::Config;
use crate::model::{Call, Caller, Code, Epoch, Motion, Outcome, Refusal, Source, Time};
use crate::robot::shutting_down;
use crate::safety::Backlog;
use crate::tools::MotionRequest;

/// The feedback period: 20 Hz, as ros2_control's controllers have it.
const FEEDBACK_EVERY: Duration = Duration::from_millis(50);
const MAX_HELD: usize = 64;
/// With no client left for this long, a goal is cancelled. The graph may show a new client later than its goal comes.
const ABANDONED_AFTER: Duration = Duration::from_millis(500);

/// A goal under way. It ends with its result and, unless it went well, a code.
pub type Work<A> = BoxFuture<'static, (Option<Code>, <A as r2r::WrappedActionTypeSupport>::Result)>;

/// An action that reins serves: how its messages read as the core's words, and back.
pub trait Served: Action + Sized {
    const NAME: &'static str;

    fn name(_: &Config) -> String {
        Self::NAME.to_owned()
    }

    fn begin(adapter: &Adapter, call: Call, goal: Self::Goal) -> Work<Self>;

    /// The result message for an outcome. `cmd` names the tool that sent the goal, or else the action.
    fn result(adapter: &Adapter, cmd: &str, outcome: &Outcome) -> Self::Result;

    fn feedback(adapter: &Adapter, call: &Call) -> Self::Feedback;

    /// The goal by which a tool's motion travels, if this action fits it.
    fn goal_for(_: &MotionRequest) -> Option<Self::Goal> {
        None
    }
}

/// The work of a goal that is one motion.
pub fn submit<A: Served>(adapter: &Adapter, call: Call, motion: Result<Motion, Refusal>) -> Work<A> {
    match motion {
        Ok(motion) => conclude::<A>(adapter, A::NAME, adapter.robot().submit(call, motion)),
        Err(refusal) => {
            let outcome = Outcome::from(adapter.robot().reject(&call, A::NAME, refusal));
            std::future::ready((outcome.code(), A::result(adapter, A::NAME, &outcome))).boxed()
        }
    }
}

fn conclude<A: Served>(
    adapter: &Adapter,
    cmd: &'static str,
    receiver: impl Future<Output = Result<Outcome, Canceled>> + Send + 'static,
) -> Work<A> {
    let adapter = adapter.clone();
    Box::pin(async move {
        let outcome = receiver.await.unwrap_or_else(|_| shutting_down().into());
        (outcome.code(), A::result(&adapter, cmd, &outcome))
    })
}

struct Running<A: Served> {
    id: GoalId,
    call: Call,
    work: Work<A>,
    feedback_due: Time,
    /// For a goal from outside, when the action last had a client.
    client_seen: Option<Time>,
    is_external: bool,
}

pub struct GoalServer<A: Served> {
    server: ActionServer<A>,
    adapter: Adapter,
    waker: Waker,
    running: Vec<Running<A>>,
    backlog: Backlog,
    /// Goals that came while the node was catching up. They wait for any stop or halt that was queued with them.
    held: Vec<(Epoch, GoalRequest<A>)>,
}

impl<A: Served> GoalServer<A> {
    pub fn new(node: &mut Node, adapter: Adapter) -> r2r::Result<Self> {
        let server = ActionServer::new(&mut node.ros, &A::name(&adapter.config))?;
        let (waker, backlog) = (node.waker(), Backlog::default());
        Ok(Self { server, adapter, waker, running: Vec::new(), backlog, held: Vec::new() })
    }

    fn receive(&mut self, spin: &Spin, epoch: Epoch, request: GoalRequest<A>) {
        let pending = match self.adapter.pending_goals.origin(request.id, spin.now) {
            Origin::AnotherReins => return,
            Origin::TooLate => return request.reject(),
            Origin::Tool(pending) => Some(pending),
            Origin::Outside => None,
        };
        let Ok((id, goal)) = self.server.accept(request) else { return };
        let is_external = pending.is_none();
        let (call, work) = match pending {
            Some(pending) => {
                let receiver = spin.robot.submit(pending.call.clone(), pending.request.motion).shared();
                let _ = pending.received.send(receiver.clone());
                (pending.call, conclude::<A>(&self.adapter, pending.request.tool.into(), receiver))
            }
            None => {
                let mut call = spin.call(Caller::new(Source::RosAction, A::NAME));
                call.epoch = epoch;
                (call.clone(), A::begin(&self.adapter, call, goal))
            }
        };
        let feedback_due = spin.now + FEEDBACK_EVERY;
        self.running.push(Running { id, call, work, feedback_due, client_seen: None, is_external });
    }
}

impl<A: Served> Part for GoalServer<A> {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        let mut arrived = Vec::new();
        while let Some(event) = self.server.poll(spin.now) {
            match event {
                Event::Goal(request) if self.held.len() + arrived.len() == MAX_HELD => request.reject(),
                Event::Goal(request) => arrived.push(request),
                Event::Cancel(id) => {
                    self.running.iter().filter(|goal| goal.id == id).for_each(|goal| spin.robot.cancel(&goal.call));
                }
            }
        }
        let epoch = self.backlog.on_read(&spin.batch, !arrived.is_empty());
        self.held.extend(arrived.into_iter().map(|request| (epoch, request)));
        if !spin.batch.after_stall {
            for (epoch, request) in std::mem::take(&mut self.held) {
                self.receive(spin, epoch, request);
            }
        }
        self.running.retain_mut(|goal| {
            if let Poll::Ready((code, result)) = goal.work.poll_unpin(&mut Context::from_waker(&self.waker)) {
                self.server.finish(goal.id, ending(code, &goal.call), result, spin.now);
                return false;
            }
            if spin.now >= goal.feedback_due {
                goal.feedback_due = spin.now + FEEDBACK_EVERY;
                if goal.is_external && self.server.has_clients() {
                    goal.client_seen = Some(spin.now);
                } else if goal.client_seen.is_some_and(|client_seen| spin.now - client_seen >= ABANDONED_AFTER) {
                    spin.robot.cancel(&goal.call);
                }
                self.server.feedback(goal.id, A::feedback(&self.adapter, &goal.call));
            }
            true
        });
        self.running.iter().map(|goal| goal.feedback_due).chain(self.backlog.may_have_more().then_some(spin.now)).min()
    }
}

/// How a goal ended, to ROS. Only one that its caller withdrew is canceled. One that a halt ended is aborted.
fn ending(code: Option<Code>, call: &Call) -> Ending {
    match code {
        None => Ending::Succeeded,
        Some(Code::Cancelled) if call.is_cancelled() => Ending::Canceled,
        Some(_) => Ending::Aborted,
    }
}
