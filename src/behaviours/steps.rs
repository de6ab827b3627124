//! A behaviour's hold on the robot, and on time.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use parking_lot::Mutex;

use crate::arm::{Planner, PlanningScene};
use crate::model::{
    Applied, Call, CallPath, Caller, Code, Done, Motion, Mover, Outcome, Point, Refusal, Source, Time,
    off_the_approved_path,
};
use crate::robot::{Camera, Look, Receiver, Robot, shutting_down};

const WIND_DOWN: Duration = Duration::from_millis(1000);

/// The handle through which a behaviour moves the robot and waits.
///
/// Every wait here ends early with the gate's refusal when the call may no longer move, so `?`
/// is all that a behaviour needs to obey a stop, a halt, a cancel, its deadline and GO's end.
#[derive(Clone)]
pub struct Steps {
    robot: Robot,
    call: Call,
    /// The parent of all its steps.
    parent: Call,
    /// Whether it runs one step of a routine, whose path is the routine's.
    is_part: bool,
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
        Self { robot, parent: call.step(), call, is_part: false, times: Arc::default() }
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

    /// Whether the call has only enough time left to stand, and to put the steering and the head back.
    pub fn is_out_of_time(&self) -> bool {
        self.time_left().is_some_and(|time| time < WIND_DOWN)
    }

    pub fn check_time(&self) -> Result<(), Refusal> {
        let message = "The time for one call ran out, so the robot halted.";
        if self.is_out_of_time() { Err(Refusal::new(Code::Cancelled, message)) } else { Ok(()) }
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
        let call = self.parent.step();
        Step { receiver: self.robot.submit(call.clone(), motion.into()), call }
    }

    /// Looks at the table. A replay plays no dry run, so the look of one is a call of its own.
    pub async fn look(&self, camera: &Camera) -> Result<Result<Look, Refusal>, Refusal> {
        let own = self.is_dry_run().then(|| self.robot.call(Caller::new(Source::Reins, "dry run")));
        self.wait(self.robot.look(own.as_ref().unwrap_or(&self.parent), camera)).await
    }

    /// The arm's planner and its present scene, within the speed and the zone that this call is allowed.
    pub fn planning(&self) -> Result<(Planner, Arc<PlanningScene>), Refusal> {
        let none = || Refusal::new(Code::UnknownTool, "This robot has no arm that can do that.");
        self.robot.planning_for(&self.call).ok_or_else(none)
    }

    /// Whether a person approves this very plan, so that it must make no move which a dry run cannot forecast.
    pub fn is_exact(&self) -> bool {
        self.call.terms().is_exact
    }

    /// Records the way that this call means to go, and refuses it if a person has approved another.
    pub fn intend(&self, of: Mover, points: &[Point]) -> Result<(), Refusal> {
        // A car plans again and again, and its first plan is the whole way.
        let is_first = of == Mover::Arm || self.call.path().is_none();
        if is_first && !self.is_part && !points.is_empty() {
            self.call.set_path(CallPath::new(of, points));
        }
        if self.call.may_take(|| points.to_vec()) { Ok(()) } else { Err(off_the_approved_path()) }
    }

    /// The same hold, for one step of a routine.
    pub fn for_part(&self) -> Self {
        Self { is_part: true, ..self.clone() }
    }

    /// The parent call for steps that someone else submits. They end with the behaviour.
    pub fn delegate(&self) -> Call {
        self.parent.clone()
    }

    /// What the core would make of a step now.
    pub fn dry_run(&self, motion: impl Into<Motion>) -> Result<Applied, Refusal> {
        self.robot.dry_run(&self.parent, &motion.into())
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
        self.robot.cancel(&self.parent);
    }
}
