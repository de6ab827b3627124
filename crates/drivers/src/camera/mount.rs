//! A camera's geometry, from its config.

use glam::{DAffine3, DQuat, EulerRot};
use reins_config::{CameraConfig, Carrier};
use reins_model::rounded;
use reins_vision::{Intrinsics, optical_frame};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mount {
    pub carrier: Carrier,
    /// The pose of the camera's body (x forward, z up) on its carrier.
    pub pose: DAffine3,
}

impl Mount {
    pub fn of(config: &CameraConfig) -> Option<Self> {
        let [roll, pitch, yaw] = config.rpy_deg.unwrap_or_default().map(f64::to_radians);
        let turn = DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll);
        let pose = DAffine3::from_rotation_translation(turn, config.position_m?.into());
        Some(Self { carrier: config.fixed_to?, pose })
    }

    /// A `position_m` and `rpy_deg` that give this optical frame.
    pub fn keys_for(optical: DAffine3) -> ([f64; 3], [f64; 3]) {
        let body = optical * optical_frame(DAffine3::IDENTITY).inverse();
        let (yaw, pitch, roll) = body.matrix3.to_euler(EulerRot::ZYX);
        (
            body.translation.to_array().map(|metres| rounded(metres, 4)),
            [roll, pitch, yaw].map(|angle| rounded(angle.to_degrees(), 2)),
        )
    }

    /// The optical frame in the arm's base frame or the car's, with the gripper's tip at `tip`, and the head
    /// panned left and tilted up by so much. The head is taken to turn about the lens.
    pub fn optical(&self, tip: DAffine3, pan: f64, tilt: f64) -> DAffine3 {
        optical_frame(match self.carrier {
            Carrier::ArmBase | Carrier::Car => self.pose,
            Carrier::Gripper => tip * self.pose,
            Carrier::Head => {
                let head = DAffine3::from_rotation_z(pan) * DAffine3::from_rotation_y(-tilt);
                DAffine3::from_mat3_translation(head.matrix3 * self.pose.matrix3, self.pose.translation)
            }
        })
    }
}

/// The camera's intrinsics, or `None` when the config says nothing of the lens.
pub fn lens_of(config: &CameraConfig) -> anyhow::Result<Option<Intrinsics>> {
    Ok(match (&config.camera_info, config.fov_deg) {
        (Some(file), _) => Some(Intrinsics::load(file)?),
        (None, Some(fov)) => {
            let lens = Intrinsics::from_fov(config.width, config.height, fov.to_radians())?;
            Some(lens.with_radial_distortion(config.radial_distortion.unwrap_or(0.0)))
        }
        (None, None) => None,
    })
}
