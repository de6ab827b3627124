//! Maps the recording's times onto the virtual clock.
//!
//! The gaps between events are kept, rather than their times: when a replay has had to wait for a
//! motion to end, all that follows moves with it. The next long rest makes up for that.

use std::time::Duration;

use crate::model::Time;

/// The longest gap that is played. A longer one changes nothing more, since every GO with an expiry has run out.
const MAX_GAP: Duration = Duration::from_secs(2 * 24 * 3600);
/// How many seconds of a rest are always kept, since the rate limit and the streams look back that far.
const KEPT_REST: f64 = 1.0;

#[derive(Default)]
pub struct Pacer {
    /// The last event's time in the recording, and when it was due in the replay.
    last: Option<(Time, Time)>,
    /// How many seconds the replay is behind the recording.
    behind: f64,
}

impl Pacer {
    /// The gap before an event, and when to play it. `now` is where the last event left the clock.
    pub fn due(&mut self, recorded: Time, now: Time, at_rest: bool) -> (Duration, Time) {
        let (last_recorded, last_due) = self.last.unwrap_or((recorded, now));
        let gap = recorded - last_recorded;
        let kept = gap.min(MAX_GAP).as_secs_f64();
        self.behind += now.seconds() - last_due.seconds();
        let spare = if at_rest { (kept - KEPT_REST).max(0.0) } else { 0.0 };
        let repaid = self.behind.clamp(-spare, spare);
        self.behind -= repaid;
        let due = now + Duration::from_secs_f64(kept - repaid);
        self.last = Some((recorded, due));
        (gap, due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_moves_what_follows_until_a_rest_makes_up_for_it() {
        let mut pace = Pacer::default();
        let mut due = |recorded: f64, now: f64, at_rest| pace.due(recorded.into(), now.into(), at_rest).1.seconds();
        assert_eq!(due(100.0, 0.0, true), 0.0);
        assert_eq!(due(100.5, 2.0, true), 2.5);
        assert_eq!(due(110.5, 2.5, false), 12.5);
        assert_eq!(due(112.0, 12.5, true), 13.5);
        assert_eq!(due(120.0, 13.5, true), 20.0);
    }
}
