//! The `base` section.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use super::ros_robot::RosBaseConfig;
use crate::model::{BaseLimits, HeadLimits, Range, SpeedScale};

const PICARX_HEAD: HeadLimits =
    HeadLimits { pan: Range::symmetric(90f64.to_radians()), tilt: Range::new(-35f64.to_radians(), 65f64.to_radians()) };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BaseDriver {
    None,
    Sim,
    Ros,
}

impl BaseDriver {
    pub fn is_real(self) -> bool {
        !matches!(self, Self::None | Self::Sim)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BaseConfig {
    /// What moves the car. Unset, it is `sim`, or `none` beside a real arm.
    pub driver: Option<BaseDriver>,
    /// Whether the car has a camera head that pans and tilts. A `ros` base has none.
    pub head: bool,
    /// A faster drive is clamped to this, on the scale of 1 to 100.
    #[schemars(range(min = 1, max = 100))]
    pub max_speed_percent: f64,
    /// A sharper steering angle is clamped to this, in degrees.
    #[schemars(range(min = 1, max = 60))]
    pub max_angle_deg: f64,
    /// The lease: a longer drive is clamped to this many seconds.
    #[schemars(range(min = 0.1, max = 1))]
    pub max_seconds: f64,
    /// How fast the car goes at speed 1, in m/s. Unset, it is 0.15, or 0.01 for a `ros` base.
    #[schemars(range(min = 0.01, max = 10))]
    pub min_speed: Option<f64>,
    /// How fast the car goes at speed 100, in m/s.
    #[schemars(range(min = 0.02, max = 10))]
    pub top_speed: f64,
    /// From the rear axle to the front one, in metres.
    #[schemars(range(min = 0.02, max = 5))]
    pub wheelbase_m: f64,
    /// The gap that the car leaves to an obstacle ahead, in metres.
    #[schemars(range(min = 0.03, max = 3))]
    pub stop_distance_m: f64,
    /// How far the car may travel where no working sensor looks, such as backward, in metres.
    /// A GO refills it, and so does sensed forward travel, metre for metre.
    #[schemars(range(min = 0, max = 1000))]
    pub blind_m: f64,
    pub ros: RosBaseConfig,
}

impl Default for BaseConfig {
    fn default() -> Self {
        Self {
            driver: None,
            head: true,
            max_speed_percent: 60.0,
            max_angle_deg: 30.0,
            max_seconds: 1.0,
            min_speed: None,
            top_speed: 0.35,
            wheelbase_m: 0.095,
            stop_distance_m: 0.15,
            blind_m: 1.0,
            ros: RosBaseConfig::default(),
        }
    }
}

impl BaseConfig {
    fn is_ros(&self) -> bool {
        self.driver == Some(BaseDriver::Ros)
    }

    /// A PiCar-X's motors have no slow range. Most other bases can crawl.
    pub fn min_speed(&self) -> f64 {
        self.min_speed.unwrap_or(if self.is_ros() { 0.01 } else { 0.15 })
    }

    pub fn limits(&self) -> BaseLimits {
        let scale = SpeedScale { slowest: self.min_speed(), fastest: self.top_speed };
        BaseLimits {
            scale,
            max_speed: scale.speed(self.max_speed_percent),
            max_steering: self.max_angle_deg.to_radians(),
            wheelbase: self.wheelbase_m,
            lease: Duration::from_secs_f64(self.max_seconds),
            stop_distance: self.stop_distance_m,
            blind_distance: self.blind_m,
            head: (self.head && !self.is_ros()).then_some(PICARX_HEAD),
            confirms_stop: !self.is_ros() || self.ros.odom.is_some(),
        }
    }

    pub(super) fn problems(&self) -> Vec<Problem> {
        let mut problems = self.ros.problems();
        if self.top_speed <= self.min_speed() {
            let message = format!("{} must be above base.min_speed, {}", self.top_speed, self.min_speed());
            problems.push(Problem::new("base.top_speed", message));
        }
        problems
    }
}
