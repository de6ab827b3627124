//! Where the SO-101's links are for given joint angles. The figures are the maker's.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use glam::{DAffine3, DQuat, EulerRot};

use crate::model::{ArmModel, Joints, Point};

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
/// On the gripper link.
const FINGER_END: Point = Point::new(-0.0102, -0.0002, -0.1044);

static MOUNTED: LazyLock<[DAffine3; 6]> = LazyLock::new(|| MOUNTS.each_ref().map(Mount::transform));
static TIP: LazyLock<DAffine3> = LazyLock::new(|| TIP_MOUNT.transform());

impl Mount {
    pub fn transform(&self) -> DAffine3 {
        let [roll, pitch, yaw] = self.rpy;
        DAffine3::from_rotation_translation(DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll), self.xyz.into())
    }
}

impl ArmModel {
    /// From the angles that the arm reports to the URDF's.
    pub fn to_urdf(&self, joints: &Joints) -> Joints {
        joints.iter().zip(self.zero).map(|(angle, zero)| angle + zero).collect()
    }

    pub fn to_reported(&self, urdf: &Joints) -> Joints {
        urdf.iter().zip(self.zero).map(|(angle, zero)| angle - zero).collect()
    }

    /// Each link in the base's frame: base, shoulder, upper arm, lower arm, wrist, gripper and jaw.
    pub fn link_frames(&self, joints: &Joints, opening: f64) -> [DAffine3; 7] {
        let urdf = self.to_urdf(joints);
        let angles = urdf.iter().copied().chain([self.jaw_angle(opening)]);
        let mut frames = [DAffine3::IDENTITY; 7];
        for (parent, (mount, angle)) in MOUNTED.iter().zip(angles).enumerate() {
            frames[parent + 1] = frames[parent] * *mount * DAffine3::from_rotation_z(angle);
        }
        frames
    }

    pub fn tip_frame(&self, joints: &Joints) -> DAffine3 {
        self.link_frames(joints, 0.0)[5] * *TIP
    }

    pub fn tip(&self, joints: &Joints) -> Point {
        self.tip_frame(joints).translation
    }

    /// The very end of the fixed finger, which a person can put on a dot.
    pub fn finger_end(&self, joints: &Joints) -> Point {
        self.link_frames(joints, 0.0)[5].transform_point3(FINGER_END)
    }

    /// The joints' origins with the zeros turned into them, for a URDF that takes the reported angles.
    pub fn mounts(&self) -> [Mount; 6] {
        let mut mounts = MOUNTS;
        for (mount, zero) in mounts.iter_mut().zip(self.zero).filter(|(_, zero)| *zero != 0.0) {
            let turned = mount.transform() * DAffine3::from_rotation_z(zero);
            let (yaw, pitch, roll) = turned.matrix3.to_euler(EulerRot::ZYX);
            mount.rpy = [roll, pitch, yaw];
        }
        mounts
    }
}

/// For the URDF's own angles, as are the next two.
pub fn link_frames(urdf: &Joints, opening: f64) -> [DAffine3; 7] {
    ArmModel::NOMINAL.link_frames(urdf, opening)
}

pub fn tip_frame(urdf: &Joints) -> DAffine3 {
    ArmModel::NOMINAL.tip_frame(urdf)
}

pub fn tip(urdf: &Joints) -> Point {
    ArmModel::NOMINAL.tip(urdf)
}
