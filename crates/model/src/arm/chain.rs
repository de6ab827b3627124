//! An arm's links, joints and shapes, as its URDF has them.

use glam::{DAffine3, DMat3};
use nalgebra::{IsometryMatrix3, Rotation3, Unit, Vector3};
use urdf_rs::{Geometry, JointType};

use crate::{Joints, Point, Range};

pub(super) type Transform = IsometryMatrix3<f64>;

#[derive(Debug, thiserror::Error)]
pub enum UrdfError {
    #[error(transparent)]
    Syntax(#[from] urdf_rs::UrdfError),
    #[error("no fixed joint has the link {0:?} as its child")]
    NoTip(String),
    #[error("the joint {0:?} is not revolute, or has no axis")]
    Joint(String),
    #[error("the link {0:?} has a collision shape other than a box along its axes")]
    Shape(String),
    #[error("the chain to the tip has a loop, or more than {} joints", Joints::MAX_LEN)]
    TooLong,
}

/// Where a link sits on its parent, as a URDF writes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub xyz: [f64; 3],
    pub rpy: [f64; 3],
}

impl Origin {
    pub fn transform(&self) -> DAffine3 {
        to_affine(&self.isometry())
    }

    pub(super) fn isometry(&self) -> Transform {
        let [roll, pitch, yaw] = self.rpy;
        Transform::from_parts(self.xyz.into(), Rotation3::from_euler_angles(roll, pitch, yaw))
    }
}

pub(super) fn to_affine(transform: &Transform) -> DAffine3 {
    let rotation = DMat3::from_cols_slice(transform.rotation.matrix().as_slice());
    DAffine3::from_mat3_translation(rotation, Point::from_slice(transform.translation.vector.as_slice()))
}

/// A revolute joint. Joint `n` of a chain turns link `n + 1` on link `n`.
#[derive(Clone, Debug)]
pub struct ChainJoint {
    pub name: String,
    pub origin: Origin,
    pub range: Range,
    /// The most torque that it can give, in newton metres.
    pub effort: f64,
    axis: Unit<Vector3<f64>>,
    placement: Transform,
}

impl ChainJoint {
    pub fn axis(&self) -> Point {
        Point::from_slice(self.axis.as_slice())
    }

    /// The pose of its child link on its parent, at this angle.
    pub(super) fn at(&self, angle: f64) -> Transform {
        self.placement * Rotation3::from_axis_angle(&self.axis, angle)
    }
}

/// A collision box along the axes of its link's frame, in metres.
#[derive(Clone, Debug)]
pub struct Part {
    /// The link that it belongs to, as an index into [`Chain::links`].
    pub link: usize,
    pub name: String,
    pub centre: Point,
    pub half_extents: Point,
}

/// A serial arm from its base to its hand, and then the jaw if one is hinged on the hand. The default has no links.
#[derive(Debug, Default)]
pub struct Chain {
    pub name: String,
    pub links: Vec<String>,
    /// The arm's joints, then the jaw's.
    pub joints: Vec<ChainJoint>,
    pub parts: Vec<Part>,
    /// The link that carries the tip. It is also the number of the arm's joints.
    pub hand: usize,
    /// The frames that are fixed to the hand, by their links' names. The first is the tip.
    pub hand_frames: Vec<(String, Origin)>,
}

impl Chain {
    pub fn from_urdf(text: &str, tip_link: &str) -> Result<Self, UrdfError> {
        let robot = urdf_rs::read_from_string(text)?;
        let parent_joint = |link: &str| robot.joints.iter().find(|joint| joint.child.link == link);
        let tip = parent_joint(tip_link).filter(|joint| joint.joint_type == JointType::Fixed);
        let tip = tip.ok_or_else(|| UrdfError::NoTip(tip_link.to_owned()))?;
        let inward = std::iter::successors(parent_joint(&tip.parent.link), |joint| parent_joint(&joint.parent.link));
        let mut joints: Vec<_> = inward.take(Joints::MAX_LEN + 1).collect();
        if joints.len() > Joints::MAX_LEN {
            return Err(UrdfError::TooLong);
        }
        joints.reverse();
        let (hand, base) = (joints.len(), &joints.first().unwrap_or(&tip).parent.link);
        let on_hand =
            robot.joints.iter().filter(|joint| joint.parent.link == tip.parent.link && joint.name != tip.name);
        let (fixed, hinged): (Vec<_>, Vec<_>) = on_hand.partition(|joint| joint.joint_type == JointType::Fixed);
        joints.extend(hinged.first());

        let links: Vec<String> =
            [base].into_iter().chain(joints.iter().map(|joint| &joint.child.link)).cloned().collect();
        let mut parts = Vec::new();
        for (index, name) in links.iter().enumerate() {
            for shape in robot.links.iter().filter(|link| link.name == *name).flat_map(|link| &link.collision) {
                let (Geometry::Box { size }, [0.0, 0.0, 0.0]) = (&shape.geometry, *shape.origin.rpy) else {
                    return Err(UrdfError::Shape(name.clone()));
                };
                let (centre, half_extents) = (Point::from(*shape.origin.xyz), Point::from(**size) / 2.0);
                parts.push(Part { link: index, name: shape.name.clone().unwrap_or_default(), centre, half_extents });
            }
        }
        let hand_frames =
            [tip].into_iter().chain(fixed).map(|joint| (joint.child.link.clone(), origin_of(joint))).collect();
        let joints = joints.into_iter().map(revolute).collect::<Result<_, _>>()?;
        Ok(Self { name: robot.name.clone(), links, joints, parts, hand, hand_frames })
    }

    /// The tip on the hand. Its z axis points out of the fingers.
    pub fn tip(&self) -> Origin {
        self.hand_frames.first().map(|(_, origin)| *origin).unwrap_or_default()
    }

    /// What a message calls a link.
    pub fn label(&self, link: usize) -> String {
        let plain = |link: usize| self.links[link].trim_end_matches("_link").replace('_', " ");
        if link > self.hand { format!("{}'s jaw", plain(self.hand)) } else { plain(link) }
    }
}

fn origin_of(joint: &urdf_rs::Joint) -> Origin {
    Origin { xyz: *joint.origin.xyz, rpy: *joint.origin.rpy }
}

fn revolute(joint: &urdf_rs::Joint) -> Result<ChainJoint, UrdfError> {
    let axis = Unit::try_new(Vector3::from(*joint.axis.xyz), 1e-9).filter(|_| joint.joint_type == JointType::Revolute);
    let (name, origin, limit) = (joint.name.clone(), origin_of(joint), &joint.limit);
    let axis = axis.ok_or_else(|| UrdfError::Joint(name.clone()))?;
    let range = Range::new(limit.lower, limit.upper);
    Ok(ChainJoint { name, origin, range, effort: limit.effort, axis, placement: origin.isometry() })
}
