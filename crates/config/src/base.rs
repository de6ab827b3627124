//! The `base` section.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reins_model::{BaseLimits, HeadLimits, Outline, Range, SpeedScale};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use super::ros_robot::RosBaseConfig;

/// How far a PiCar-X's head can tilt, in degrees.
const PICARX_TILT: Range = Range::new(-35.0, 65.0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BaseDriver {
    None,
    Sim,
    RobotHat,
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
    /// What moves the car. Unset, it is `sim`, or `none` if the arm is real.
    pub driver: Option<BaseDriver>,
    /// The I2C bus of a `robot_hat` car, or the socket of `reins sim`. Unset, it is `/dev/i2c-1`.
    pub i2c: Option<PathBuf>,
    /// The car's `picar-x.conf`. Unset, it is the one in `/opt/picar-x` or else `~/.config/picar-x`, skipping a file
    /// with no keys.
    pub calibration: Option<PathBuf>,
    /// Whether the car has a camera head that pans and tilts. A `ros` base has none.
    pub head: bool,
    /// A faster drive is clamped to this, on the scale of 1 to 100. `PICARX_MAX_SPEED` can lower it.
    #[schemars(range(min = 1, max = 100))]
    pub max_speed_percent: f64,
    /// A sharper steering angle is clamped to this, in degrees. `PICARX_MAX_ANGLE` can lower it.
    #[schemars(range(min = 1, max = 60))]
    pub max_angle_deg: f64,
    /// The head's pan and tilt are clamped to this, in degrees. `PICARX_MAX_ANGLE` can lower it.
    #[schemars(range(min = 1, max = 90))]
    pub max_head_deg: f64,
    /// The lease: a longer drive is clamped to this many seconds.
    #[schemars(range(min = 0.1, max = 1))]
    pub max_seconds: f64,
    /// How fast the car goes at speed 1, in m/s. Unset, it is 0.15, or 0.01 for a `ros` base.
    #[schemars(range(min = 0.01, max = 10))]
    pub min_speed: Option<f64>,
    /// How fast the car goes at speed 100, in m/s. If you leave both this and `min_speed` at their defaults, reins uses
    /// the speeds that `reins calibrate car` measured.
    #[schemars(range(min = 0.02, max = 10))]
    pub top_speed: f64,
    /// From the rear axle to the front one, in metres.
    #[schemars(range(min = 0.02, max = 5))]
    pub wheelbase_m: f64,
    /// The car's width, in metres, which `navigate_to` plans with. Unset, it is a PiCar-X's.
    #[schemars(range(min = 0.05, max = 5))]
    pub width_m: Option<f64>,
    /// How far the car extends ahead of its front axle and behind its rear one, as `[front, rear]` in metres. Unset, it
    /// is a PiCar-X's.
    #[schemars(inner(range(min = 0, max = 5)))]
    pub overhang_m: Option<[f64; 2]>,
    /// The most that the car's travel may differ from its odometry. `navigate_to` bases its first estimate of
    /// uncertainty on this.
    #[schemars(range(min = 0, max = 50))]
    pub distance_error_percent: f64,
    /// The same for the steering: the most that its angle may be off, in degrees.
    #[schemars(range(min = 0, max = 10))]
    pub steering_error_deg: f64,
    /// The gap that the car leaves to an obstacle ahead, in metres.
    #[schemars(range(min = 0.03, max = 3))]
    pub stop_distance_m: f64,
    /// How far the car may travel where no working sensor looks, such as backward, in metres.
    /// A GO refills this allowance. Each metre driven forward while a sensor sees ahead gives one metre back.
    #[schemars(range(min = 0, max = 1000))]
    pub blind_m: f64,
    pub ros: RosBaseConfig,
}

impl Default for BaseConfig {
    fn default() -> Self {
        Self {
            driver: None,
            i2c: None,
            calibration: None,
            head: true,
            max_speed_percent: 60.0,
            max_angle_deg: 30.0,
            max_head_deg: 90.0,
            max_seconds: 1.0,
            min_speed: None,
            top_speed: 0.35,
            wheelbase_m: 0.095,
            width_m: None,
            overhang_m: None,
            distance_error_percent: 15.0,
            steering_error_deg: 3.0,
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

    /// The slowest that the base goes, in m/s. A PiCar-X's motors have no slow range. Most other bases can crawl.
    pub fn min_speed(&self) -> f64 {
        self.min_speed.unwrap_or(if self.is_ros() { 0.01 } else { 0.15 })
    }

    pub fn limits(&self) -> BaseLimits {
        let scale = SpeedScale { slowest: self.min_speed(), fastest: self.top_speed };
        let reach = Range::symmetric(self.max_head_deg);
        let head = HeadLimits { pan: reach.to_radians(), tilt: PICARX_TILT.narrowed_to(reach).to_radians() };
        let [front, rear] = self.overhang_m.unwrap_or(Outline::PICARX_OVERHANG);
        let half_width = self.width_m.unwrap_or(Outline::PICARX_WIDTH) / 2.0;
        BaseLimits {
            scale,
            max_speed: scale.speed(self.max_speed_percent),
            max_steering: self.max_angle_deg.to_radians(),
            wheelbase: self.wheelbase_m,
            chassis: Outline { front: self.wheelbase_m + front, rear, left: half_width, right: half_width },
            lease: Duration::from_secs_f64(self.max_seconds),
            stop_distance: self.stop_distance_m,
            blind_distance: self.blind_m,
            head: (self.head && !self.is_ros()).then_some(head),
            has_line_sensors: !self.is_ros(),
            confirms_stop: !self.is_ros() || self.ros.odom.is_some(),
        }
    }

    pub fn i2c(&self) -> &Path {
        self.i2c.as_deref().unwrap_or(Path::new("/dev/i2c-1"))
    }

    /// Obeys the variables that owners of the PiCar-X's Python skill have set. They never raise a limit.
    pub fn lower_limits(&mut self, variable: impl Fn(&str) -> Option<String>) -> Result<(), String> {
        let limits = [
            ("PICARX_MAX_SPEED", &mut self.max_speed_percent),
            ("PICARX_MAX_ANGLE", &mut self.max_angle_deg),
            ("PICARX_MAX_ANGLE", &mut self.max_head_deg),
        ];
        for (name, limit) in limits {
            let Some(text) = variable(name).filter(|text| !text.trim().is_empty()) else { continue };
            let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 1.0);
            *limit = limit.min(number.ok_or_else(|| format!("{name} is {text:?}, but must be a number of 1 or more"))?);
        }
        Ok(())
    }

    /// Takes in measured speeds. They replace the defaults, but not speeds that the config gives.
    pub fn adopt_speeds(&mut self, measured: SpeedScale) {
        let default = Self::default();
        if (self.min_speed, self.top_speed) == (default.min_speed, default.top_speed) {
            (self.min_speed, self.top_speed) = (Some(measured.slowest), measured.fastest);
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
