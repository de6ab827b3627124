//! An arm's links, joints and shapes.

use glam::{DAffine3, DMat3, EulerRot};
use nalgebra::{IsometryMatrix3, Rotation3, Translation3, Unit, Vector3};

use super::convex::Convex;
use crate::{Point, Range};

pub(super) type Transform = IsometryMatrix3<f64>;

/// Where a link sits on its parent, as a URDF writes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub xyz: [f64; 3],
    pub rpy: [f64; 3],
}

impl Origin {
    pub fn of(frame: DAffine3) -> Self {
        let (yaw, pitch, roll) = frame.matrix3.to_euler(EulerRot::ZYX);
        Self { xyz: frame.translation.into(), rpy: [roll, pitch, yaw] }
    }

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

/// A joint that moves. Joint `n` of a chain moves link `n + 1`.
#[derive(Clone, Debug)]
pub struct ChainJoint {
    pub name: String,
    /// The link that it sits on.
    pub parent: usize,
    pub range: Range,
    /// The most that it can give, in newton metres or newtons, and its top speed. Each is 0 if the URDF does not say.
    pub effort: f64,
    pub speed: f64,
    /// Only a finger's joint may slide.
    pub slides: bool,
    /// A finger's joint is at this multiple of the gripper's joint, plus this offset.
    pub mimic: (f64, f64),
    pub(super) axis: Unit<Vector3<f64>>,
    pub(super) placement: Transform,
}

impl ChainJoint {
    pub fn axis(&self) -> Point {
        Point::from_slice(self.axis.as_slice())
    }

    /// The pose of its child link on its parent, at this position.
    pub fn frame_at(&self, position: f64) -> DAffine3 {
        to_affine(&self.at(position))
    }

    pub(super) fn at(&self, position: f64) -> Transform {
        match self.slides {
            true => self.placement * Translation3::from(*self.axis * position),
            false => self.placement * Rotation3::from_axis_angle(&self.axis, position),
        }
    }
}

/// A collision shape, in its link's frame.
#[derive(Clone, Debug)]
pub struct Part {
    /// The link that it moves with, as an index into [`Chain::links`].
    pub link: usize,
    /// The link that the URDF gives it to, as an index into [`Chain::tree`].
    pub owner: usize,
    pub name: String,
    pub shape: Convex,
}

/// One of the URDF's links, with the joint that holds it.
#[derive(Clone, Debug)]
pub struct TreeLink {
    pub name: String,
    /// The link of the chain that it is, or is fixed to, and its pose in that one's frame.
    pub link: usize,
    pub pose: DAffine3,
    /// Its parent's index in the tree, and its joint's name and origin. The root has none.
    pub joint: Option<(usize, String, Origin)>,
}

/// A serial arm from its base to its hand, and then its fingers. Links that are fixed to each other count as one.
/// The default has no links.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub name: String,
    pub links: Vec<String>,
    /// The arm's joints, then the fingers'.
    pub joints: Vec<ChainJoint>,
    pub parts: Vec<Part>,
    /// The link that carries the tip. It is also the number of the arm's joints.
    pub hand: usize,
    /// The joint that the other fingers mimic.
    pub gripper_joint: Option<usize>,
    /// All of the URDF's links, each after its parent.
    pub tree: Vec<TreeLink>,
    /// The index of the tip in the tree. Its z axis points out of the fingers.
    pub tip_link: usize,
    /// For each two links of the tree, whether paths are checked for their meeting.
    pub(super) checked: Vec<bool>,
}

impl Chain {
    pub const MAX_FINGER_JOINTS: usize = 8;

    /// The height of what the base stands on: its lowest shape, or else the link that carries the first joint.
    pub fn footing(&self) -> f64 {
        let lowest = self.parts_of(0).map(|part| part.shape.lowest(&DAffine3::IDENTITY)).reduce(f64::min);
        let carrier = self.tree.iter().find(|link| link.link == 1).and_then(|link| link.joint.as_ref());
        lowest.or(carrier.map(|(parent, ..)| self.tree[*parent].pose.translation.z)).unwrap_or(0.0)
    }

    /// A link that moves and has a length but no shape, with that length. One that only joins two axes needs none.
    pub fn bare_link(&self) -> Option<(&str, f64)> {
        const SHORT: f64 = 0.03;
        let length = |link: usize| self.joints[link].frame_at(0.0).translation.length();
        let bare = (1..self.hand).find(|&link| self.parts_of(link).next().is_none() && length(link) > SHORT)?;
        Some((&self.links[bare], length(bare)))
    }

    /// The tip's pose on the hand.
    pub fn tip(&self) -> DAffine3 {
        self.tree.get(self.tip_link).map_or(DAffine3::IDENTITY, |tip| tip.pose)
    }

    /// Where the first joint is, and the furthest that the tip can be from there.
    pub fn reach(&self) -> (Point, f64) {
        let mut offsets = self.joints[..self.hand].iter().map(|joint| joint.frame_at(0.0).translation);
        (offsets.next().unwrap_or_default(), offsets.chain([self.tip().translation]).map(Point::length).sum())
    }

    pub fn is_finger(&self, link: usize) -> bool {
        link > self.hand && link < self.links.len()
    }

    pub fn parts_of(&self, link: usize) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter().filter(move |part| part.link == link)
    }

    /// The joints that move a link, from the link inward.
    pub fn joints_to(&self, link: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(link.checked_sub(1), |&joint| self.joints[joint].parent.checked_sub(1))
    }

    /// A finger's pose on the hand, with the gripper's joint at this position.
    pub fn finger_frame(&self, link: usize, position: f64) -> DAffine3 {
        let joints = self.joints_to(link).take_while(|&joint| joint >= self.hand).map(|joint| &self.joints[joint]);
        joints.fold(DAffine3::IDENTITY, |frame, it| it.frame_at(it.mimic.0 * position + it.mimic.1) * frame)
    }

    /// Whether paths are checked for these two links of the tree meeting.
    pub fn keeps_apart(&self, one: usize, other: usize) -> bool {
        self.checked.get(one * self.tree.len() + other).is_some_and(|&checked| checked)
    }

    /// What a message calls a link.
    pub fn label(&self, link: usize) -> String {
        let plain = |link: usize| self.links[link].trim_end_matches("_link").replace('_', " ");
        let is_only_finger = link > self.hand && self.links.len() == self.hand + 2;
        if is_only_finger { format!("{}'s jaw", plain(self.hand)) } else { plain(link) }
    }

    /// Decides which links of the tree are kept apart. `is_checked` gets the one that is nearer to the base first.
    pub(super) fn choose_pairs(&mut self, is_checked: impl Fn(&Self, usize, usize) -> bool) {
        let count = self.tree.len();
        let mut checked = vec![false; count * count];
        for (inner, outer) in (0..count).flat_map(|outer| (0..outer).map(move |inner| (inner, outer))) {
            let answer = is_checked(self, inner, outer);
            (checked[inner * count + outer], checked[outer * count + inner]) = (answer, answer);
        }
        self.checked = checked;
    }
}
