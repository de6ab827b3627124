//! Sends a tool's motion as a real goal to this node's own action servers, so that ROS tools see it.
//!
//! The goal's id is the only link. The caller, the epoch and the full outcome stay in the process.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;

use super::Adapter;
use super::action::{ActionClient, GoalId, Reply};
use super::goal_server::Served;
use crate::model::{Call, Outcome};
use crate::robot::shutting_down;
use crate::safety::{Denial, MAX_DELIVERY, Staleness};
use crate::tools::{Dispatch, MotionRequest};

const DISCOVERY: Duration = Duration::from_secs(5);
const MAX_UNSENT: usize = 256;

/// A client of one of our own actions.
pub trait Route: Send + Sync {
    /// Sends the motion as a goal. False if the action does not fit it.
    fn send(&self, id: GoalId, request: &MotionRequest) -> bool;
    /// A reply that comes if the next spin finds the server. The question causes that spin.
    fn ask_for_server(&self) -> Option<Reply<()>>;
}

impl<A: Served> Route for ActionClient<A> {
    fn send(&self, id: GoalId, request: &MotionRequest) -> bool {
        let Some(goal) = A::goal_for(request) else { return false };
        if let Err(error) = self.send_goal(id, goal) {
            tracing::warn!("a goal for {} was not sent: {error}", A::NAME);
        }
        true
    }

    fn ask_for_server(&self) -> Option<Reply<()>> {
        self.server_ready().ok()
    }
}

pub struct OverRos {
    adapter: Adapter,
    routes: Arc<[Box<dyn Route>]>,
    unsent: SyncSender<(GoalId, MotionRequest)>,
}

impl OverRos {
    /// Starts the thread that sends goals. A motion takes the first route that fits it.
    pub(super) fn new(adapter: Adapter, routes: Arc<[Box<dyn Route>]>) -> io::Result<Self> {
        let (unsent, queue) = sync_channel::<(GoalId, MotionRequest)>(MAX_UNSENT);
        let clients = routes.clone();
        // DDS can block, and the caller's thread is one that a stop may need.
        std::thread::Builder::new().name("ros-goals".to_owned()).spawn(move || {
            for (id, request) in queue {
                clients.iter().any(|route| route.send(id, &request));
            }
        })?;
        Ok(Self { adapter, routes, unsent })
    }

    /// Waits until DDS has matched the clients and servers, since an earlier goal is lost. The node must be spinning.
    pub fn wait_until_ready(&self) {
        let until = Instant::now() + DISCOVERY;
        let mut unmatched = Vec::from_iter(self.routes.iter());
        while !unmatched.is_empty() && Instant::now() < until {
            let asked = Vec::from_iter(unmatched.drain(..).map(|route| (route, route.ask_for_server())));
            std::thread::sleep(Duration::from_millis(1));
            for (route, reply) in asked {
                unmatched.extend(reply.and_then(|reply| reply.peek()).is_none().then_some(route));
            }
        }
        if !unmatched.is_empty() {
            tracing::warn!("the node cannot see its own actions, so motions may fail; check the DDS settings");
        }
    }
}

impl Dispatch for OverRos {
    fn dispatch(&self, call: Call, request: MotionRequest) -> BoxFuture<'static, Outcome> {
        let adapter = self.adapter.clone();
        let (id, mut receipt) =
            adapter.pending_goals.open(adapter.robot().clock().now(), call.clone(), request.clone());
        // A goal that finds the queue full is one more that does not arrive.
        let _ = self.unsent.try_send((id, request.clone()));
        let overdue = {
            let _context = adapter.runtime.enter();
            tokio::time::sleep(MAX_DELIVERY)
        };
        Box::pin(async move {
            let received = tokio::select! {
                received = &mut receipt => received,
                () = overdue => {
                    // Either this withdraws the goal, or the server has just taken it.
                    adapter.pending_goals.forget(id);
                    receipt.await
                }
            };
            match received {
                Ok(receiver) => receiver.await.unwrap_or_else(|_| shutting_down().into()),
                Err(_) => {
                    adapter.robot().reject(&call, request.tool.into(), Denial::Stale(Staleness::Overdue).into()).into()
                }
            }
        })
    }
}
