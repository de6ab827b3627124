//! A push that moves an unloaded joint which friction holds, but is too small and too brief to cross any play.

use reins_model::Range;

/// The push's size, in ticks.
const PUSH: Range = Range::new(-3.0, 3.0);
const SECONDS: f64 = 0.09;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Nudge {
    #[default]
    Due,
    Tried {
        from: f64,
        error: f64,
        seconds: f64,
    },
    Over,
    /// The joint has play.
    Unwise,
}

impl Nudge {
    pub fn give(correction: &mut f64, position: f64, error: f64) -> Self {
        // What is left of a push the other way would undo it.
        *correction = PUSH.clamp(error) + if *correction * error > 0.0 { *correction } else { 0.0 };
        Self::Tried { from: position, error, seconds: 0.0 }
    }

    /// Ends the nudge in time. A joint that has moved gets its whole error made up. From any other it is taken back.
    pub fn follow_up(&mut self, correction: &mut f64, position: f64, passed: f64) {
        let Self::Tried { from, error, seconds } = self else { return };
        *seconds += passed;
        if *seconds >= SECONDS {
            *correction += if position == *from { 0.0 } else { *error } - PUSH.clamp(*error);
            *self = Self::Over;
        }
    }
}
