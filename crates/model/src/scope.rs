//! A GO's scope as the operator gives it, and as answers tell it.

use reins_core::Scope;
use serde_json::{Value, json};

use super::rounded;

/// What the operator limits a GO to. The default is no limit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GoScope {
    /// The names of tools and groups.
    pub only: Vec<String>,
    pub zone: Option<String>,
    /// The most that the arm's fastest joint may turn, in rad/s.
    pub max_speed: Option<f64>,
}

impl From<&Scope> for GoScope {
    fn from(Scope { only, zone, max_speed }: &Scope) -> Self {
        let max_speed = max_speed.map(|speed| speed.radians_per_second());
        Self { only: only.keys().cloned().collect(), zone: zone.clone(), max_speed }
    }
}

impl GoScope {
    fn max_speed_dps(&self) -> Option<f64> {
        self.max_speed.map(|speed| rounded(speed.to_degrees(), 6))
    }

    /// The `go_scope` of an answer.
    pub fn fields(&self) -> Value {
        let only = Some(&self.only).filter(|names| !names.is_empty());
        json!({"only": only, "zone": self.zone, "max_speed_dps": self.max_speed_dps(), "words": self.to_string()})
    }
}

impl std::fmt::Display for GoScope {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let parts = [
            (!self.only.is_empty()).then(|| format!("only for {}", self.only.join(" and "))),
            self.zone.as_ref().map(|zone| format!("with the gripper in the zone {zone}")),
            self.max_speed_dps().map(|dps| format!("with the arm at up to {dps} degrees a second")),
        ];
        write!(formatter, "{}", Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}
