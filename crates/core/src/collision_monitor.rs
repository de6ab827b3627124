//! Whether the car's sensors let it travel on: obstacles, cliffs, its battery and the budget for travelling blind.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use crate::Time;

/// An older echo no longer vouches for the way ahead.
const ECHO_COVERS: Duration = Duration::from_millis(300);
/// Echoes get lost close to a slanted wall, so an obstacle outlives the last one for a while.
const OBSTACLE_REMEMBERED: Duration = Duration::from_secs(1);
/// From a decision to wheels at zero: two control periods.
const REACTION_SECONDS: f64 = 0.04;

/// What keeps the car from travelling. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hazard {
    FlatBattery,
    Cliff,
    Obstacle {
        gap: f64,
        stop_distance: f64,
    },
    /// The budget is spent, and no sensor covers the way ahead.
    BlindAhead {
        budget: f64,
    },
    BlindBehind {
        budget: f64,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
enum Floor {
    #[default]
    Unwatched,
    Present,
    Cliff,
    /// The sensor worked once, and does not now.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CollisionMonitor {
    stop_distance: f64,
    blind_budget: f64,
    blind_left: f64,
    /// When the last echo came, and its distance less the travel since.
    ahead: Option<(Time, f64)>,
    floor: Floor,
    flat: bool,
}

/// So that a model checker can tell two gates apart.
impl Hash for CollisionMonitor {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let ahead = self.ahead.map(|(heard, gap)| (heard, gap.to_bits()));
        (self.blind_left.to_bits(), ahead, self.floor, self.flat).hash(hasher);
    }
}

impl CollisionMonitor {
    /// The car leaves `stop_distance` to an obstacle, and may travel `blind_budget` with no sensor covering its way.
    pub fn new(stop_distance: f64, blind_budget: f64) -> Self {
        Self { stop_distance, blind_budget, blind_left: blind_budget, ..Self::default() }
    }

    pub fn blind_left(&self) -> f64 {
        self.blind_left
    }

    pub(crate) fn refill(&mut self) {
        self.blind_left = self.blind_budget;
    }

    pub fn on_echo(&mut self, now: Time, distance: f64) {
        self.ahead = Some((now, distance));
    }

    /// `None` is no reading.
    pub fn on_floor(&mut self, cliff: Option<bool>) {
        self.floor = match (cliff, self.floor) {
            (Some(true), _) => Floor::Cliff,
            (Some(false), _) => Floor::Present,
            (None, Floor::Present) => Floor::Unknown,
            (None, unchanged) => unchanged,
        };
    }

    /// `None` is no reading.
    pub fn on_battery(&mut self, flat: Option<bool>) {
        self.flat = flat.unwrap_or(self.flat);
    }

    /// `distance` is negative in reverse.
    pub fn on_travel(&mut self, now: Time, distance: f64) {
        let change = if distance.is_sign_positive() && self.sees_ahead(now) { distance } else { -distance.abs() };
        self.blind_left = (self.blind_left + change).clamp(0.0, self.blind_budget);
        if let Some((_, gap)) = &mut self.ahead {
            *gap -= distance;
        }
    }

    pub fn check(&self, now: Time, speed: f64) -> Result<(), Hazard> {
        let (margin, budget, stop_distance) = (speed.abs() * REACTION_SECONDS, self.blind_budget, self.stop_distance);
        let obstacle = self.gap_within(now, OBSTACLE_REMEMBERED).filter(|gap| gap - margin < stop_distance);
        let is_spent = self.blind_left < margin;
        Err(match obstacle {
            _ if speed == 0.0 => return Ok(()),
            // The motors' dip would cut the computer's power, and with it every check.
            _ if self.flat => Hazard::FlatBattery,
            _ if speed.is_sign_negative() && is_spent => Hazard::BlindBehind { budget },
            _ if speed.is_sign_negative() => return Ok(()),
            _ if self.floor == Floor::Cliff => Hazard::Cliff,
            Some(gap) => Hazard::Obstacle { gap: gap.max(0.0), stop_distance },
            None if is_spent && !self.sees_ahead(now) => Hazard::BlindAhead { budget },
            None => return Ok(()),
        })
    }

    fn sees_ahead(&self, now: Time) -> bool {
        self.floor != Floor::Unknown && self.gap_within(now, ECHO_COVERS).is_some()
    }

    fn gap_within(&self, now: Time, age: Duration) -> Option<f64> {
        self.ahead.filter(|&(heard, _)| now - heard <= age).map(|(_, gap)| gap)
    }
}
