//! Makes up for sag. A servo's drive is proportional to its error, so a loaded joint rests short
//! of its goal. The goal is therefore set beyond the path, by a correction that is learnt on the way.
//!
//! All angles here are in ticks.

use crate::model::Range;

/// 8°. A real arm sags by up to 5°.
pub const MOST_CORRECTION: f64 = 91.0;
/// A joint may trail its path by this many seconds. That is lag, which passes, and not sag.
pub const LAG: f64 = 0.15;
/// The share of an error that is made up in a second.
const GAIN: f64 = 8.0;
/// Likewise while friction holds the joint. A reversal must cross degrees of it before anything moves.
const GAIN_AT_REST: f64 = 22.0;
/// In ticks/s. A correction that grew faster would overshoot when the joint breaks free.
const FASTEST_CORRECTION: f64 = 200.0;
/// In ticks/s. A slower joint is at rest.
const CREEP: f64 = 10.0;
/// The weight of each new reading in the speed. A single tick in a period is already 50 ticks/s.
const SPEED_SMOOTHING: f64 = 0.3;
/// A servo does not answer an error this small.
const DEAD_ZONE: f64 = 1.0;
/// A joint that moves within 2° of its path is taken to be free.
const ON_PATH: f64 = 23.0;

#[derive(Clone, Copy, Debug)]
pub struct Tracker {
    position: f64,
    speed: f64,
    correction: f64,
    load_offset: f64,
}

fn between(a: f64, b: f64) -> Range {
    Range::new(a.min(b), a.max(b))
}

impl Tracker {
    /// Begins with the offset that already carries the joint.
    pub fn new(position: f64, offset: f64) -> Self {
        let correction = Range::symmetric(MOST_CORRECTION).clamp(offset);
        Self { position, speed: 0.0, correction, load_offset: correction }
    }

    /// Learns from a joint that is at `position`, `seconds` after the last call. Its path is at `wanted`,
    /// was at `recent` a period ago, and was at `earlier` [`LAG`] ago. Gives the correction's rate of change.
    pub fn learn(&mut self, position: f64, [wanted, recent, earlier]: [f64; 3], seconds: f64) -> f64 {
        if seconds <= 0.0 {
            return 0.0;
        }
        let travel = position - std::mem::replace(&mut self.position, position);
        self.speed += (travel / seconds - self.speed) * SPEED_SMOOTHING;
        // A joint that stands still is not lagging but stuck.
        let (gain, excused) = if self.speed.abs() > CREEP { (GAIN, earlier) } else { (GAIN_AT_REST, recent) };
        let off_path = between(wanted, excused).clamp(position) - position;
        if travel != 0.0 && off_path.abs() <= ON_PATH {
            self.load_offset = self.correction;
        }
        // What the joint is already making up needs no more correction.
        let error = off_path - between(0.0, self.speed * LAG).clamp(off_path);
        let rate = if error.abs() > DEAD_ZONE { Range::symmetric(FASTEST_CORRECTION).clamp(gain * error) } else { 0.0 };
        self.correction = Range::symmetric(MOST_CORRECTION).clamp(self.correction + rate * seconds);
        rate
    }

    /// What to add to the path to get the goal.
    pub fn correction(&self) -> f64 {
        self.correction
    }

    /// The correction when the joint last moved freely. What was added since may be a push on an obstacle.
    pub fn load_offset(&self) -> f64 {
        self.load_offset
    }
}
