//! Keeps a stream that was flowing before a stop, a halt or a GO from moving the car after it.

use std::time::Duration;

use crate::{Caller, Epoch, Time};

/// How long one message of a stream such as `cmd_vel` turns the wheels. A stream that is silent for this long has ended.
pub const STREAM_LEASE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Stream {
    caller: Caller,
    last_heard: Time,
    /// The epoch in which it last began afresh. `None` once it has flowed with no GO.
    begun_in: Option<Epoch>,
}

/// The streams heard within one lease, which is one for each topic at most.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Streams(Vec<Stream>);

impl Streams {
    /// Notes a message, and says whether its stream began in this epoch. A zero begins it afresh.
    pub fn on_message(&mut self, now: Time, caller: &Caller, epoch: Epoch, go: bool, is_zero: bool) -> bool {
        self.0.retain(|stream| now - stream.last_heard < STREAM_LEASE);
        let known = self.0.iter().position(|stream| stream.caller == *caller).map(|index| self.0.swap_remove(index));
        let begun_in =
            if is_zero { Some(epoch) } else { known.map_or(Some(epoch), |stream| stream.begun_in).filter(|_| go) };
        self.0.push(Stream { caller: caller.clone(), last_heard: now, begun_in });
        begun_in == Some(epoch)
    }
}
