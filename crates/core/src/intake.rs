//! Dates what an adapter reads from queues that do not say how long it has waited there, as DDS's do not.

use std::time::Duration;

use crate::streams::Streams;
use crate::{Caller, Epoch, STREAM_LEASE, Staleness, Time};

/// A request that reins sends to itself counts only if it arrives within this time.
pub const MAX_DELIVERY: Duration = Duration::from_secs(1);
/// An adapter reads at least this often.
const READ_PERIOD: Duration = Duration::from_millis(250);
/// Reads that are further apart show that the process was frozen.
const STALL: Duration = Duration::from_millis(500);
/// How long after a stall old messages may still be handed over.
const CATCHING_UP: Duration = Duration::from_millis(200);

pub fn is_overdue(sent: Time, now: Time) -> bool {
    now - sent >= MAX_DELIVERY
}

/// What is known of the age of everything that one read brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Batch {
    pub now: Time,
    /// The epoch from before any stop or halt in this batch, and from before the stall if there was one.
    pub epoch: Epoch,
    /// The process has just come out of a stall, so the batch may be of any age.
    pub after_stall: bool,
    /// A clock that stands still through a stall. Only by this one is a sender silent.
    listened: Time,
}

/// Watches an adapter's reads for a stall.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Intake {
    last: Batch,
    caught_up: Time,
}

impl Intake {
    pub fn new(now: Time, epoch: Epoch) -> Self {
        Self { last: Batch { now, epoch, after_stall: false, listened: Time::ZERO }, caught_up: Time::ZERO }
    }

    /// Dates a read that has just ended. `epoch` is the gate's, before anything of this read is acted on.
    pub fn on_read(&mut self, now: Time, epoch: Epoch) -> Batch {
        let gap = now - self.last.now;
        if gap > STALL {
            self.caught_up = now + CATCHING_UP;
        }
        self.last = match now < self.caught_up {
            true => Batch { now, after_stall: true, ..self.last },
            false => Batch { now, epoch, after_stall: false, listened: self.last.listened + gap.min(READ_PERIOD) },
        };
        self.last
    }

    /// The latest time for the next read.
    pub fn next_read(&self) -> Time {
        if self.last.after_stall { self.caught_up } else { self.last.now + READ_PERIOD }
    }
}

/// Dates the requests of a queue that gives one for each read. Those behind the first are as old as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Backlog(Option<Epoch>);

impl Backlog {
    /// The epoch of what this read brought from the queue, if it brought anything.
    pub fn on_read(&mut self, batch: &Batch, brought_any: bool) -> Epoch {
        let epoch = self.0.unwrap_or(batch.epoch);
        self.0 = brought_any.then_some(epoch);
        epoch
    }

    /// Whether more may be waiting, so that the queue should be read again at once.
    pub fn may_have_more(&self) -> bool {
        self.0.is_some()
    }
}

/// Dates the messages of one stream, of which an adapter passes on only some. The gate would take the gaps for pauses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StreamIntake {
    all_heard: Streams,
    is_old: bool,
    last_passed_on: Time,
}

impl StreamIntake {
    /// Notes a message, whether or not it will be passed on.
    pub fn on_message(&mut self, batch: &Batch, caller: &Caller, is_zero: bool) {
        self.is_old = !self.all_heard.on_message(batch.listened, caller, batch.epoch, true, is_zero);
    }

    /// Dates the newest message as it is passed on. `age` is by its own stamp.
    pub fn pass_on(&mut self, now: Time, age: Duration, is_zero: bool) -> Option<Staleness> {
        // While the gate still knows the stream it refuses for itself, and can name a stop as the cause.
        let may_be_forgotten = now - self.last_passed_on > STREAM_LEASE / 2;
        if let Some(old) = Staleness::of_stamp(age, STREAM_LEASE).filter(|_| !is_zero) {
            Some(old)
        } else if self.is_old && may_be_forgotten {
            Some(Staleness::OldStream)
        } else {
            self.last_passed_on = now;
            None
        }
    }
}
