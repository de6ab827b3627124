//! `stop` and `halt` as services, and `go` and `reset` where the config offers them.

use std::task::{Context, Poll, Waker};

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use r2r::ServiceRequest;
use r2r::std_srvs::srv::Trigger;
use tokio::runtime::Handle;

use super::action::SERVICE_QOS;
use super::{Node, Part, Spin, respond, sendable, take_next};
use crate::model::{Call, Caller, Code, Refusal, Source, Time};
use crate::robot::{DEFAULT_GO_MINUTES, Stilled, shutting_down};

type Request = ServiceRequest<Trigger::Service>;

/// Past this, a request is still obeyed, but gets no answer.
const MOST_UNANSWERED: usize = 1024;

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Order {
    Stop,
    Halt,
    Go,
    Reset,
}

pub struct Services {
    requests: Vec<(Order, BoxStream<'static, Request>)>,
    unanswered: Vec<(Option<Request>, BoxFuture<'static, Stilled>)>,
    /// A spin takes one reset, and those queued behind it are as old. They may clear only the stop that it could.
    backlog: Option<u64>,
    runtime: Handle,
    waker: Waker,
}

impl Services {
    pub fn new(node: &mut Node, for_operator: bool, runtime: &Handle) -> r2r::Result<Self> {
        let operators = [Order::Go, Order::Reset].into_iter().filter(|_| for_operator);
        let requests = [Order::Stop, Order::Halt]
            .into_iter()
            .chain(operators)
            .map(|order| Ok((order, node.ros.create_service(order.into(), SERVICE_QOS)?.boxed())))
            .collect::<r2r::Result<_>>()?;
        Ok(Self { requests, unanswered: Vec::new(), backlog: None, runtime: runtime.clone(), waker: node.waker() })
    }
}

impl Part for Services {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        self.unanswered.retain_mut(|(request, answer)| {
            let Poll::Ready(answer) = answer.poll_unpin(&mut Context::from_waker(&self.waker)) else { return true };
            let (success, message) = (answer.is_ok(), answer.unwrap_or_else(|refusal| refusal.message));
            if let Some(request) = request.take() {
                respond(request, Trigger::Response { success, message: sendable(&message) });
            }
            false
        });
        // A reset must not clear a stop that came with it.
        let latched = self.backlog.take().unwrap_or_else(|| spin.robot.state().safety.stop.map_or(0, |stop| stop.id));
        let mut due = None;
        for (order, requests) in &mut self.requests {
            while let Some(request) = take_next(requests) {
                let call = spin.call(Caller::new(Source::RosService, (*order).into()));
                let answer = obey(*order, spin, call, latched, &self.runtime);
                if matches!(order, Order::Reset) {
                    self.backlog = Some(latched);
                }
                if self.unanswered.len() < MOST_UNANSWERED {
                    self.unanswered.push((Some(request), answer));
                }
                due = Some(spin.now);
            }
        }
        due
    }
}

fn obey(order: Order, spin: &Spin, call: Call, latched: u64, runtime: &Handle) -> BoxFuture<'static, Stilled> {
    let robot = spin.robot;
    let ticket = match order {
        Order::Stop => robot.stop(&call, "the stop service was called"),
        Order::Halt => robot.halt(&call),
        Order::Go | Order::Reset if spin.catching_up => {
            let message = "reins was held up, so this request may be old. Look at the robot, then call again.";
            let refusal = Refusal::new(Code::Cancelled, message);
            robot.turn_away(&call, order.into(), refusal.clone());
            return std::future::ready(Err(refusal)).boxed();
        }
        Order::Go | Order::Reset => {
            let robot = robot.clone();
            // These wait for the disk, which the spin thread must not.
            let obeyed = runtime.spawn_blocking(move || match order {
                Order::Go => robot.go(&call, Some(DEFAULT_GO_MINUTES)),
                _ => robot.reset(&call, Some(latched)),
            });
            return obeyed.map(|done| done.unwrap_or_else(|_| Err(shutting_down()))).boxed();
        }
    };
    ticket.map(|answer| answer.unwrap_or_else(|_| Err(shutting_down()))).boxed()
}
