//! Keeps a stream that was flowing before a stop or a halt from carrying on after it.

use crate::model::{BaseLimits, Caller, Code, Epoch, Refusal, Time};

struct Stream {
    caller: Caller,
    last_heard: Time,
    /// The epoch in which it last began afresh.
    begun_in: Epoch,
}

/// Holds the streams heard within one lease, which is one for each topic at most.
#[derive(Default)]
pub struct Streams(Vec<Stream>);

impl Streams {
    pub fn hear(&mut self, now: Time, caller: &Caller, epoch: Epoch, is_zero: bool) -> Result<(), Refusal> {
        self.0.retain(|stream| now - stream.last_heard < BaseLimits::STREAM_LEASE);
        let Some(stream) = self.0.iter_mut().find(|stream| stream.caller == *caller) else {
            self.0.push(Stream { caller: caller.clone(), last_heard: now, begun_in: epoch });
            return Ok(());
        };
        stream.last_heard = now;
        if is_zero {
            stream.begun_in = epoch;
        }
        if stream.begun_in == epoch {
            return Ok(());
        }
        let pause = BaseLimits::STREAM_LEASE.as_secs_f64();
        let message =
            format!("This stream began before the robot was halted. Send a zero speed, or pause for {pause} s.");
        Err(Refusal::new(Code::Cancelled, message))
    }
}
