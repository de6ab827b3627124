//! Makes up for sag. A servo's drive is proportional to its error, so a loaded joint rests short
//! of its goal. The goal is therefore set beyond the path, by a correction that is learnt on the way.
//!
//! All angles here are in ticks.

use crate::model::Range;

/// 8°. A real arm sags by up to 5°.
pub const MOST_CORRECTION: f64 = 91.0;
/// A joint may trail its path by this many seconds. That is lag, which passes, and not sag.
pub const LAG: f64 = 0.15;
/// The share of an error that is made up in a second. More would overshoot on a lagging servo.
const GAIN: f64 = 4.0;
/// A servo does not answer an error this small.
const DEAD_ZONE: f64 = 1.0;
/// A joint this near its path is known to be free.
const ON_PATH: f64 = 6.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tracker {
    correction: f64,
    load_offset: f64,
}

impl Tracker {
    /// Begins with the offset that already carries the joint.
    pub fn carrying(offset: f64) -> Self {
        let correction = Range::symmetric(MOST_CORRECTION).clamp(offset);
        Self { correction, load_offset: correction }
    }

    /// The goal for a joint at `position`, whose path is at `wanted` and was at `earlier`, [`LAG`] ago.
    pub fn goal(&mut self, position: f64, wanted: f64, earlier: f64, seconds: f64) -> f64 {
        let error = Range::new(wanted.min(earlier), wanted.max(earlier)).clamp(position) - position;
        if error.abs() > DEAD_ZONE {
            self.correction = Range::symmetric(MOST_CORRECTION).clamp(self.correction + GAIN * error * seconds);
        }
        if error.abs() <= ON_PATH {
            self.load_offset = self.correction;
        }
        wanted + self.correction
    }

    /// The correction when the joint last kept up. What was added since may be a push on an obstacle.
    pub fn load_offset(&self) -> f64 {
        self.load_offset
    }
}
