//! A topic has nowhere to answer, so its refusals go to the log.

use std::time::Duration;

use crate::model::{Refusal, Time};

const WARN_EVERY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct RefusalLog {
    next: Time,
}

impl RefusalLog {
    pub fn warn(&mut self, now: Time, topic: &str, refusal: &Refusal) {
        if now >= self.next {
            self.next = now + WARN_EVERY;
            tracing::warn!("{topic} is refused as {}: {refusal}", refusal.code);
        }
    }
}
