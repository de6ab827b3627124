//! Near its balance, no weight keeps a joint on one side of its gears' play, and correcting it at full gain makes it swing.

/// Each time that a joint turns round within this many seconds of the last, it keeps only this share of its gain.
const SWING: (f64, f64) = (0.45, 0.25);
/// A joint that is slower than this, in ticks/s, has no direction.
const SWING_SPEED: f64 = 30.0;
/// The time constant with which the gain comes back once the swinging is over, in seconds.
const RECOVERY: f64 = 0.4;

#[derive(Clone, Copy, Debug)]
pub struct Swings {
    direction: f64,
    seconds_since_turn: f64,
    /// The share of the gain that is in use.
    pub gain: f64,
}

impl Default for Swings {
    fn default() -> Self {
        Self { direction: 0.0, seconds_since_turn: f64::INFINITY, gain: 1.0 }
    }
}

impl Swings {
    pub fn note(&mut self, speed: f64, seconds: f64) {
        self.seconds_since_turn += seconds;
        let is_recent = self.seconds_since_turn < SWING.0;
        if speed.abs() > SWING_SPEED && std::mem::replace(&mut self.direction, speed.signum()) == -speed.signum() {
            (self.seconds_since_turn, self.gain) = (0.0, self.gain * if is_recent { SWING.1 } else { 1.0 });
        } else if !is_recent {
            self.gain = 1.0 - (1.0 - self.gain) * (-seconds / RECOVERY).exp();
        }
    }
}
