//! The arm as the planner sees it, under its URDF's names.

use super::description::{Description, Form, Hinge, Joint, Link, Paint, Shape};
use crate::model::{ArmLimits, ArmState, Chain, JointLimit, Part};

pub const TIP_LINK: &str = "gripper_frame_link";
pub const GRIPPER_JOINT: &str = "gripper";

/// The description of an arm whose shape is known. `root` takes the place of its base link's name.
pub fn of(root: &str, limits: &ArmLimits) -> Description {
    let Chain { name, links, joints, parts, hand, .. } = &*limits.model.chain;
    let name_of = |link: usize| if link == 0 { root.to_owned() } else { links[link].clone() };
    let shapes_of = |link: usize| parts.iter().filter(|part| part.link == link).map(shape).collect();
    let jaw = JointLimit { name: GRIPPER_JOINT.to_owned(), range: limits.model.jaw };
    let hinged = limits.joints.iter().cloned().chain([jaw]).zip(limits.model.origins()).zip(joints).enumerate();
    let hinged = hinged.map(|(index, ((JointLimit { name, range }, mount), joint))| {
        let hinge = Hinge { axis: joint.axis(), range, speed: limits.speed.max, effort: joint.effort };
        Joint { name, parent: name_of(index), child: name_of(index + 1), mount, hinge: Some(hinge) }
    });
    let (parent, child, mount) = (name_of(*hand), TIP_LINK.to_owned(), limits.model.chain.tip());
    let tip = Joint { name: "gripper_frame_joint".to_owned(), parent, child, mount, hinge: None };
    let links = (0..links.len()).map(|link| Link { name: name_of(link), shapes: shapes_of(link) });
    Description {
        name: name.clone(),
        links: links.chain([Link { name: TIP_LINK.to_owned(), shapes: Vec::new() }]).collect(),
        joints: hinged.chain([tip]).collect(),
    }
}

/// The joint angles, in the order of the body's hinges.
pub fn angles(arm: &ArmState) -> Vec<f64> {
    arm.joints.iter().copied().chain([arm.jaw_angle]).collect()
}

fn shape(part: &Part) -> Shape {
    let paint = if part.name.ends_with("servo") { Paint::DARK } else { Paint::LIGHT };
    Shape { centre: part.centre, form: Form::Box(part.half_extents * 2.0), paint }
}
