//! Which frame of a stream that was already running was exposed after a picture was asked for.

use std::time::Duration;

use crate::model::rounded;

/// A stamp that is older than this many seconds is from another clock, such as a simulator's.
const OTHER_CLOCK: f64 = 86_400.0;

/// Stamps and dates are seconds since 1970.
pub struct Freshness {
    asked: f64,
    warm_up: Duration,
    first_stamp: Option<f64>,
}

impl Freshness {
    pub fn new(asked: f64, warm_up: Duration) -> Self {
        Self { asked, warm_up, first_stamp: None }
    }

    /// For each frame as it comes. An error says why it will not do.
    pub fn judge(&mut self, stamp: f64, date: f64, waited: Duration) -> Result<(), String> {
        let first = self.first_stamp;
        self.first_stamp.get_or_insert(stamp);
        match first {
            _ if (self.asked - OTHER_CLOCK..self.asked).contains(&stamp) => Err(format!(
                "only old frames came, the last by its stamp {} s old; check that the two clocks agree",
                rounded(date - stamp, 1)
            )),
            // The first may have waited in a queue, with a stamp from a clock that is ahead.
            None => Err("only one frame came, which may be old".to_owned()),
            Some(first) if stamp == first && stamp != 0.0 => Err("the same frame came again and again".to_owned()),
            _ if (self.asked..=date).contains(&stamp) || waited >= self.warm_up => Ok(()),
            _ => Err("no frame came after the warm-up".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASKED: f64 = 1_800_000_000.0;

    /// Which frame is taken, of frames with these stamps that come 0.2 s apart.
    fn taken(stamps: [f64; 5]) -> Option<usize> {
        let mut freshness = Freshness::new(ASKED, Duration::from_millis(500));
        stamps.iter().enumerate().position(|(index, &stamp)| {
            let waited = Duration::from_millis(200) * index as u32;
            freshness.judge(stamp, ASKED + waited.as_secs_f64(), waited).is_ok()
        })
    }

    #[test]
    fn on_our_clock_the_stamp_decides_and_on_any_other_the_warm_up_does() {
        let lagging = |seconds: f64| [0.0, 0.2, 0.4, 0.6, 0.8].map(|since| ASKED + since - seconds);
        assert_eq!(taken(lagging(0.05)), Some(1));
        assert_eq!(taken(lagging(0.7)), Some(4));
        assert_eq!(taken(lagging(5.0)), None);
        assert_eq!(taken(lagging(-5.0)), Some(3));
        assert_eq!(taken([12.0, 12.2, 12.4, 12.6, 12.8]), Some(3));
        assert_eq!(taken([0.0; 5]), Some(3));
        assert_eq!(taken([12.0; 5]), None);
    }
}
