//! The distance ahead of a base, from a `Range` or a `LaserScan`. Special values are REP 117's.

use std::time::Duration;

use reins_config::RosBaseConfig;
use reins_model::{Echo, Range, Time};

use super::{BaseFeed, Shared};
use crate::RangeSensor;

/// How long a reading counts: two turns of a slow scanner.
const FRESH_FOR: Duration = Duration::from_millis(400);
/// A scan vouches for the way only if it has a working beam this near to straight ahead.
const STRAIGHT_AHEAD: f64 = 10f64.to_radians();

/// The echo of one `Range` message. A reading that is too near is an obstacle at the nose.
pub fn range_echo(distance: f64, max_range: f64) -> Echo {
    if distance.is_nan() {
        Echo::Fault("the range sensor reports a bad reading".to_owned())
    } else if distance == f64::INFINITY || (max_range > 0.0 && distance > max_range) {
        Echo::Nothing
    } else {
        Echo::Distance(distance.max(0.0))
    }
}

pub struct Scan<'a> {
    pub first_angle: f64,
    pub angle_step: f64,
    pub valid: Range,
    pub distances: &'a [f32],
}

impl Scan<'_> {
    /// The distance from the nose to the nearest point in the lane. A clear lane is as long as the scanner sees.
    pub fn echo(&self, config: &RosBaseConfig) -> Echo {
        let (mut nearest, mut covered) = (self.valid.max, false);
        for (index, &distance) in self.distances.iter().enumerate() {
            let angle = self.first_angle + self.angle_step * index as f64 - config.scan_ahead_deg.to_radians();
            let (sin, cos) = angle.sin_cos();
            let distance = match f64::from(distance) {
                f64::NEG_INFINITY => self.valid.min,
                // Many scanners give zero for a beam that failed.
                distance if distance >= self.valid.min && distance > 0.0 => distance,
                _ => continue,
            };
            covered |= cos >= STRAIGHT_AHEAD.cos();
            if cos > 0.0 && distance <= self.valid.max && (distance * sin).abs() <= config.scan_width_m / 2.0 {
                nearest = nearest.min(distance * cos);
            }
        }
        if nearest.is_finite() && (covered || nearest < self.valid.max) {
            Echo::Distance((nearest - config.scan_setback_m).max(0.0))
        } else {
            Echo::Fault("the scan has no valid reading ahead".to_owned())
        }
    }
}

/// What one sensor said last.
pub struct RangeFeed {
    topic: String,
    latest: Option<(Time, i64, Echo)>,
}

impl RangeFeed {
    pub fn new(topic: &str) -> Self {
        Self { topic: topic.to_owned(), latest: None }
    }

    /// Takes a report, unless its stamp repeats. Zero is no stamp.
    pub fn on_message(&mut self, now: Time, stamp: i64, echo: Echo) {
        if stamp == 0 || self.latest.as_ref().is_none_or(|(_, last, _)| *last != stamp) {
            self.latest = Some((now, stamp, echo));
        }
    }

    fn echo(&self, now: Time, speed: f64) -> Echo {
        match self.latest.as_ref().filter(|(heard, ..)| now - *heard <= FRESH_FOR) {
            // The base has come nearer since.
            Some((heard, _, Echo::Distance(distance))) => {
                Echo::Distance((distance - speed.max(0.0) * (now - *heard).as_secs_f64()).max(0.0))
            }
            Some((_, _, echo)) => echo.clone(),
            None => Echo::Fault(format!("{} has no fresh reading", self.topic)),
        }
    }
}

pub struct RosRanger {
    pub sensors: Vec<Shared<RangeFeed>>,
    pub base: Shared<BaseFeed>,
}

impl RangeSensor for RosRanger {
    /// The nearest that any sensor sees.
    fn measure(&mut self, now: Time) -> Echo {
        let speed = self.base.lock().speed;
        let mut faults = Vec::new();
        let (mut nearest, mut working) = (f64::INFINITY, false);
        for sensor in &self.sensors {
            match sensor.lock().echo(now, speed) {
                Echo::Distance(distance) => nearest = nearest.min(distance),
                Echo::Nothing => working = true,
                Echo::Fault(fault) => faults.push(fault),
            }
        }
        match (nearest.is_finite(), working, faults.is_empty()) {
            (true, ..) => Echo::Distance(nearest),
            (_, true, _) => Echo::Nothing,
            (.., true) => Echo::Fault(Echo::NO_SENSOR.to_owned()),
            _ => Echo::Fault(faults.join(", and ")),
        }
    }
}
