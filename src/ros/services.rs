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
use crate::model::{Call, Caller, Source, Time};
use crate::robot::{DEFAULT_GO_MINUTES, Operator, StopResult, shutting_down};
use crate::safety::{Backlog, Staleness};

type TriggerRequest = ServiceRequest<Trigger::Service>;

/// The most requests that wait for an answer. Past this, a request is still carried out, but gets none.
const MAX_UNANSWERED: usize = 1024;

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Command {
    Stop,
    Halt,
    Go,
    Reset,
}

pub struct Services {
    requests: Vec<(Command, BoxStream<'static, TriggerRequest>, Backlog)>,
    unanswered: Vec<(Option<TriggerRequest>, BoxFuture<'static, StopResult>)>,
    operator: Option<Operator>,
    runtime: Handle,
    waker: Waker,
}

impl Services {
    pub fn new(node: &mut Node, operator: Option<Operator>, runtime: &Handle) -> r2r::Result<Self> {
        let operators = [Command::Go, Command::Reset].into_iter().filter(|_| operator.is_some());
        let requests = [Command::Stop, Command::Halt]
            .into_iter()
            .chain(operators)
            .map(|command| {
                Ok((command, node.ros.create_service(command.into(), SERVICE_QOS)?.boxed(), Backlog::default()))
            })
            .collect::<r2r::Result<_>>()?;
        Ok(Self { requests, unanswered: Vec::new(), operator, runtime: runtime.clone(), waker: node.waker() })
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
        let mut due = None;
        for (command, requests, backlog) in &mut self.requests {
            let arrived: Vec<TriggerRequest> = std::iter::from_fn(|| take_next(requests)).collect();
            let epoch = backlog.on_read(&spin.batch, !arrived.is_empty());
            for request in arrived {
                let mut call = spin.robot.call(Caller::new(Source::RosService, (*command).into()));
                (call.epoch, call.staleness) = (epoch, spin.batch.after_stall.then_some(Staleness::AfterStall));
                let answer = execute(*command, spin, call, self.operator.clone(), &self.runtime);
                if self.unanswered.len() < MAX_UNANSWERED {
                    self.unanswered.push((Some(request), answer));
                }
                due = Some(spin.now);
            }
        }
        due
    }
}

fn execute(
    command: Command,
    spin: &Spin,
    call: Call,
    operator: Option<Operator>,
    runtime: &Handle,
) -> BoxFuture<'static, StopResult> {
    let answer = match command {
        Command::Stop => spin.robot.stop(&call, "the stop service was called").map(Result::ok).boxed(),
        Command::Halt => spin.robot.halt(&call).map(Result::ok).boxed(),
        // These wait for the disk, which the spin thread must not.
        Command::Go | Command::Reset => {
            let running = runtime.spawn_blocking(move || match command {
                Command::Go => Some(operator?.go(&call, Some(DEFAULT_GO_MINUTES))),
                _ => Some(operator?.reset(&call, None)),
            });
            running.map(|done| done.ok().flatten()).boxed()
        }
    };
    answer.map(|answer| answer.unwrap_or_else(|| Err(shutting_down()))).boxed()
}
