//! All that reins shows to ROS, made from the robot's state and events as the bytes of messages.
//!
//! The live topics and a recording each run these views on a thread of their own, so that a slow
//! disk holds up no topic, a slow network no recording, and neither the robot.
//!
//! To show something more, implement [`View`] and add it in [`Views::new`].

pub mod arm_body;
mod cameras;
pub mod car_body;
pub mod description;
mod diagnostics;
mod events;
mod frames;
mod layout;
mod marker;
mod markers;
pub mod moveit;
pub mod objects;
mod out;
mod pictures;
mod preview;
mod readings;

use std::time::Duration;

pub use car_body::Car;
pub use description::{Description, Shape};
pub use events::audit_line;
pub use layout::Layout;
pub use out::{EverySecond, Fresh, Out, Sink};
pub use pictures::Pictures;
pub use preview::Previews;

use crate::bag::Channel;
use crate::control::{Loop, Notify, Subscription, Task};
use crate::model::{Event, EventKind, State, Time};
use crate::robot::Robot;
use crate::safety::{IDLE_PERIOD, PERIOD};

const QUEUE: usize = 8192;
/// How soon a first subscriber is noticed.
const UNWATCHED_PERIOD: Duration = Duration::from_millis(250);
/// How long the fast rate lasts. A command is announced before it moves anything, and a stop before all is still.
const ACTIVE_HOLD: Duration = Duration::from_millis(300);

/// Some topics, and how their messages are made.
pub trait View: Send {
    fn channels(&self) -> Vec<Channel>;
    /// Called once, before any look.
    fn begin(&mut self, _robot: &Robot, _out: &mut Out) {}
    fn on_event(&mut self, _robot: &Robot, _event: &Event, _out: &mut Out) {}
    /// Called at 50 Hz while the robot moves, 10 Hz while it rests, and less when nobody listens.
    fn look(&mut self, _robot: &Robot, _state: &State, _out: &mut Out) {}
}

pub struct Views(Vec<Box<dyn View>>);

impl Views {
    pub fn new(layout: &Layout) -> Self {
        let mut views = Self(Vec::new());
        views.add([events::Safety]);
        views.add([events::Commands::default()]);
        views.add([diagnostics::Diagnostics::default()]);
        views.add(frames::Frames::new(layout));
        views.add(layout.arm.as_ref().map(readings::ArmReadings::new));
        views.add(layout.car.as_ref().map(readings::CarReadings::new));
        views.add(markers::Markers::new(layout));
        views.add(objects::Objects::new(layout));
        layout.cameras.iter().for_each(|camera| camera.add_to(&mut views));
        views
    }

    pub fn add(&mut self, views: impl IntoIterator<Item = impl View + 'static>) {
        self.0.extend(views.into_iter().map(|view| Box::new(view) as Box<dyn View>));
    }

    pub fn channels(&self) -> Vec<Channel> {
        self.0.iter().flat_map(|view| view.channels()).collect()
    }

    pub fn into_loop(self, name: &'static str, robot: &Robot, sink: impl Sink + 'static) -> Loop {
        let notify = Notify::default();
        let task = ViewLoop {
            events: robot.events().subscribe_patiently(QUEUE, &notify),
            robot: robot.clone(),
            out: Out::new(sink),
            channels: self.channels(),
            views: self.0,
            last_look: None,
            watched: false,
            active_until: Time::ZERO,
        };
        Loop::new(name, &notify, task)
    }
}

struct ViewLoop {
    robot: Robot,
    events: Subscription,
    views: Vec<Box<dyn View>>,
    channels: Vec<Channel>,
    out: Out,
    last_look: Option<Time>,
    watched: bool,
    active_until: Time,
}

impl Task for ViewLoop {
    fn step(&mut self, now: Time) -> Time {
        self.take_events(now);
        if self.last_look.is_none() {
            self.views.iter_mut().for_each(|view| view.begin(&self.robot, &mut self.out));
        }
        if now >= self.due(now) {
            self.look(now);
        }
        self.out.settle();
        self.due(now)
    }
}

/// Shows the last events, those of the server's exit, so that a recording ends with the state that they left.
impl Drop for ViewLoop {
    fn drop(&mut self) {
        let now = self.robot.clock().now();
        self.take_events(now);
        self.look(now);
    }
}

impl ViewLoop {
    fn due(&self, now: Time) -> Time {
        let period = match (self.watched, now < self.active_until) {
            (false, _) => UNWATCHED_PERIOD,
            (true, false) => IDLE_PERIOD,
            (true, true) => PERIOD,
        };
        self.last_look.map_or(now, |last| last + period)
    }

    fn take_events(&mut self, now: Time) {
        self.out.advance_to(now);
        // No more than a queueful, so that a flood cannot hold up the rest of a step.
        let mut heard: Vec<_> = self.events.queue.try_iter().take(QUEUE).collect();
        let count = self.events.take_lost();
        heard.extend((count > 0).then(|| self.robot.events().stamp(EventKind::Lost { count }).into()));
        for event in &heard {
            self.views.iter_mut().for_each(|view| view.on_event(&self.robot, event, &mut self.out));
            if matches!(event.what, EventKind::Command { .. }) {
                self.active_until = now + ACTIVE_HOLD;
            }
        }
    }

    fn look(&mut self, now: Time) {
        self.last_look = Some(now);
        self.watched = self.channels.iter().any(|channel| !channel.latched && self.out.is_wanted(channel));
        let state = self.robot.state();
        let arm_moves = state.arm.as_ref().is_some_and(|arm| arm.fault.is_none() && !arm.is_at_rest());
        if state.moving || arm_moves || state.base.as_ref().is_some_and(|base| base.speed != 0.0) {
            self.active_until = now + ACTIVE_HOLD;
        }
        self.views.iter_mut().for_each(|view| view.look(&self.robot, &state, &mut self.out));
    }
}

/// Replaces each NUL, since a string on the wire ends at its first.
fn text(from_outside: &str) -> String {
    from_outside.replace('\0', "\u{fffd}")
}
