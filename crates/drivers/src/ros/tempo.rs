//! How fast a controller plays its goals. One with a speed slider, or in a slow simulation, trails the wall clock.
//!
//! A servo's lag must not pass for that. So only a slice counts that the arm follows from its very start.

use std::time::Duration;

use reins_model::{Joints, Range, Time};

use super::slice::{MAX_DURATION, Slice};

/// A controller that is slower still has stopped, which ends the motion.
const RATES: Range = Range::new(0.05, 1.0);
/// Anything faster than this share of the wall clock is the jitter of reports.
const ON_TIME: f64 = 0.88;
/// How long after it was sent an arm that does not lag is seen to begin a slice, in seconds.
const DELIVERY: Range = Range::new(-0.02, 0.045);
/// How far the arm must be seen to go, as a multiple of its reports' noise.
const EVIDENCE: f64 = 3.0;
/// How far beside its path an arm may be seen that keeps to it, likewise.
const ON_PATH: f64 = 2.0;
/// The weight that the earlier slices keep at each new one.
const MEMORY: f64 = 0.4;
const SEARCH_STEPS: u8 = 50;

/// One report: the seconds since its slice was sent, how much of the slice had been played, and the pose.
#[derive(Clone, Copy)]
struct Sighting {
    age: f64,
    played: f64,
    pose: Joints,
}

pub struct Tempo {
    noise: f64,
    rate: f64,
    /// Whether the arm has been seen beside its path or ahead of the clock, as one that sags is.
    sags: bool,
    /// How many reports have come during the present slice, and when the latest did.
    reports: (usize, Time),
    /// The first and the latest report within the present slice.
    seen: Option<[Sighting; 2]>,
    /// The travel in earlier slices, and the sum of each one's travel times its rate.
    earlier: (f64, f64),
}

impl Tempo {
    pub fn new(noise: f64) -> Self {
        Self { noise, rate: 1.0, sags: false, reports: Default::default(), seen: None, earlier: (0.0, 0.0) }
    }

    /// The controller's seconds for each second of the wall clock.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    pub fn played(&self, age: Duration) -> f64 {
        age.as_secs_f64() * self.rate
    }

    pub fn on_report(&mut self, (slice, sent): &(Slice, Time), heard: Time, pose: Joints) {
        if heard < *sent || std::mem::replace(&mut self.reports.1, heard) == heard {
            return;
        }
        self.reports.0 += 1;
        let (age, Some(played)) = ((heard - *sent).as_secs_f64(), place_on(slice, &pose)) else { return };
        let is_off = |seconds: f64| slice.at(seconds).positions.distance(&pose) > ON_PATH * self.noise;
        // As it sets off, an arm that lags looks like one that is slow.
        if slice.progress(0.0).0 == 0.0 {
            self.sags |= is_off(played.min(age));
        } else if !self.sags && !is_off(played) && age > 0.0 && played <= age - DELIVERY.min {
            let sighting = Sighting { age, played, pose };
            self.seen = Some([self.seen.map_or(sighting, |[first, _]| first), sighting]);
        }
    }

    /// Whether the present slice may show the tempo if it plays a little longer.
    pub fn wants_longer(&self, slice: &Slice) -> bool {
        let is_unclear = |[first, latest]: [Sighting; 2]| first.pose.distance(&latest.pose) < EVIDENCE * self.noise;
        !self.sags && slice.progress(0.0).0 > 0.0 && self.seen.map_or(self.reports.0 == 1, is_unclear)
    }

    /// Judges the slice that is about to be replaced.
    pub fn end_slice(&mut self) {
        self.reports.0 = 0;
        let Some([first, latest]) = self.seen.take() else { return };
        let rate = (latest.played - first.played) / (latest.age - first.age);
        if !DELIVERY.contains(first.age - first.played / rate) {
            return;
        }
        let (travel, (so_far, sum)) = (first.pose.distance(&latest.pose), self.earlier);
        let kept = if so_far >= EVIDENCE * self.noise { MEMORY } else { 1.0 };
        self.earlier = (kept * so_far + travel, kept * sum + travel * rate);
        if self.earlier.0 >= EVIDENCE * self.noise {
            let rate = RATES.clamp(self.earlier.1 / self.earlier.0);
            self.rate = if rate < ON_TIME { rate } else { 1.0 };
        }
    }
}

/// The seconds into a slice at which it comes nearest to a pose. `None` for a pose that is before its start.
fn place_on(slice: &Slice, pose: &Joints) -> Option<f64> {
    let step = MAX_DURATION / f64::from(SEARCH_STEPS);
    let dot = |a: &Joints, b: &Joints| a.iter().zip(b.iter()).map(|(a, b)| a * b).sum::<f64>();
    for index in 0..SEARCH_STEPS {
        let [from, to] = [index, index + 1].map(|end| slice.at(step * f64::from(end)).positions);
        let (way, off) = (to.zip_with(&from, |to, from| to - from), pose.zip_with(&from, |at, from| at - from));
        let part = dot(&way, &off) / dot(&way, &way);
        if part <= 1.0 || part.is_nan() {
            return (index > 0 && !part.is_nan() || part > 0.0).then_some(step * (f64::from(index) + part.max(0.0)));
        }
    }
    None
}
