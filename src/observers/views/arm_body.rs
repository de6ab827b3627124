//! The arm as the planner sees it, under the names that ROS has for it.

use glam::DAffine3;

use super::description::{Description, Hinge, Joint, Link, Paint, Shape};
use crate::model::{ArmLimits, ArmState, ChainJoint, GripperJoint, Origin, Part, Range, TreeLink, so101};

/// The description of an arm whose shape is known. `root` takes the place of its base link's name.
pub fn of(root: &str, limits: &ArmLimits) -> Description {
    let chain = &limits.model.chain;
    let name_of = |link: usize| if link == 0 { root.to_owned() } else { chain.tree[link].name.clone() };
    let shown = chain
        .tree
        .iter()
        .enumerate()
        .filter(|(_, link)| link.name != so101::FINGER_END_LINK || !limits.model.is_planar());
    let link = |(index, _)| Link {
        name: name_of(index),
        shapes: chain.parts.iter().filter(|it| it.owner == index).map(shape).collect(),
    };
    let joint = |(index, TreeLink { link, joint, .. }): (usize, &TreeLink)| {
        let (parent, name, mount) = joint.clone()?;
        let fixed = Joint { name, parent: name_of(parent), child: name_of(index), mount, hinge: None };
        Some(if chain.tree[parent].link == *link { fixed } else { moving(fixed, link - 1, limits) })
    };
    Description {
        name: chain.name.clone(),
        links: shown.clone().map(link).collect(),
        joints: shown.filter_map(joint).collect(),
    }
}

/// The joints' positions, in the order of the body's hinges.
pub fn angles(arm: &ArmState) -> Vec<f64> {
    [&arm.joints[..], &arm.fingers].concat()
}

/// Makes a joint of the chain move, with its zero where the arm reports it.
fn moving(fixed: Joint, index: usize, limits: &ArmLimits) -> Joint {
    let (model, GripperJoint { name: gripper, shut, open }) = (&limits.model, limits.gripper_joint());
    let own @ &ChainJoint { effort, slides, mimic: (multiplier, offset), .. } = &model.chain.joints[index];
    let [one, other] = [shut, open].map(|position| multiplier * position + offset);
    let travel = Range::new(one.min(other), one.max(other));
    let (name, range, zero, mimic) = match limits.joints.get(index) {
        Some(joint) => (joint.ros_name.clone(), joint.range, model.zero[index], None),
        None if model.chain.gripper_joint == Some(index) => (gripper, travel, model.gripper_position(0.0) - shut, None),
        None => (fixed.name, travel, 0.0, Some((gripper, multiplier, offset))),
    };
    let turned = || Origin::of(fixed.mount.transform() * DAffine3::from_axis_angle(own.axis(), zero));
    let hinge = Hinge { axis: own.axis(), slides, range, speed: limits.speed.max, effort, mimic };
    Joint { name, mount: if zero.abs() < 1e-5 { fixed.mount } else { turned() }, hinge: Some(hinge), ..fixed }
}

fn shape(part: &Part) -> Shape {
    Shape { convex: part.shape.clone(), paint: if part.name.ends_with("servo") { Paint::DARK } else { Paint::LIGHT } }
}
