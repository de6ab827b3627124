//! When the guard acts.

use std::time::Duration;

use super::{DRIVING, LATCHED, STILL};
use crate::model::Time;
use crate::safety::STALE_AFTER;

/// The time between zeros. A server that wakes in the middle of a write turns a wheel for this long at most.
const REPEAT: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Watch {
    /// When the server last drove, unless it has braked since.
    drove: Option<Time>,
    /// When the next zero is due. Only a latched stop ends them.
    next_zero: Option<Time>,
}

impl Watch {
    pub fn on_message(&mut self, now: Time, message: u8) {
        match message {
            DRIVING => self.drove = Some(now),
            STILL => self.drove = None,
            LATCHED => *self = Self::default(),
            _ => {}
        }
    }

    pub fn is_tripped(&self) -> bool {
        self.next_zero.is_some()
    }

    /// Whether the wheels may be turning. A server that ends now leaves a stop behind.
    pub fn is_driving(&self) -> bool {
        self.drove.is_some() || self.is_tripped()
    }

    /// When the motors must be zeroed, if nothing is heard before.
    pub fn due(&self) -> Option<Time> {
        self.next_zero.or(self.drove.map(|drove| drove + STALE_AFTER))
    }

    /// Whether to zero the motors now.
    pub fn step(&mut self, now: Time) -> bool {
        let acts = self.due().is_some_and(|due| now >= due);
        if acts {
            self.next_zero = Some(now + REPEAT);
        }
        acts
    }
}

/// Decides how long the guard goes on zeroing the motors after its server has died during a drive.
pub struct Aftermath {
    died: Time,
    landed: u32,
}

impl Aftermath {
    pub const PERIOD: Duration = REPEAT;
    /// Two seconds of zeros. A dead server writes no more, and the owner's next program must get its car.
    const ENOUGH_ZEROS: u32 = 200;
    /// How long the guard keeps trying. A HAT that is silent for this long has been switched off.
    const TIMEOUT: Duration = Duration::from_secs(30);

    pub fn new(died: Time) -> Self {
        Self { died, landed: 0 }
    }

    pub fn has_landed(&self) -> bool {
        self.landed > 0
    }

    /// Whether the guard may leave, after a zero that `landed` or not.
    pub fn is_over(&mut self, now: Time, landed: bool, has_successor: bool) -> bool {
        self.landed += u32::from(landed);
        (has_successor && self.has_landed()) || self.landed >= Self::ENOUGH_ZEROS || now - self.died >= Self::TIMEOUT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(milliseconds: u64) -> Time {
        Time::ZERO + Duration::from_millis(milliseconds)
    }

    #[test]
    fn a_drive_that_goes_silent_for_200_ms_is_zeroed_every_10_ms_until_a_stop_is_latched() {
        let mut watch = Watch::default();
        watch.on_message(at(0), DRIVING);
        watch.on_message(at(100), crate::app::guard::ALIVE);
        assert_eq!([199, 200, 209, 210].map(|time| watch.step(at(time))), [false, true, false, true]);
        for (time, message) in [(220, DRIVING), (230, STILL)] {
            watch.on_message(at(time), message);
            assert!(watch.step(at(time)));
        }
        watch.on_message(at(235), LATCHED);
        assert!(!watch.step(at(9000)) && !watch.is_driving());
    }

    #[test]
    fn a_server_that_stalls_with_its_wheels_at_rest_is_left_alone() {
        let mut watch = Watch::default();
        watch.on_message(at(0), DRIVING);
        watch.on_message(at(20), STILL);
        assert!(!watch.step(at(9000)) && !watch.is_driving());
    }

    #[test]
    fn an_orphan_leaves_for_a_successor_or_after_enough_zeros_but_not_before_one_has_landed() {
        let mut orphan = Aftermath::new(at(0));
        assert!(!orphan.is_over(at(29_999), false, true));
        assert!(orphan.is_over(at(30_000), false, false));
        assert!(Aftermath::new(at(0)).is_over(at(0), true, true));
        let mut orphan = Aftermath::new(at(0));
        assert_eq!((1..).find(|&zero| orphan.is_over(at(zero * 10), true, false)), Some(200));
    }
}
