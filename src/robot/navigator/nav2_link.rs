//! What passes between `navigate_to` and the ROS node when Nav2 does the planning.

use std::task::Waker;
use std::time::Duration;

use parking_lot::Mutex;

use crate::model::{BaseMotion, Call, Code, Motion, Pose2, Refusal, Source, Time, Turn};
use crate::safety::STREAM_LEASE;

/// How long a transform stays valid. A localiser renews it several times a second.
const TRANSFORM_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nav2Goal {
    pub number: u64,
    /// Where to go, in the map's frame.
    pub pose: Pose2,
}

/// How a goal stands.
#[derive(Clone, Debug, Default)]
pub struct Nav2News {
    pub left: Option<f64>,
    /// When Nav2 last asked the wheels for something, and what.
    pub command: Option<(Time, f64, Turn)>,
    pub ending: Option<Result<(), Refusal>>,
}

struct Nav2Request {
    goal: Nav2Goal,
    /// The call whose steps Nav2's commands become.
    scope: Call,
    /// Whether the node has heard of it, and so will tell how it ended.
    fetched: bool,
    recalled: bool,
    news: Nav2News,
}

#[derive(Default)]
pub struct Nav2 {
    request: Mutex<Option<Nav2Request>>,
    /// Where the odometry's frame lies on the map, and when that was said. A static transform has no time.
    odometry_on_map: Mutex<Option<(Option<Time>, Pose2)>>,
    node: Mutex<Option<Waker>>,
}

/// The behaviour's side.
impl Nav2 {
    /// The car's pose on the map.
    pub fn pose(&self, now: Time, odometry: Pose2) -> Result<Pose2, Refusal> {
        let fresh = |&(heard, _): &(Option<Time>, Pose2)| heard.is_none_or(|heard| now - heard < TRANSFORM_TIMEOUT);
        let (_, origin) = self.odometry_on_map.lock().filter(fresh).ok_or_else(|| {
            let next = "Ask the user to start Nav2's localisation and to give it the car's first pose.";
            Refusal::new(Code::Device, format!("TF does not say where the car is on Nav2's map. {next}"))
        })?;
        Ok(origin.compose(odometry))
    }

    pub fn send(&self, scope: Call, pose: Pose2) -> Nav2Goal {
        let goal = Nav2Goal { number: scope.id, pose };
        *self.request.lock() =
            Some(Nav2Request { goal, scope, fetched: false, recalled: false, news: Nav2News::default() });
        self.wake_node();
        goal
    }

    pub fn news(&self, goal: Nav2Goal) -> Nav2News {
        self.with(goal, |request| request.news.clone()).unwrap_or_default()
    }

    /// Has the goal cancelled, unless it has ended.
    pub fn recall(&self, goal: Nav2Goal) {
        self.with(goal, |request| request.recalled = true);
        self.wake_node();
    }
}

/// The node's side.
impl Nav2 {
    pub fn attach(&self, node: Waker) {
        *self.node.lock() = Some(node);
    }

    /// The goal that Nav2 should be working on. Any other is to be cancelled.
    pub fn wanted(&self) -> Option<Nav2Goal> {
        let mut request = self.request.lock();
        let request = request.as_mut().filter(|request| !request.recalled && request.news.ending.is_none())?;
        request.fetched = true;
        Some(request.goal)
    }

    pub fn on_transform(&self, heard: Option<Time>, odometry_on_map: Pose2) {
        *self.odometry_on_map.lock() = Some((heard, odometry_on_map));
    }

    pub fn on_progress(&self, goal: Nav2Goal, left: f64) {
        self.with(goal, |request| request.news.left = Some(left));
    }

    /// Notes that Nav2 has said that the goal is over, or has been given up on.
    pub fn on_ending(&self, goal: Nav2Goal, ending: Result<(), Refusal>) {
        self.with(goal, |request| request.news.ending = Some(ending));
    }
}

impl Nav2 {
    /// Makes a `cmd_vel` message a step of the call that set Nav2 going. That outlasts the call, until
    /// Nav2 has ended its goal and come to rest, so that the last of its commands move nothing.
    pub(in crate::robot) fn adopt(&self, now: Time, call: &Call, motion: &Motion) -> Option<Call> {
        let &Motion::Base(BaseMotion::Stream { speed, turn: turn @ Turn::YawRate(_) }) = motion else { return None };
        let mut request = self.request.lock();
        request.take_if(|Nav2Request { fetched, recalled, news, .. }| {
            let flowing = news.command.is_some_and(|(at, speed, _)| speed != 0.0 && now - at < STREAM_LEASE);
            *recalled && (news.ending.is_some() || !*fetched) && !flowing
        });
        let request = request.as_mut().filter(|_| call.caller.source == Source::RosTopic)?;
        request.news.command = Some((now, speed, turn));
        Some(request.scope.step())
    }

    fn with<T>(&self, goal: Nav2Goal, act: impl FnOnce(&mut Nav2Request) -> T) -> Option<T> {
        self.request.lock().as_mut().filter(|request| request.goal.number == goal.number).map(act)
    }

    fn wake_node(&self) {
        self.node.lock().iter().for_each(Waker::wake_by_ref);
    }
}
