//! Keeps a stream that was flowing before a stop, a halt or a GO from moving the car after it.

use crate::model::{BaseLimits, Caller, Code, Epoch, Refusal, Time};

struct Stream {
    caller: Caller,
    last_heard: Time,
    /// The epoch in which it last began afresh. `None` once it has flowed with no GO.
    begun_in: Option<Epoch>,
}

/// Holds the streams heard within one lease, which is one for each topic at most.
#[derive(Default)]
pub struct Streams(Vec<Stream>);

impl Streams {
    pub fn hear(
        &mut self,
        now: Time,
        caller: &Caller,
        (epoch, go): (Epoch, bool),
        is_zero: bool,
    ) -> Result<(), Refusal> {
        self.0.retain(|stream| now - stream.last_heard < BaseLimits::STREAM_LEASE);
        let known = self.0.iter().position(|stream| stream.caller == *caller).map(|index| self.0.swap_remove(index));
        let begun_in =
            if is_zero { Some(epoch) } else { known.map_or(Some(epoch), |stream| stream.begun_in).filter(|_| go) };
        self.0.push(Stream { caller: caller.clone(), last_heard: now, begun_in });
        if begun_in == Some(epoch) {
            return Ok(());
        }
        let pause = BaseLimits::STREAM_LEASE.as_secs_f64();
        let message = format!(
            "This stream began before the robot was halted or got GO. Send a zero speed, or pause for {pause} s."
        );
        Err(Refusal::new(Code::Cancelled, message))
    }
}
