//! A behaviour's hold on the robot, and on time.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use parking_lot::Mutex;

use crate::arm::Planner;
use crate::model::{Applied, Call, Caller, Code, Done, Motion, Outcome, Refusal, Source, Time};
use crate::robot::{Camera, Look, Receiver, Robot, shutting_down};

/// The handle through which a behaviour moves the robot and waits.
///
/// Every wait here ends early with the gate's refusal when the call may no longer move, so `?`
/// is all that a behaviour needs to obey a stop, a halt, a cancel, its deadline and GO's end.
#[derive(Clone)]
pub struct Steps {
    robot: Robot,
    call: Call,
    /// The parent of all its steps.
    scope: Call,
    times: Arc<Mutex<Times>>,
}

#[derive(Default)]
struct Times {
    now: Time,
    due: Time,
}

/// A primitive motion that is under way.
pub struct Step {
    pub(super) call: Call,
    pub(super) receiver: Receiver<Outcome>,
}

impl Step {
    /// Waits for the motion to end. The device's loop answers whatever happens, and knows best why it ended.
    pub async fn ended(self) -> Result<Done, Refusal> {
        self.receiver.await.map_err(|_| shutting_down())?.result
    }
}

impl Steps {
    pub(super) fn new(robot: Robot, call: Call) -> Self {
        Self { robot, scope: call.step(), call, times: Arc::default() }
    }

    /// The robot, for reading. Motion goes through [`Self::run`].
    pub fn robot(&self) -> &Robot {
        &self.robot
    }

    pub fn now(&self) -> Time {
        self.times.lock().now
    }

    /// Whether the behaviour should only check and plan, and say what it would do. The gate then refuses its steps.
    pub fn is_dry_run(&self) -> bool {
        self.call.is_dry_run()
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.call.deadline.map(|deadline| deadline - self.now())
    }

    pub fn set_progress(&self, progress: f64) {
        self.call.set_progress(progress);
    }

    /// Runs one primitive motion to its end.
    pub async fn run(&self, motion: impl Into<Motion>) -> Result<Done, Refusal> {
        self.start(motion).ended().await
    }

    /// Starts a motion without waiting. A step of the wheels takes over from the one before it, with no pause between.
    pub fn start(&self, motion: impl Into<Motion>) -> Step {
        let call = self.scope.step();
        Step { receiver: self.robot.submit(call.clone(), motion.into()), call }
    }

    /// Looks at the table. A replay plays no dry run, so the look of one is a call of its own.
    pub async fn look(&self, camera: &Camera) -> Result<Result<Look, Refusal>, Refusal> {
        let own = self.is_dry_run().then(|| self.robot.call(Caller::new(Source::Reins, "dry run")));
        self.wait(self.robot.look(own.as_ref().unwrap_or(&self.scope), camera)).await
    }

    /// The planner, which gives up a long search when this behaviour must end.
    pub fn planner(&self, planner: &Planner) -> Planner {
        let (robot, call) = (self.robot.clone(), self.call.clone());
        planner.cancelled_by(move || robot.has_ended(&call))
    }

    /// The parent call for steps that someone else submits. They end with the behaviour.
    pub fn delegate(&self) -> Call {
        self.scope.clone()
    }

    /// What the core would make of a step now.
    pub fn dry_run(&self, motion: impl Into<Motion>) -> Result<Applied, Refusal> {
        self.robot.dry_run(&self.scope, &motion.into())
    }

    /// Awaits something that does not move, such as a picture.
    pub async fn wait<T>(&self, awaited: impl Future<Output = T>) -> Result<T, Refusal> {
        let mut awaited = pin!(awaited);
        poll_fn(|context| match self.may_go_on() {
            Ok(()) => awaited.as_mut().poll(context).map(Ok),
            Err(refusal) => Poll::Ready(Err(refusal)),
        })
        .await
    }

    pub async fn receiver<T>(&self, receiver: Receiver<T>) -> Result<T, Refusal> {
        self.wait(receiver).await?.map_err(|_| shutting_down())
    }

    pub async fn pause(&self, span: Duration) -> Result<(), Refusal> {
        self.wait(self.timer(span)).await
    }

    /// A timer that heeds no stop or cancel, for a race with something that does.
    pub fn timer(&self, span: Duration) -> impl Future<Output = ()> + Unpin {
        let end = self.now() + span;
        poll_fn(move |_| {
            let mut times = self.times.lock();
            if times.now >= end {
                return Poll::Ready(());
            }
            times.due = times.due.min(end);
            Poll::Pending
        })
    }

    pub fn may_go_on(&self) -> Result<(), Refusal> {
        if !self.is_dry_run() {
            self.robot.check(&self.call)
        } else if self.call.is_cancelled() || self.time_left() == Some(Duration::ZERO) {
            Err(Refusal::new(Code::Cancelled, "The call ended before its answer was ready."))
        } else {
            Ok(())
        }
    }

    pub(super) fn pass_time(&self, now: Time, due: Time) {
        *self.times.lock() = Times { now, due };
    }

    pub(super) fn due(&self) -> Time {
        self.times.lock().due
    }

    /// Cancels whatever the behaviour left running.
    pub(super) fn end(&self) {
        self.robot.cancel(&self.scope);
    }
}
