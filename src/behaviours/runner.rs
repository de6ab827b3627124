//! Polls the behaviours that are under way, and answers each once its last step has ended.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::{Steps, perform};
use crate::control::{Job, Notify, Task};
use crate::model::{Behaviour, Code, Refusal, Report, Time};
use crate::robot::Robot;
use crate::safety::PERIOD;

/// How many dry runs may be under way. They hold no device, so the gate does not bound them.
const MAX_DRY_RUNS: usize = 8;
const IDLE: Duration = Duration::from_secs(60);

type Ending = Result<Report, Refusal>;

enum Phase {
    Performing(BoxFuture<'static, Ending>),
    /// It has its result, and waits for the steps that it left running.
    Over(Ending),
}

struct Running {
    job: Job<Behaviour>,
    steps: Steps,
    phase: Phase,
}

pub struct Runner {
    robot: Robot,
    running: Vec<Running>,
    waker: Waker,
}

struct NotifyWaker(Notify);

impl Wake for NotifyWaker {
    fn wake(self: Arc<Self>) {
        self.0.notify();
    }
}

impl Runner {
    pub fn new(robot: Robot) -> Self {
        let waker = Arc::new(NotifyWaker(robot.behaviour_notify().clone())).into();
        Self { robot, running: Vec::new(), waker }
    }

    fn begin(&mut self, job: Job<Behaviour>) {
        let steps = Steps::new(self.robot.clone(), job.call.clone());
        if steps.is_dry_run() && self.running.iter().filter(|each| each.steps.is_dry_run()).count() >= MAX_DRY_RUNS {
            let message = format!("At most {MAX_DRY_RUNS} checks may run at once. Wait a second, then call again.");
            return self.robot.finish_behaviour(job, Err(Refusal::new(Code::RateLimited, message)));
        }
        let phase = Phase::Performing(perform(steps.clone(), job.work.clone()).boxed());
        self.running.push(Running { job, steps, phase });
    }

    /// Polls a behaviour, and gives it back unless it has been answered.
    fn advance(&self, now: Time, mut running: Running) -> Option<Running> {
        running.steps.pass_time(now, now + PERIOD);
        if let Phase::Performing(future) = &mut running.phase
            && let Poll::Ready(ending) = future.poll_unpin(&mut Context::from_waker(&self.waker))
        {
            running.steps.end();
            running.phase = Phase::Over(ending);
        }
        match running.phase {
            Phase::Over(ending) if !self.robot.is_stepping(&running.job.call) => {
                self.robot.finish_behaviour(running.job, ending);
                None
            }
            _ => Some(running),
        }
    }
}

impl Task for Runner {
    fn step(&mut self, now: Time) -> Time {
        for job in self.robot.take_behaviours() {
            self.begin(job);
        }
        let running = std::mem::take(&mut self.running);
        self.running = running.into_iter().filter_map(|each| self.advance(now, each)).collect();
        self.running.iter().map(|each| each.steps.due()).fold(now + IDLE, Time::min)
    }
}
