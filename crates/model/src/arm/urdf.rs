//! Reads an arm from a URDF. Each error is a clause, with its cure after a semicolon.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;
use std::sync::Arc;

use glam::DAffine3;
use nalgebra::{Unit, Vector3};
use urdf_rs::{Geometry, Joint, JointType, Link, Robot};

use super::chain::{Chain, ChainJoint, Origin, Part, Transform, TreeLink, to_affine};
use super::convex::{Convex, Form};
use super::mesh::{Mesh, MeshFile};
use crate::{Joints, Point, Range, shortened};

const MAX_LINKS: usize = 512;
const MAX_PARTS: usize = 2048;
/// No arm on a desk has a longer part, in metres. One that is drawn in millimetres does.
const MAX_LENGTH: f64 = 5.0;
const MIN_MESH_LENGTH: f64 = 0.001;
/// How the names of links end that are made to be a tip, the best first.
const TIP_NAMES: [&str; 8] =
    ["tcp", "grasptarget", "gripper_frame_link", "end_effector_link", "tool_frame", "tool0", "link_eef", "tip_link"];

/// Finds a mesh by the name that a URDF gives it. `None` leaves the mesh out.
pub type FindMesh<'a> = &'a dyn Fn(&str) -> Result<Option<MeshFile>, String>;

pub struct Urdf {
    robot: Robot,
}

impl Urdf {
    pub fn parse(text: &str) -> Result<Self, String> {
        if is_xacro(text) {
            return Err("it is a xacro file; expand it with `xacro FILE > arm.urdf`, and give that".to_owned());
        }
        let robot = urdf_rs::read_from_string(text.trim_start()).map_err(|error| {
            format!("it is no valid URDF ({}); `check_urdf` tells more", shortened(&error.to_string(), 200))
        })?;
        let urdf = Self { robot };
        urdf.check_tree().map(|()| urdf)
    }

    pub fn has_link(&self, name: &str) -> bool {
        self.robot.links.iter().any(|link| link.name == name)
    }

    /// The range of a joint that has one.
    pub fn range_of(&self, joint: &str) -> Option<Range> {
        let limit = &self.robot.joints.iter().find(|it| it.name == joint)?.limit;
        (limit.lower < limit.upper).then_some(Range::new(limit.lower, limit.upper))
    }

    pub fn mimics(&self, joint: &str) -> bool {
        self.robot.joints.iter().any(|it| it.name == joint && it.mimic.is_some())
    }

    /// The link that a joint moves.
    pub fn child_of(&self, joint: &str) -> Option<&str> {
        self.robot.joints.iter().find(|it| it.name == joint).map(|it| it.child.link.as_str())
    }

    /// The one link whose name says that it is a tip.
    pub fn likely_tip(&self) -> Option<&str> {
        let names = || self.robot.links.iter().map(|link| link.name.as_str());
        let ending = |end: &str| Vec::from_iter(names().filter(|name| name.to_lowercase().ends_with(end)));
        let found = TIP_NAMES.into_iter().map(ending).find(|found| !found.is_empty())?;
        (found.len() == 1).then(|| found[0])
    }

    /// The links that carry no other, in words.
    pub fn ends(&self) -> String {
        let is_end = |name: &&str| self.robot.joints.iter().all(|joint| joint.parent.link != *name);
        shortened(
            &Vec::from_iter(self.robot.links.iter().map(|link| link.name.as_str()).filter(is_end)).join(", "),
            300,
        )
    }

    /// The arm that leads to `tip`. No two of its links are kept apart yet.
    pub fn chain(&self, tip: &str, find_mesh: FindMesh) -> Result<Chain, String> {
        let mut moving = Vec::from_iter(self.joints_to(tip).filter(|joint| joint.joint_type != JointType::Fixed));
        moving.reverse();
        let hand = moving.len();
        if !(1..=Joints::MAX_LEN).contains(&hand) {
            let most = Joints::MAX_LEN;
            return Err(format!("{hand} joints lead to {tip}, and reins takes 1 to {most}; check arm.tip_link"));
        }
        moving.iter().try_for_each(|joint| check_arm_joint(joint))?;
        let (fingers, driven) = self.fingers(&moving)?;
        moving.extend(fingers);

        let mut chain = Chain { name: self.robot.name.clone(), hand, ..Chain::default() };
        chain.gripper_joint = moving.iter().position(|joint| Some(joint.name.as_str()) == driven);
        let root = self.roots().next().map_or(tip, |link| &link.name);
        chain.links = [root].into_iter().chain(moving.iter().map(|it| &*it.child.link)).map(str::to_owned).collect();
        // Each link's index in the tree, and its pose in the frame of the link that it moves with.
        let mut placed = BTreeMap::from([(root, (0, Transform::identity()))]);
        chain.tree.push(TreeLink { name: root.to_owned(), link: 0, pose: DAffine3::IDENTITY, joint: None });
        for joint in self.outward(&moving) {
            let ((parent, pose), origin) = (placed[joint.parent.link.as_str()], origin_of(&joint.origin, &joint.name)?);
            let (mut link, mut pose) = (chain.tree[parent].link, pose * origin.isometry());
            if moving.iter().any(|it| it.name == joint.name) {
                chain.joints.push(self.chain_joint(joint, link, std::mem::take(&mut pose))?);
                link = chain.joints.len();
            }
            placed.insert(&joint.child.link, (chain.tree.len(), pose));
            let (name, joint) = (joint.child.link.clone(), Some((parent, joint.name.clone(), origin)));
            chain.tree.push(TreeLink { name, link, pose: to_affine(&pose), joint });
        }
        chain.tip_link = placed[tip].0;
        for link in &self.robot.links {
            let owner = placed[link.name.as_str()].0;
            chain.parts.extend(parts_of(link, owner, &chain.tree[owner], find_mesh)?);
            if chain.parts.len() > MAX_PARTS {
                return Err(format!("it has over {MAX_PARTS} collision shapes; merge some"));
            }
        }
        Ok(chain)
    }

    fn check_tree(&self) -> Result<(), String> {
        let Robot { links, joints, .. } = &self.robot;
        if links.len().max(joints.len()) > MAX_LINKS {
            return Err(format!("it has over {MAX_LINKS} links; give a URDF of the arm alone"));
        }
        let twice = |names: Vec<&String>| {
            let mut seen = BTreeSet::new();
            names.into_iter().find(|name| !seen.insert(*name)).cloned()
        };
        let repeated =
            twice(links.iter().map(|it| &it.name).collect()).or(twice(joints.iter().map(|it| &it.name).collect()));
        if let Some(name) = repeated {
            return Err(format!("it has {name} twice; keep one"));
        }
        for (joint, link) in joints.iter().flat_map(|it| [(&it.name, &it.parent.link), (&it.name, &it.child.link)]) {
            if !self.has_link(link) {
                return Err(format!("the joint {joint} names the link {link}, which is not there; add it"));
            }
        }
        let looped =
            links.iter().map(|link| link.name.clone()).find(|name| self.joints_to(name).count() > joints.len());
        if let Some(link) = twice(joints.iter().map(|it| &it.child.link).collect()).or(looped) {
            let cure = "take out the joint that closes it, and let <mimic> move the others";
            return Err(format!("the link {link} is part of a closed chain; {cure}"));
        }
        match Vec::from_iter(self.roots().map(|link| link.name.as_str()))[..] {
            [one, other, ..] => Err(format!("no joint leads from {one} to {other}; add a fixed one")),
            _ => Ok(()),
        }
    }

    fn roots(&self) -> impl Iterator<Item = &Link> {
        self.robot.links.iter().filter(|link| self.joint_of(&link.name).is_none())
    }

    fn joint_of(&self, link: &str) -> Option<&Joint> {
        self.robot.joints.iter().find(|joint| joint.child.link == link)
    }

    /// The joints from a link inward. It ends in a loop too.
    fn joints_to(&self, link: &str) -> impl Iterator<Item = &Joint> + use<'_> {
        let inward = std::iter::successors(self.joint_of(link), |joint| self.joint_of(&joint.parent.link));
        inward.take(self.robot.joints.len() + 1)
    }

    /// All joints, with the `moving` ones in their order, and each other one after that which moves it.
    fn outward(&self, moving: &[&Joint]) -> Vec<&Joint> {
        let mut joints = Vec::from_iter(&self.robot.joints);
        joints.sort_by_cached_key(|joint| {
            let inward = || self.joints_to(&joint.child.link);
            (inward().find_map(|it| moving.iter().position(|moves| moves.name == it.name)), inward().count())
        });
        joints
    }

    /// The joints that move on the arm besides its own, each after its parent, and the one that they all mimic.
    fn fingers<'a>(&'a self, arm: &[&Joint]) -> Result<(Vec<&'a Joint>, Option<&'a str>), String> {
        let in_arm = |joint: &Joint| arm.iter().position(|it| it.name == joint.name);
        let (mut fingers, mut driven) = (Vec::new(), None);
        for joint in self.robot.joints.iter().filter(|it| it.joint_type != JointType::Fixed && in_arm(it).is_none()) {
            // What moves on the base, such as a wheel, is taken to stand still.
            let Some(carrier) = self.joints_to(&joint.parent.link).find_map(in_arm) else { continue };
            let (leader, name) = (self.leader(joint)?.0, &joint.name);
            if carrier + 1 < arm.len() || in_arm(leader).is_some() {
                let cure = "give an arm.tip_link that is fixed to the hand, or make that joint fixed";
                return Err(format!("the joint {name} moves on the arm, and is no finger of its hand; {cure}"));
            }
            let first = *driven.get_or_insert(leader.name.as_str());
            if first != leader.name {
                let cure = "give one a <mimic> of the other, or check arm.tip_link";
                return Err(format!("both {first} and {} move fingers, and reins takes one; {cure}", leader.name));
            }
            fingers.push(joint);
        }
        if fingers.len() > Chain::MAX_FINGER_JOINTS {
            return Err(format!("its gripper has over {} joints; make some fixed", Chain::MAX_FINGER_JOINTS));
        }
        match driven.filter(|&name| self.range_of(name).is_none() || fingers.iter().all(|it| it.name != name)) {
            Some(name) => Err(format!("the gripper's joint {name} is not on the hand, or has no limits; mend that")),
            None => {
                fingers.sort_by_cached_key(|joint| self.joints_to(&joint.child.link).count());
                Ok((fingers, driven))
            }
        }
    }

    /// The joint that this one mimics in the end, with the multiplier and the offset.
    fn leader<'a>(&'a self, joint: &'a Joint) -> Result<(&'a Joint, (f64, f64)), String> {
        let (mut leader, mut multiplier, mut offset) = (joint, 1.0, 0.0);
        for _ in 0..=Chain::MAX_FINGER_JOINTS {
            let Some(mimic) = &leader.mimic else {
                return (f64::is_finite(multiplier + offset).then_some((leader, (multiplier, offset))))
                    .ok_or_else(|| format!("the <mimic> of {} has no sound numbers; mend it", joint.name));
            };
            offset += multiplier * mimic.offset.unwrap_or(0.0);
            multiplier *= mimic.multiplier.unwrap_or(1.0);
            let Some(next) = self.robot.joints.iter().find(|it| it.name == mimic.joint) else { break };
            leader = next;
        }
        Err(format!("the <mimic> of {} leads to no joint that moves by itself; mend it", joint.name))
    }

    fn chain_joint(&self, joint: &Joint, parent: usize, placement: Transform) -> Result<ChainJoint, String> {
        let Joint { name, limit, joint_type, .. } = joint;
        let axis = Unit::try_new(Vector3::from(*joint.axis.xyz), 1e-9).filter(|axis| axis.sum().is_finite());
        let axis = axis.ok_or_else(|| format!("the joint {name} has no axis; give it one"))?;
        // A turn each way is all that a desk needs, and spares the cables of a joint that has no end.
        let turns = Range::symmetric(TAU);
        let range = if *joint_type == JointType::Continuous { turns } else { Range::new(limit.lower, limit.upper) };
        let known = |figure: f64| if figure.is_finite() { figure.max(0.0) } else { 0.0 };
        Ok(ChainJoint {
            name: name.clone(),
            parent,
            range: range.narrowed_to(turns),
            effort: known(limit.effort),
            speed: known(limit.velocity),
            slides: *joint_type == JointType::Prismatic,
            mimic: self.leader(joint)?.1,
            axis,
            placement,
        })
    }
}

/// A file that xacro has written may still speak of xacro in its comments, and of `$(find)` in Gazebo's plugins.
fn is_xacro(text: &str) -> bool {
    match roxmltree::Document::parse(text.trim_start()) {
        Ok(document) => document.descendants().any(|node| {
            node.tag_name().namespace().is_some_and(|space| space.contains("xacro"))
                || node.attributes().any(|attribute| attribute.value().contains("${"))
        }),
        Err(_) => text.contains("<xacro:"),
    }
}

fn check_arm_joint(Joint { name, joint_type, limit, mimic, .. }: &Joint) -> Result<(), String> {
    let has_range =
        limit.lower.max(-TAU) + 1f64.to_radians() < limit.upper.min(TAU) && !(limit.lower - limit.upper).is_nan();
    match joint_type {
        _ if mimic.is_some() => {
            let cure = "reins takes <mimic> only in fingers, so give an arm.tip_link that is fixed to the hand";
            Err(format!("the joint {name} mimics another; {cure}"))
        }
        JointType::Revolute if !has_range => {
            Err(format!("the joint {name} has no range; give its <limit> a lower and an upper, in radians"))
        }
        // Beyond this, a figure only says that there is no limit.
        JointType::Revolute if (2.5 * TAU..=360.0).contains(&limit.upper.max(-limit.lower)) => {
            Err(format!("the joint {name} has the limits {} to {}; give them in radians", limit.lower, limit.upper))
        }
        JointType::Revolute | JointType::Continuous => Ok(()),
        _ => Err(format!(
            "the joint {name} does not turn, and only fingers may slide; make it fixed, or check arm.tip_link"
        )),
    }
}

fn origin_of(pose: &urdf_rs::Pose, owner: &str) -> Result<Origin, String> {
    let (xyz, rpy) = (*pose.xyz, *pose.rpy);
    let is_sound = Point::from(xyz).length() <= MAX_LENGTH && Point::from(rpy).is_finite();
    is_sound
        .then_some(Origin { xyz, rpy })
        .ok_or_else(|| format!("{owner} has an origin of {xyz:?}; give it in metres"))
}

/// A link's collision shapes. With none, what is drawn of it counts, or it could pass through anything.
fn parts_of(link: &Link, owner: usize, placed: &TreeLink, find_mesh: FindMesh) -> Result<Vec<Part>, String> {
    let collisions = link.collision.iter().map(|it| (&it.name, &it.origin, &it.geometry));
    let visuals =
        link.visual.iter().filter(|_| link.collision.is_empty()).map(|it| (&it.name, &it.origin, &it.geometry));
    let mut parts = Vec::new();
    for (name, origin, geometry) in collisions.chain(visuals) {
        let pose = placed.pose * origin_of(origin, &link.name)?.transform();
        let other_cure =
            if link.collision.is_empty() { format!(", or give {} a <collision>", link.name) } else { String::new() };
        for shape in shapes_of(geometry, find_mesh).map_err(|clause| clause + &other_cure)? {
            let size = shape.half_extents * 2.0;
            if !(size.is_finite() && size.min_element() >= 0.0 && size.max_element() <= MAX_LENGTH) {
                let (cure, size) = ("give it in metres, or a mesh in mm scale=\"0.001 0.001 0.001\"", size.round());
                return Err(format!("the link {} has a shape of {size} m; {cure}", link.name));
            }
            if matches!(shape.form, Form::Hull(_)) && size.max_element() < MIN_MESH_LENGTH {
                return Err(format!(
                    "the link {} has a mesh of under 1 mm; take the scale off a mesh in metres",
                    link.name
                ));
            }
            let (name, shape) = (name.clone().unwrap_or_default(), Convex { pose: pose * shape.pose, ..shape });
            parts.push(Part { link: placed.link, owner, name, shape });
        }
    }
    Ok(parts)
}

fn shapes_of(geometry: &Geometry, find_mesh: FindMesh) -> Result<Vec<Convex>, String> {
    let at = |centre, half_extents, form| Convex { pose: DAffine3::from_translation(centre), half_extents, form };
    let ball = |z: f64, radius| at(Point::Z * z, Point::splat(radius), Form::Ball);
    let cylinder = |radius, length: f64| at(Point::ZERO, Point::new(radius, radius, length / 2.0), Form::Cylinder);
    Ok(match *geometry {
        Geometry::Box { size } => vec![at(Point::ZERO, Point::from(*size) / 2.0, Form::Box)],
        Geometry::Sphere { radius } => vec![ball(0.0, radius)],
        Geometry::Cylinder { radius, length } => vec![cylinder(radius, length)],
        Geometry::Capsule { radius, length } => {
            vec![cylinder(radius, length), ball(-length / 2.0, radius), ball(length / 2.0, radius)]
        }
        Geometry::Mesh { ref filename, scale } => {
            let parse = |file| Mesh::parse(file, scale.map_or(Point::ONE, |scale| Point::from(*scale)));
            let mesh = find_mesh(filename).and_then(|file| file.map(parse).transpose());
            let mesh = mesh.map_err(|clause| format!("the mesh {filename} {clause}"))?;
            Vec::from_iter(mesh.map(|mesh| at(mesh.middle, mesh.half_extents, Form::Hull(Arc::new(mesh)))))
        }
    })
}
