//! The charge of the PiCar-X's pack, two lithium-ion cells in series, told from its voltage.

use std::collections::VecDeque;
use std::time::Duration;

use reins_model::{Battery, Time};

/// The voltage under which the pack counts as flat. It cuts off at 6 V, and dips under load.
pub const FLAT_VOLTS: f64 = 6.5;
/// The voltage at which a flat pack counts as charged again. It creeps up a little by itself when it rests.
const REVIVED_VOLTS: f64 = 6.8;
/// Volts at rest, and percent: a typical 18650's curve, not one measured on this pack.
const CURVE: [(f64, f64); 9] = [
    (6.0, 0.0),
    (FLAT_VOLTS, 5.0),
    (6.9, 10.0),
    (7.1, 20.0),
    (7.3, 35.0),
    (7.5, 50.0),
    (7.8, 70.0),
    (8.1, 88.0),
    (8.4, 100.0),
];
/// How long the voltage takes to come back after a load.
const RECOVERY: Duration = Duration::from_secs(2);
const SAMPLE_PERIOD: Duration = Duration::from_secs(1);
const SAMPLES: usize = 5;

fn percent_at(volts: f64) -> f64 {
    let above = CURVE.partition_point(|&(point, _)| point < volts).clamp(1, CURVE.len() - 1);
    let ((low, least), (high, most)) = (CURVE[above - 1], CURVE[above]);
    (least + (most - least) * (volts - low) / (high - low)).clamp(0.0, 100.0)
}

/// The battery gauge. It takes the median of the last readings at rest, which no dip under load can move.
#[derive(Default)]
pub struct Gauge {
    at_rest: VecDeque<f64>,
    next_sample: Time,
    flat: bool,
}

impl Gauge {
    pub fn note_load(&mut self, now: Time) {
        self.next_sample = now + RECOVERY;
    }

    pub fn read(&mut self, now: Time, volts: f64) -> Battery {
        if now >= self.next_sample || self.at_rest.is_empty() {
            self.next_sample = self.next_sample.max(now + SAMPLE_PERIOD);
            self.at_rest.push_front(volts);
            self.at_rest.truncate(SAMPLES);
        }
        let mut sorted = Vec::from(self.at_rest.clone());
        sorted.sort_by(f64::total_cmp);
        let resting = sorted[sorted.len() / 2];
        self.flat = resting < if self.flat { REVIVED_VOLTS } else { FLAT_VOLTS };
        Battery { volts, percent: percent_at(resting), flat: self.flat, settled: sorted.len() == SAMPLES }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percent_follows_the_curve_and_stays_in_range() {
        let percents = [0.0, 6.0, 6.9, 7.0, 7.1, 8.4, 9.9].map(|volts| percent_at(volts).round());
        assert_eq!(percents, [0.0, 0.0, 10.0, 15.0, 20.0, 100.0, 100.0]);
    }

    #[test]
    fn flat_begins_under_6_5_volts_and_ends_at_6_8() {
        let (mut gauge, mut second) = (Gauge::default(), 0.0);
        let mut flat_at = |volts| {
            let readings = (0..5).map(|_| {
                second += 1.0;
                gauge.read(second.into(), volts).flat
            });
            readings.last().unwrap()
        };
        assert_eq!([6.5, 6.49, 6.79, 6.8, 6.5].map(&mut flat_at), [false, true, true, false, false]);
    }
}
