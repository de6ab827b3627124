//! `arm.mount`: an arm that rides on the car.

use glam::{DAffine3, DQuat};
use reins_model::{ArmMount, Limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;

/// The highest that an arm may stand above the floor, and the furthest that it may stand off the car, in metres.
const MAX_HEIGHT: f64 = 1.0;
const MAX_OFF_CAR: f64 = 0.1;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MountConfig {
    /// Set this if the arm stands on the car: where its base is, as x, y and z in metres from the floor under the middle
    /// of the rear axle.
    pub position_m: [f64; 3],
    /// Which way the arm faces, in degrees to the left of the car's forward direction.
    #[serde(default)]
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: f64,
}

impl MountConfig {
    /// The arm's base frame in the car's.
    pub fn pose(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(DQuat::from_rotation_z(self.yaw_deg.to_radians()), self.position_m.into())
    }

    pub(super) fn has_a_fit_height(&self) -> bool {
        (0.0..=MAX_HEIGHT).contains(&self.position_m[2])
    }

    /// Puts the arm on the car. The arm then keeps off the car, and the car stops short by what the arm overhangs.
    pub(super) fn apply(&self, limits: &mut Limits) {
        let Some((arm, base)) = limits.arm.as_mut().zip(limits.base.as_mut()) else { return };
        let mount = ArmMount::new(self.pose(), base.chassis, &arm.model, &arm.home);
        base.stop_distance += mount.outline.front - base.chassis.front;
        arm.keep_out.extend(arm.model.has_shape().then(|| mount.deck()));
        arm.mount = Some(mount);
    }

    pub(super) fn problem(&self, limits: &Limits) -> Option<Problem> {
        let [x, y, _] = self.position_m;
        let Some(base) = limits.arm.as_ref().and(limits.base.as_ref()) else {
            return Some(Problem::new("arm.mount", "needs both an arm and a base; give each a driver"));
        };
        let is_on_car = base.chassis.distance([x, y].into()) <= MAX_OFF_CAR && self.has_a_fit_height();
        let message = "is not on the car; give metres from the floor under the middle of its rear axle, not cm or mm";
        (!is_on_car).then(|| Problem::new("arm.mount.position_m", message))
    }
}
