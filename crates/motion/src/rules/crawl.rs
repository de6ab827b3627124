//! Lets motors that have no slow range follow a slow stream, by driving and pausing in turn.

use std::time::Duration;

/// How long each push lasts. A shorter one might not start the car.
const PUSH_SECONDS: f64 = 0.1;

/// Drives a slow stream in pushes. The car never goes further than asked, because each push is earned first.
#[derive(Default)]
pub struct Crawl {
    /// How far the stream has asked for and the car has not gone, in metres. Negative is backward.
    owed: f64,
}

impl Crawl {
    /// The speed to drive at now. Over the `span` since the last call, `driven` was in force.
    pub fn speed(&mut self, asked: f64, slowest: f64, driven: f64, span: Duration) -> f64 {
        if asked == 0.0 || asked.abs() >= slowest {
            self.owed = 0.0;
            return asked;
        }
        let (seconds, push) = (span.as_secs_f64(), slowest * PUSH_SECONDS);
        let ahead = ((self.owed + (asked - driven) * seconds) * asked.signum()).clamp(0.0, 2.0 * push);
        self.owed = ahead.copysign(asked);
        let goes_on = driven * asked > 0.0 && ahead >= (slowest - asked.abs()) * seconds;
        if goes_on || ahead >= push { slowest.copysign(asked) } else { 0.0 }
    }
}
