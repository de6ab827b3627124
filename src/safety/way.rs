//! Whether the car may travel on: obstacles, cliffs, its battery and the budget for travelling blind.

use std::time::Duration;

use crate::model::{BaseLimits, Battery, Code, Echo, Refusal, Time, rounded};

/// An older echo no longer vouches for the way ahead.
const ECHO_COVERS: Duration = Duration::from_millis(300);
/// Echoes get lost close to a slanted wall, so an obstacle outlives the last one for a while.
const OBSTACLE_REMEMBERED: Duration = Duration::from_secs(1);
/// From a decision to wheels at zero: two control periods.
const REACTION_SECONDS: f64 = 0.04;

#[derive(Clone, Copy, PartialEq)]
enum Floor {
    Unwatched,
    Present,
    Cliff,
    /// The sensor worked once, and does not now.
    Unknown,
}

pub struct Way {
    stop_distance: f64,
    blind_budget: f64,
    blind_left: f64,
    /// When the last echo came, and its distance less the travel since.
    ahead: Option<(Time, f64)>,
    floor: Floor,
    flat: bool,
}

impl Way {
    pub fn new(limits: Option<&BaseLimits>) -> Self {
        let (stop_distance, blind_budget) = limits.map_or((0.0, 0.0), |base| (base.stop_distance, base.blind_distance));
        Self {
            stop_distance,
            blind_budget,
            blind_left: blind_budget,
            ahead: None,
            floor: Floor::Unwatched,
            flat: false,
        }
    }

    pub fn blind_left(&self) -> f64 {
        self.blind_left
    }

    pub(super) fn refill(&mut self) {
        self.blind_left = self.blind_budget;
    }

    pub fn hear(&mut self, now: Time, echo: &Echo) {
        if let Echo::Distance(distance) = *echo {
            self.ahead = Some((now, distance));
        }
    }

    pub fn see_floor(&mut self, cliff: Option<bool>) {
        self.floor = match (cliff, self.floor) {
            (Some(true), _) => Floor::Cliff,
            (Some(false), _) => Floor::Present,
            (None, Floor::Present) => Floor::Unknown,
            (None, unchanged) => unchanged,
        };
    }

    pub fn see_battery(&mut self, battery: Option<Battery>) {
        self.flat = battery.map_or(self.flat, |battery| battery.flat);
    }

    /// `distance` is negative in reverse.
    pub fn travel(&mut self, now: Time, distance: f64) {
        let change = if self.is_sensed(now, distance) { distance } else { -distance.abs() };
        self.blind_left = (self.blind_left + change).clamp(0.0, self.blind_budget);
        if let Some((_, gap)) = &mut self.ahead {
            *gap -= distance;
        }
    }

    pub fn check(&self, now: Time, speed: f64) -> Result<(), Refusal> {
        // The motors' dip would cut the computer's power, and with it every check.
        if self.flat && speed != 0.0 {
            let message = "The battery is flat, or switched off, so the car does not drive. Ask the user to charge it.";
            return Err(Refusal::new(Code::Device, message));
        }
        let margin = speed.abs() * REACTION_SECONDS;
        let gap = self.gap_within(now, OBSTACLE_REMEMBERED).filter(|gap| gap - margin < self.stop_distance);
        let message = if speed > 0.0 && self.floor == Floor::Cliff {
            "There is a cliff ahead: the floor ends under the car's nose. Drive backward, away from it.".to_owned()
        } else if let Some(gap) = gap.filter(|_| speed > 0.0) {
            let [gap, kept] = [gap.max(0.0), self.stop_distance].map(|metres| rounded(metres * 100.0, 0));
            format!(
                "There is an obstacle {gap} cm ahead, and the car keeps {kept} cm clear. Drive backward, then steer around it."
            )
        } else if !self.is_sensed(now, speed) && self.blind_left < margin {
            self.blindness(speed)
        } else {
            return Ok(());
        };
        Err(Refusal::new(Code::Obstacle, message))
    }

    fn blindness(&self, speed: f64) -> String {
        let (blind, cure) = if speed > 0.0 {
            ("The sensors show nothing of the way ahead", "Ask the person at the robot to look and grant GO again")
        } else {
            ("No sensor looks backward", "Drive forward, or ask the person at the robot to look and grant GO again")
        };
        format!("{blind}, and the car has used its {} m of blind travel. {cure}.", self.blind_budget)
    }

    fn is_sensed(&self, now: Time, direction: f64) -> bool {
        direction > 0.0 && self.floor != Floor::Unknown && self.gap_within(now, ECHO_COVERS).is_some()
    }

    fn gap_within(&self, now: Time, age: Duration) -> Option<f64> {
        self.ahead.filter(|&(heard, _)| now - heard <= age).map(|(_, gap)| gap)
    }
}
