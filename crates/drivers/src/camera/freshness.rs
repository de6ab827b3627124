//! Which frame of a stream that was already running was exposed after a picture was asked for.

use std::time::Duration;

/// A stream that lags by less than this share of the timeout is waited for. One that lags by more could never be,
/// so it is taken to be stamped by another clock: a simulator's, or that of a computer with no time server.
const AWAITED_SHARE: f64 = 0.8;

/// Decides whether a frame is new enough. Stamps and dates are seconds since 1970.
pub struct Freshness {
    asked: f64,
    warm_up: Duration,
    max_lag: f64,
    last_stamp: Option<f64>,
}

impl Freshness {
    pub fn new(asked: f64, warm_up: Duration, timeout_s: f64) -> Self {
        Self { asked, warm_up, max_lag: timeout_s * AWAITED_SHARE, last_stamp: None }
    }

    /// Checks each frame as it comes. An error says why it will not do.
    pub fn check(&mut self, stamp: f64, date: f64, waited: Duration) -> Result<(), &'static str> {
        match self.last_stamp.replace(stamp) {
            // The first may have waited in a queue.
            None => Err("only one frame came, which may be old"),
            Some(last) if stamp <= last && stamp != 0.0 => Err("the frames' stamps do not advance"),
            _ if (date - self.max_lag..self.asked).contains(&stamp) => Err("only frames from before the call came"),
            _ if (self.asked..=date).contains(&stamp) || waited >= self.warm_up => Ok(()),
            _ => Err("no frame came after the warm-up"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASKED: f64 = 1_800_000_000.0;

    /// Which frame is taken, of frames with these stamps that come 0.2 s apart.
    fn taken(stamps: [f64; 5]) -> Option<usize> {
        let mut freshness = Freshness::new(ASKED, Duration::from_millis(500), 5.0);
        stamps.iter().enumerate().position(|(index, &stamp)| {
            let waited = Duration::from_millis(200) * index as u32;
            freshness.check(stamp, ASKED + waited.as_secs_f64(), waited).is_ok()
        })
    }

    #[test]
    fn on_our_clock_the_stamp_decides_and_on_any_other_the_warm_up_does() {
        let lagging = |seconds: f64| [0.0, 0.2, 0.4, 0.6, 0.8].map(|since| ASKED + since - seconds);
        assert_eq!(taken(lagging(0.05)), Some(1));
        assert_eq!(taken(lagging(0.7)), Some(4));
        assert_eq!(taken(lagging(3.9)), None);
        assert_eq!(taken(lagging(4.1)), Some(3));
        assert_eq!(taken(lagging(40.0)), Some(3));
        assert_eq!(taken([ASKED - 50.0, ASKED - 40.0, ASKED - 40.0, ASKED - 40.0, ASKED - 40.0]), None);
        assert_eq!(taken(lagging(-5.0)), Some(3));
        assert_eq!(taken([12.0, 12.2, 12.4, 12.6, 12.8]), Some(3));
        assert_eq!(taken([0.0; 5]), Some(3));
        assert_eq!(taken([12.0; 5]), None);
    }
}
