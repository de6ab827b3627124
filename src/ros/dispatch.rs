//! Sends a tool's motion as a real goal to this node's own action servers, so that ROS tools see it.
//!
//! The goal's id is the only link. The caller, the epoch and the full outcome stay in the process.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use futures::channel::oneshot;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;

use super::Door;
use super::action::{ActionClient, GoalId};
use super::goal_server::Served;
use crate::model::{Call, Outcome, Time};
use crate::robot::{Ticket, shutting_down};
use crate::safety::{Denial, MAX_DELIVERY, Staleness, is_overdue};
use crate::tools::{Dispatch, Request};

const DISCOVERY: Duration = Duration::from_secs(5);
const MOST_UNSENT: usize = 256;
/// An id is this mark, six bytes that name the instance, and a serial number.
const MARK: &[u8; 5] = b"reins";
const SERIAL_AT: usize = 11;

/// What a goal of our own stands for.
pub struct Handover {
    pub call: Call,
    pub request: Request,
    pub received: oneshot::Sender<Shared<Ticket<Outcome>>>,
    sent: Time,
}

/// Who sent a goal.
pub enum Origin {
    Outside,
    Tool(Box<Handover>),
    /// One of our tools, which has given up on it.
    TooLate,
    /// A tool of a second reins with the same name, whose robot is not ours.
    AnotherReins,
}

/// The goals that are on their way.
pub struct Handovers {
    instance: [u8; SERIAL_AT - MARK.len()],
    serial: AtomicU64,
    waiting: Mutex<HashMap<GoalId, Box<Handover>>>,
}

impl Default for Handovers {
    fn default() -> Self {
        let mut instance = [0; _];
        // Should the system have no randomness, the clock and the thread still tell two instances apart.
        getrandom::fill(&mut instance).unwrap_or_else(|_| fastrand::fill(&mut instance));
        Self { instance, serial: AtomicU64::default(), waiting: Mutex::default() }
    }
}

impl Handovers {
    pub fn origin(&self, id: GoalId, now: Time) -> Origin {
        match id.0.strip_prefix(MARK) {
            None => Origin::Outside,
            Some(rest) if !rest.starts_with(&self.instance) => Origin::AnotherReins,
            Some(_) => {
                let handover = self.waiting.lock().remove(&id);
                handover.filter(|handover| !is_overdue(handover.sent, now)).map_or(Origin::TooLate, Origin::Tool)
            }
        }
    }

    fn open(&self, now: Time, call: Call, request: Request) -> (GoalId, oneshot::Receiver<Shared<Ticket<Outcome>>>) {
        let mut id = u128::from(self.serial.fetch_add(1, Ordering::Relaxed)).to_be_bytes();
        id[..MARK.len()].copy_from_slice(MARK);
        id[MARK.len()..SERIAL_AT].copy_from_slice(&self.instance);
        let (received, receipt) = oneshot::channel();
        let mut waiting = self.waiting.lock();
        waiting.retain(|_, handover| !is_overdue(handover.sent, now));
        waiting.insert(GoalId(id), Box::new(Handover { call, request, received, sent: now }));
        (GoalId(id), receipt)
    }
}

/// A client of one of our own actions.
pub trait Route: Send + Sync {
    /// False if the action does not fit the motion.
    fn send(&self, id: GoalId, request: &Request) -> bool;
    fn wait_for_server(&self, until: Instant) -> bool;
}

impl<A: Served> Route for ActionClient<A> {
    fn send(&self, id: GoalId, request: &Request) -> bool {
        let Some(goal) = A::goal_for(request) else { return false };
        if let Err(error) = self.send_goal(id, goal) {
            tracing::warn!("a goal for {} was not sent: {error}", A::NAME);
        }
        true
    }

    fn wait_for_server(&self, until: Instant) -> bool {
        while Instant::now() < until {
            // Each question causes the spin that answers it.
            let Ok(reply) = self.server_ready() else { break };
            std::thread::sleep(Duration::from_millis(1));
            if reply.peek().is_some() {
                return true;
            }
        }
        false
    }
}

pub struct OverRos {
    door: Door,
    routes: Arc<[Box<dyn Route>]>,
    unsent: SyncSender<(GoalId, Request)>,
}

impl OverRos {
    /// A motion takes the first route that fits it.
    pub(super) fn new(door: Door, routes: Arc<[Box<dyn Route>]>) -> io::Result<Self> {
        let (unsent, queue) = sync_channel::<(GoalId, Request)>(MOST_UNSENT);
        let clients = routes.clone();
        // DDS can block, and the caller's thread is one that a stop may need.
        std::thread::Builder::new().name("ros-goals".to_owned()).spawn(move || {
            for (id, request) in queue {
                clients.iter().any(|route| route.send(id, &request));
            }
        })?;
        Ok(Self { door, routes, unsent })
    }

    /// A goal that is sent before DDS has matched its two ends is lost. The node must be spinning.
    pub fn wait_until_ready(&self) {
        let until = Instant::now() + DISCOVERY;
        if !self.routes.iter().all(|route| route.wait_for_server(until)) {
            tracing::warn!("the node cannot see its own actions, so motions may fail; check the DDS settings");
        }
    }
}

impl Dispatch for OverRos {
    fn dispatch(&self, call: Call, request: Request) -> BoxFuture<'static, Outcome> {
        let door = self.door.clone();
        let (id, mut receipt) = door.handovers.open(door.robot().clock().now(), call.clone(), request.clone());
        // A goal that finds the queue full is one more that does not arrive.
        let _ = self.unsent.try_send((id, request.clone()));
        let overdue = {
            let _context = door.runtime.enter();
            tokio::time::sleep(MAX_DELIVERY)
        };
        Box::pin(async move {
            let received = tokio::select! {
                received = &mut receipt => received,
                () = overdue => {
                    // Either this withdraws the goal, or the server has just taken it.
                    door.handovers.waiting.lock().remove(&id);
                    receipt.await
                }
            };
            match received {
                Ok(ticket) => ticket.await.unwrap_or_else(|_| shutting_down().into()),
                Err(_) => {
                    door.robot().turn_away(&call, request.tool.into(), Denial::Stale(Staleness::Overdue).into()).into()
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::ToolName;
    use crate::model::{ArmMotion, Caller, Epoch, Source};

    fn open(handovers: &Handovers, now: Time) -> GoalId {
        let request = Request { tool: ToolName::GoHome, arguments: ().into(), motion: ArmMotion::Home.into() };
        handovers.open(now, Call::new(7, Caller::new(Source::Mcp, "test"), Epoch(3)), request).0
    }

    #[test]
    fn a_goal_starts_once_and_only_within_a_second() {
        let handovers = Handovers::default();
        let [early, late] = [(); 2].map(|()| open(&handovers, Time::ZERO));
        assert!(matches!(handovers.origin(early, 0.999.into()), Origin::Tool(own) if own.call.epoch == Epoch(3)));
        assert!(matches!(handovers.origin(early, 0.999.into()), Origin::TooLate));
        assert!(matches!(handovers.origin(late, 1.0.into()), Origin::TooLate));
    }

    #[test]
    fn an_id_names_its_instance() {
        let (ours, theirs) = (Handovers::default(), Handovers::default());
        open(&ours, Time::ZERO);
        assert!(matches!(ours.origin(open(&theirs, Time::ZERO), Time::ZERO), Origin::AnotherReins));
        assert!(matches!(ours.origin(GoalId([9; 16]), Time::ZERO), Origin::Outside));
    }

    #[test]
    fn goals_that_never_arrive_are_forgotten() {
        let handovers = Handovers::default();
        for second in 0..100 {
            open(&handovers, f64::from(second).into());
        }
        assert_eq!(handovers.waiting.lock().len(), 1);
    }
}
