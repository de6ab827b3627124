//! The SO-101 as the planner sees it, under the maker's names.

use glam::DVec3;

use super::body::{Body, Form, Hinge, Joint, Link, Paint, Shape};
use crate::arm::kinematics::TIP_MOUNT;
use crate::arm::shapes::{PARTS, Part};
use crate::model::{ArmLimits, ArmState, JointLimit};

pub const TIP_LINK: &str = "gripper_frame_link";
pub const GRIPPER_JOINT: &str = "gripper";
const GRIPPER_LINK: &str = "gripper_link";
/// The stall torque of the 7.4 V servo at 6 V, in newton metres.
const EFFORT: f64 = 1.6;

pub fn so101(root: &'static str, limits: &ArmLimits) -> Body {
    let names = [
        root,
        "shoulder_link",
        "upper_arm_link",
        "lower_arm_link",
        "wrist_link",
        GRIPPER_LINK,
        "moving_jaw_so101_v1_link",
    ];
    let links = names.into_iter().enumerate().map(|(index, name)| Link {
        name,
        shapes: PARTS.iter().filter(|part| part.link == index).map(shape).collect(),
    });
    let jaw = JointLimit { name: GRIPPER_JOINT.to_owned(), range: limits.model.jaw };
    let hinged = limits.joints.iter().cloned().chain([jaw]).zip(limits.model.mounts()).zip(names.windows(2));
    let joints = hinged.map(|((JointLimit { name, range }, mount), ends)| {
        let hinge = Hinge { axis: DVec3::Z, range, speed: limits.speed.max, effort: EFFORT };
        Joint { name, parent: ends[0], child: ends[1], mount, hinge: Some(hinge) }
    });
    let name = "gripper_frame_joint".to_owned();
    let tip = Joint { name, parent: GRIPPER_LINK, child: TIP_LINK, mount: TIP_MOUNT, hinge: None };
    Body {
        name: "so101",
        links: links.chain([Link { name: TIP_LINK, shapes: Vec::new() }]).collect(),
        joints: joints.chain([tip]).collect(),
    }
}

/// In the order of the body's hinges.
pub fn angles(arm: &ArmState) -> Vec<f64> {
    arm.joints.iter().copied().chain([arm.jaw_angle]).collect()
}

fn shape(part: &Part) -> Shape {
    let paint = if part.name.ends_with("servo") { Paint::DARK } else { Paint::LIGHT };
    Shape { centre: part.centre, form: Form::Box(part.half_extents * 2.0), paint }
}
