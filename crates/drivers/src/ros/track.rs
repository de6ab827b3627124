//! Whether a reported coordinate is moving, judged by its positions alone: reported velocities are
//! often absent, NaN, always zero or noisy.

use std::time::Duration;

use reins_model::Time;

#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub position: f64,
    pub heard: Time,
    /// When it last moved, and where to.
    anchor: (Time, f64),
    rate: f64,
}

impl Track {
    /// How long without motion counts as still: longer than the gap between two reports at 10 Hz.
    const STILL_AFTER: Duration = Duration::from_millis(150);

    pub fn new(now: Time, position: f64) -> Self {
        Self { position, heard: now, anchor: (now, position), rate: 0.0 }
    }

    /// Takes a report. A change of less than `noise` is no motion.
    pub fn on_message(&mut self, now: Time, position: f64, noise: f64) {
        let (since, from) = self.anchor;
        if (position - from).abs() > noise {
            let span = (now - since).clamp(Duration::from_millis(1), Self::STILL_AFTER);
            (self.anchor, self.rate) = ((now, position), (position - from) / span.as_secs_f64());
        }
        (self.position, self.heard) = (position, now);
    }

    pub fn is_still(&self) -> bool {
        self.heard - self.anchor.0 >= Self::STILL_AFTER
    }

    /// Its speed: zero when it is still, or has only just been heard of.
    pub fn velocity(&self) -> f64 {
        if self.is_still() { 0.0 } else { self.rate }
    }
}
