//! A servo does not damp what swings in its gears' play. So a joint that outruns its path has its goal taken back.

use reins_model::Range;

/// The goal shifts by this many seconds of the excess speed, and at most by so many ticks.
const SECONDS: f64 = 0.04;
const MAX_SHIFT: Range = Range::symmetric(12.0);
/// The time over which it is judged whether a joint trails its goal, and the share of that for which it must.
const TRAILING: (f64, f64) = (0.15, 0.5);

#[derive(Clone, Copy, Debug, Default)]
pub struct Damping {
    /// For how much of the time the joint has lately been off its goal. One that is always there would only be shaken.
    trailing: f64,
    pub shift: f64,
}

impl Damping {
    /// `excess` is how much further than its path the joint has gone in these seconds.
    pub fn note(&mut self, offset: f64, excess: f64, seconds: f64) {
        self.trailing += (f64::from(offset.abs() > 1.0) - self.trailing) * (1.0 - (-seconds / TRAILING.0).exp());
        self.shift = if self.trailing > TRAILING.1 { MAX_SHIFT.clamp(-SECONDS * excess / seconds) } else { 0.0 };
    }
}
