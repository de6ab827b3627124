//! The way from a view to the live topics or a recording.

use std::time::Duration;

use crate::bag::{Channel, Message, Outlet, encode, messages};
use crate::model::Time;

/// Where the messages go.
pub trait Sink: Send {
    /// What stamps say at this moment, counted from 1970 or from the start of simulated time.
    fn date(&self, now: Time) -> Duration;
    /// Whether anybody would get a message on this topic.
    fn wants(&self, topic: &str) -> bool;
    fn send(&mut self, topic: &str, now: Time, bytes: &[u8]);
    /// Follows each batch of messages, at least four times a second.
    fn settle(&mut self, _now: Time) {}
}

/// The sink, and the time of the present step.
pub struct Out {
    sink: Box<dyn Sink>,
    now: Time,
    date: Duration,
}

impl Out {
    pub(super) fn new(sink: impl Sink + 'static) -> Self {
        Self { sink: Box::new(sink), now: Time::ZERO, date: Duration::ZERO }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// Whether anybody would get a message. A latched one is always wanted, for whoever subscribes later.
    pub fn is_wanted(&self, channel: &Channel) -> bool {
        channel.latched || self.sink.wants(&channel.name)
    }

    /// Sends a message. `build` gets the present stamp, and runs only if the message is wanted.
    pub fn send<M: Message>(&mut self, outlet: &Outlet<M>, build: impl FnOnce(messages::Time) -> M) {
        self.send_as_of(self.now, outlet, build);
    }

    /// As [`Self::send`], with the stamp of the moment at which a reading was taken.
    pub fn send_as_of<M: Message>(&mut self, taken: Time, outlet: &Outlet<M>, build: impl FnOnce(messages::Time) -> M) {
        let channel = outlet.channel();
        if self.is_wanted(&channel) {
            let stamp = (self.date + (taken - self.now)).saturating_sub(self.now - taken);
            self.sink.send(&channel.name, self.now, &encode(&build(stamp.into())));
        }
    }

    pub(super) fn advance_to(&mut self, now: Time) {
        (self.now, self.date) = (now, self.sink.date(now));
    }

    pub(super) fn settle(&mut self) {
        self.sink.settle(self.now);
    }
}

/// Lets each reading through once.
#[derive(Default)]
pub struct Fresh(Option<Time>);

impl Fresh {
    pub fn is_new(&mut self, taken: Time) -> bool {
        self.0.replace(taken) != Some(taken)
    }
}

/// Lets one look through each second.
#[derive(Default)]
pub struct EverySecond(Time);

impl EverySecond {
    pub fn is_due(&mut self, now: Time) -> bool {
        let due = now >= self.0;
        if due {
            self.0 = now + Duration::from_secs(1);
        }
        due
    }
}
