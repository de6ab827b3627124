//! Tells a gripper that presses on something from one that is still closing.

use std::time::Duration;

use reins_model::Time;

use super::Feedback;

/// A jaw that has pressed for this long without closing further has met something.
const PRESSING_FOR: Duration = Duration::from_millis(80);
/// A jaw that moves no more ticks than this stands still. The slowest free jaw closes four times as far in that time.
const STANDSTILL: i32 = 6;
/// How many ticks a firm jaw may move, so that a grip outlasts the gears' play and a slight slip.
const SLIP: i32 = 30;

#[derive(Clone, Copy, Default)]
pub struct Squeeze {
    /// Since when the jaw has pressed in one place, and where.
    pressing: Option<(Time, i32)>,
    firm: bool,
    has_read: bool,
}

impl Squeeze {
    pub fn is_firm(self) -> bool {
        self.firm
    }

    pub fn update(&mut self, now: Time, jaw: &Feedback) {
        let tolerance = if self.firm { SLIP } else { STANDSTILL };
        let in_place = self.pressing.filter(|(_, position)| (position - jaw.position).abs() <= tolerance);
        self.pressing = jaw.presses().then(|| in_place.unwrap_or((now, jaw.position)));
        // A grip that an earlier server left is known from the first reading.
        let found = !std::mem::replace(&mut self.has_read, true) && jaw.speed == 0;
        let lasted = in_place.is_some_and(|(since, _)| self.firm || now - since >= PRESSING_FOR);
        self.firm = jaw.presses() && (lasted || found);
    }
}
