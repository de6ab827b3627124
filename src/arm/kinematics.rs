//! Where the SO-101's links are for given joint angles. The figures are the maker's.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use glam::{DAffine3, DQuat, EulerRot};

use crate::model::{Joints, Point, Range};

/// Where a child link sits on its parent, as in a URDF. A joint then turns it about its own z axis.
#[derive(Clone, Copy)]
pub struct Mount {
    pub xyz: [f64; 3],
    pub rpy: [f64; 3],
}

/// From the base outward: the five joints, then the jaw.
pub const MOUNTS: [Mount; 6] = [
    Mount { xyz: [0.038_835_3, 0.0, 0.0624], rpy: [PI, 0.0, -PI] },
    Mount { xyz: [-0.030_399_2, -0.018_277_8, -0.0542], rpy: [-FRAC_PI_2, -FRAC_PI_2, 0.0] },
    Mount { xyz: [-0.112_57, -0.028, 0.0], rpy: [0.0, 0.0, FRAC_PI_2] },
    Mount { xyz: [-0.1349, 0.0052, 0.0], rpy: [0.0, 0.0, -FRAC_PI_2] },
    Mount { xyz: [0.0, -0.0611, 0.0181], rpy: [FRAC_PI_2, 0.048_679_5, PI] },
    Mount { xyz: [0.0202, 0.0188, -0.0234], rpy: [FRAC_PI_2, 0.0, 0.0] },
];
/// The tip (`gripper_frame_link`) on the gripper link. Its z axis points out of the fingers.
pub const TIP_MOUNT: Mount = Mount { xyz: [-0.0079, -0.000_218_121, -0.098_127_4], rpy: [0.0, PI, 0.0] };
/// The jaw's angle when shut and when fully open.
pub const JAW: Range = Range::new(-10f64.to_radians(), 100f64.to_radians());

static MOUNTED: LazyLock<[DAffine3; 6]> = LazyLock::new(|| MOUNTS.each_ref().map(Mount::transform));
static TIP: LazyLock<DAffine3> = LazyLock::new(|| TIP_MOUNT.transform());

impl Mount {
    pub fn transform(&self) -> DAffine3 {
        let [roll, pitch, yaw] = self.rpy;
        DAffine3::from_rotation_translation(DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll), self.xyz.into())
    }
}

pub fn jaw_angle(opening: f64) -> f64 {
    JAW.min + opening * (JAW.max - JAW.min)
}

/// Each link in the base's frame: base, shoulder, upper arm, lower arm, wrist, gripper and jaw.
pub fn link_frames(joints: &Joints, opening: f64) -> [DAffine3; 7] {
    let angles = joints.iter().copied().chain([jaw_angle(opening)]);
    let mut frames = [DAffine3::IDENTITY; 7];
    for (parent, (mount, angle)) in MOUNTED.iter().zip(angles).enumerate() {
        frames[parent + 1] = frames[parent] * *mount * DAffine3::from_rotation_z(angle);
    }
    frames
}

pub fn tip_frame(joints: &Joints) -> DAffine3 {
    link_frames(joints, 0.0)[5] * *TIP
}

pub fn tip(joints: &Joints) -> Point {
    tip_frame(joints).translation
}
