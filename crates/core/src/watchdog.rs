//! The watchdogs of a device's control loop: for the loop itself, and for its bus.

use std::time::Duration;

use crate::Time;

/// A control loop's period while anything moves: 50 Hz.
pub const PERIOD: Duration = Duration::from_millis(20);
/// Its period at rest: often enough to watch heat and the floor, and seldom enough to cost nothing.
pub const IDLE_PERIOD: Duration = Duration::from_millis(100);
/// A loop or its feedback that is this late during motion latches a stop.
pub const STALE_AFTER: Duration = Duration::from_millis(200);

/// What a loop has to do as a step begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Idle,
    /// A motion waits to begin.
    Waiting,
    Moving,
}

/// Notices a control loop that has been held up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Watchdog {
    last_step: Option<Time>,
    gap: Duration,
}

impl Watchdog {
    /// Begins a step, and says whether it comes so late that a stop must be latched.
    #[must_use]
    pub fn has_stalled(&mut self, now: Time, activity: Activity) -> bool {
        self.gap = self.last_step.replace(now).map_or(Duration::ZERO, |last| now - last);
        match activity {
            Activity::Idle => false,
            Activity::Waiting => self.gap > STALE_AFTER + IDLE_PERIOD,
            Activity::Moving => self.gap > STALE_AFTER,
        }
    }

    /// The time from the step before to this one.
    pub fn gap(&self) -> Duration {
        self.gap
    }

    /// Whether this step is young enough to write. A process that was frozen within it knows nothing of the present.
    pub fn may_write(&self, now: Time) -> bool {
        self.last_step.is_some_and(|began| now - began <= STALE_AFTER)
    }
}

/// Times a bus that fails. A few lost exchanges are borne with.
#[derive(Clone, Debug, Default)]
pub struct FaultTimer(Option<Time>);

impl FaultTimer {
    pub fn on_exchange(&mut self, now: Time, failed: bool) {
        self.0 = failed.then(|| self.0.unwrap_or(now));
    }

    /// Whether the bus has failed for so long that it counts as lost.
    pub fn has_expired(&self, now: Time) -> bool {
        self.0.is_some_and(|since| now - since >= STALE_AFTER)
    }
}
