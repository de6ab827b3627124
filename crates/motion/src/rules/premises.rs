//! What a plan takes for granted about the robot. An approval of the plan holds only while that is so.

use reins_model::{ArmState, BaseMotion, BaseState, Device, Motion, Pose2};

use crate::arm::Configuration;
use crate::base::wrapped;

/// How far a joint, the opening, the car and its steering may be from where they were.
const JOINT: f64 = 2f64.to_radians();
const OPENING: f64 = 0.05;
const CAR: (f64, f64) = (0.02, 3f64.to_radians());
const STEERING: f64 = 0.5f64.to_radians();

/// Each part is there only if the motion depends on it.
#[derive(Clone, Copy, Debug)]
pub struct Premises {
    arm: Option<Configuration>,
    car: Option<Pose2>,
    steering: Option<f64>,
}

impl Premises {
    /// `is_mounted` says that the arm goes wherever the car does.
    pub fn of(motion: &Motion, arm: Option<&ArmState>, car: &BaseState, is_mounted: bool) -> Self {
        let moves_arm = motion.devices().contains(&Device::Arm);
        Self {
            arm: arm.filter(|_| moves_arm).map(Configuration::from),
            car: (motion.is_a_drive() || (moves_arm && is_mounted)).then_some(car.pose),
            steering: matches!(motion, Motion::Base(BaseMotion::Drive { .. })).then_some(car.steering),
        }
    }

    pub fn hold_for(&self, arm: Option<&ArmState>, car: &BaseState) -> bool {
        let same_arm = |was: Configuration| {
            arm.is_some_and(|is| {
                is.joints.distance(&was.joints) <= JOINT
                    && (is.opening - was.opening).abs() <= OPENING
                    && is.holding == was.holding
            })
        };
        let same_place = |was: Pose2| {
            was.position().distance(car.pose.position()) <= CAR.0 && wrapped(was.yaw - car.pose.yaw).abs() <= CAR.1
        };
        self.arm.is_none_or(same_arm)
            && self.car.is_none_or(same_place)
            && self.steering.is_none_or(|was| (was - car.steering).abs() <= STEERING)
    }
}
