//! The arm as a value: its chain from a URDF, its joint zeros, and its kinematics.

mod chain;
mod convex;
mod deriving;
mod gripper;
mod mesh;
mod numeric_ik;
mod planar_ik;
mod reaching;
pub mod so101;
mod srdf;
mod tip_pose;
mod urdf;

use std::ops::Deref;
use std::sync::Arc;

use glam::{DAffine3, DMat3};

use super::{Joints, Point, Range};
pub use chain::{Chain, ChainJoint, Origin, Part, TreeLink};
use chain::{Transform, to_affine};
pub use convex::{Convex, Form, inverse_of};
pub use gripper::Gripper;
pub use mesh::MeshFile;
use numeric_ik::NumericIk;
pub use planar_ik::Elbow;
use planar_ik::PlanarIk;
pub use so101::SO101;
pub use srdf::Srdf;
pub use tip_pose::{TipPose, wrapped};
pub use urdf::Urdf;

/// One arm. Its methods take and give the angles that the arm reports. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct ArmModel {
    pub chain: Arc<Chain>,
    /// Each joint's angle in the URDF when it reads zero.
    pub zero: Joints,
    /// The jaw's angle when shut and when fully open. Any other gripper than the SO-101's counts as turning by a radian.
    pub jaw: Range,
    /// `None` for an arm that has no fingers at its tip.
    pub gripper: Option<Gripper>,
    /// A pose that was found to be free. The SO-101's is in the config.
    pub home: Option<Joints>,
    /// The gripper's joint is at this multiple of the jaw's angle, plus this offset.
    drive: (f64, f64),
    /// The axes of the hand's frame, in its link's.
    hand_axes: DMat3,
    ik: Option<Ik>,
}

#[derive(Clone, Copy, Debug)]
enum Ik {
    Planar(PlanarIk),
    Numeric(NumericIk),
}

/// Each link's frame in the base's, from the base outward. It lives on the stack, because planning makes thousands.
#[derive(Clone, Copy, Debug)]
pub struct Frames([DAffine3; 1 + Joints::MAX_LEN + Chain::MAX_FINGER_JOINTS], usize);

impl Deref for Frames {
    type Target = [DAffine3];

    fn deref(&self) -> &[DAffine3] {
        &self.0[..self.1]
    }
}

/// The space between the fingertips.
#[derive(Clone, Copy, Debug)]
pub struct Jaws {
    /// The face of the fixed finger, or of one of two that move.
    pub face: Point,
    /// The direction from there to the other finger, and how far that is.
    pub across: Point,
    pub width: f64,
}

impl ArmModel {
    fn new(chain: Chain) -> Self {
        let zero = (0..chain.hand).map(|_| 0.0).collect();
        let jaw = chain.gripper_joint.map_or(Range::symmetric(0.0), |jaw| chain.joints[jaw].range);
        let (gripper, home, ik, hand_axes) = Default::default();
        Self { chain: Arc::new(chain), zero, jaw, gripper, home, drive: (1.0, 0.0), hand_axes, ik }
    }

    /// An arm of unknown shape. Its gripper is reported as if it had this jaw.
    pub fn shapeless(jaw: Range) -> Self {
        Self { jaw, ..Self::new(Chain::default()) }
    }

    pub fn with_zero(&self, zero: &[f64]) -> Self {
        Self { zero: zero.iter().copied().collect(), ..self.clone() }
    }

    /// Whether it has links, and so a tip and paths that can be checked for collisions.
    pub fn has_shape(&self) -> bool {
        !self.chain.links.is_empty()
    }

    pub fn parts(&self) -> &[Part] {
        &self.chain.parts
    }

    /// The URDF's range of each joint.
    pub fn ranges(&self) -> Vec<Range> {
        self.chain.joints[..self.chain.hand].iter().map(|joint| joint.range).collect()
    }

    /// How many joints at the base change no height, as a turntable does not.
    pub fn level_joints(&self) -> usize {
        let frames = self.link_frames(&self.zero.map(|_| 0.0), 0.0);
        let axes =
            (0..self.chain.hand).map(|joint| frames[joint + 1].transform_vector3(self.chain.joints[joint].axis()));
        axes.take_while(|axis| axis.truncate().length() < 1e-4).count()
    }

    pub fn reach(&self) -> (Point, f64) {
        self.chain.reach()
    }

    pub fn jaw_angle(&self, opening: f64) -> f64 {
        self.jaw.min + opening * self.jaw.span()
    }

    /// The position of the gripper's joint.
    pub fn gripper_position(&self, opening: f64) -> f64 {
        self.drive.0 * self.jaw_angle(opening) + self.drive.1
    }

    /// The position of each finger's joint.
    pub fn finger_positions(&self, opening: f64) -> impl Iterator<Item = f64> {
        let position = self.gripper_position(opening);
        self.chain.joints[self.chain.hand..].iter().map(move |joint| joint.mimic.0 * position + joint.mimic.1)
    }

    /// How far a finger's joint moves for a radian of the jaw.
    pub fn gearing(&self, joint: usize) -> f64 {
        (self.drive.0 * self.chain.joints[joint].mimic.0).abs()
    }

    pub fn to_urdf(&self, joints: &Joints) -> Joints {
        joints.zip_with(&self.zero, |angle, zero| angle + zero)
    }

    pub fn to_reported(&self, urdf: &Joints) -> Joints {
        urdf.zip_with(&self.zero, |angle, zero| angle - zero)
    }

    pub fn link_frames(&self, joints: &Joints, opening: f64) -> Frames {
        let mut frames = Frames([DAffine3::IDENTITY; _], self.chain.joints.len() + 1);
        for (frame, transform) in frames.0[1..].iter_mut().zip(self.outward(joints)) {
            *frame = to_affine(&transform);
        }
        for (index, position) in (self.chain.hand..).zip(self.finger_positions(opening)) {
            let joint = &self.chain.joints[index];
            frames.0[index + 1] = frames.0[joint.parent] * joint.frame_at(position);
        }
        frames
    }

    /// The frame in which the fingers point along -z, and close along x.
    pub fn hand_frame(&self, joints: &Joints) -> DAffine3 {
        self.hand_link(joints) * self.hand_on_link()
    }

    /// That frame, on the hand's link.
    pub fn hand_on_link(&self) -> DAffine3 {
        DAffine3::from_mat3(self.hand_axes)
    }

    pub fn tip_frame(&self, joints: &Joints) -> DAffine3 {
        self.hand_link(joints) * self.chain.tip()
    }

    pub fn tip(&self, joints: &Joints) -> Point {
        self.tip_frame(joints).translation
    }

    /// The very end of the fixed finger, which a person can put on a dot. It is the tip if the URDF has no such link.
    pub fn finger_end(&self, joints: &Joints) -> Point {
        let named = self.chain.tree.iter().find(|link| link.name == so101::FINGER_END_LINK);
        self.hand_link(joints).transform_point3(named.map_or(self.chain.tip(), |link| link.pose).translation)
    }

    /// Boxes that cover the arm, each as its pose and its half extents.
    pub fn boxes(&self, joints: &Joints, opening: f64) -> Vec<(DAffine3, Point)> {
        let frames = self.link_frames(joints, opening);
        let placed = |part: &Part| {
            let frame = frames[part.link];
            part.shape.boxes().into_iter().map(move |(pose, half)| (frame * pose, half))
        };
        self.parts().iter().flat_map(placed).collect()
    }

    /// Where the fingers' faces are, from the tip along the hand's x axis.
    pub fn faces(&self, opening: f64) -> Range {
        let (tip, across) = (self.chain.tip().translation, self.hand_axes.x_axis);
        let face = |(link, when_shut): (usize, f64)| {
            let [shut, now] = [0.0, opening].map(|it| self.chain.finger_frame(link, self.gripper_position(it)));
            ((now * inverse_of(&shut)).transform_point3(tip + across * when_shut) - tip).dot(across)
        };
        self.gripper.map_or([0.0; 2], |gripper| gripper.fingers.map(face)).into()
    }

    /// The space between the fingertips, when the hand's link has this frame.
    pub fn jaws_on(&self, hand_link: &DAffine3, opening: f64) -> Jaws {
        let (faces, across) = (self.faces(opening), hand_link.transform_vector3(self.hand_axes.x_axis));
        let face = hand_link.transform_point3(self.chain.tip().translation) + across * faces.min;
        Jaws { face, across, width: faces.span().max(0.0) }
    }

    pub fn jaws(&self, joints: &Joints, opening: f64) -> Jaws {
        self.jaws_on(&self.hand_link(joints), opening)
    }

    /// The gap between the fingertips. It is zero for an arm with no gripper.
    pub fn grip_width(&self, opening: f64) -> f64 {
        self.faces(opening).span().max(0.0)
    }

    /// How far the fingers reach beyond the tip.
    pub fn beyond_tip(&self) -> f64 {
        self.gripper.map_or(0.0, |gripper| gripper.finger_end)
    }

    /// Whether two fingers move, and meet in the middle.
    pub fn centres(&self) -> bool {
        self.gripper.is_some_and(|gripper| gripper.centres(&self.chain))
    }

    /// The opening at which the fingertips are this far apart, if they open so far.
    pub fn opening_for(&self, width: f64) -> Option<f64> {
        let halve = |(shut, open): (f64, f64), _| match f64::midpoint(shut, open) {
            middle if self.grip_width(middle) >= width => (shut, middle),
            middle => (middle, open),
        };
        (self.grip_width(1.0) >= width).then(|| (0..10).fold((0.0, 1.0), halve).1)
    }

    fn hand_link(&self, joints: &Joints) -> DAffine3 {
        to_affine(&self.outward(joints).last().unwrap_or_default())
    }

    /// The pose of each link from the base to the hand, as far as there are angles.
    fn outward(&self, joints: &Joints) -> impl Iterator<Item = Transform> {
        let angles = joints.iter().zip(self.zero.iter()).map(|(angle, zero)| angle + zero);
        self.chain.joints.iter().zip(angles).scan(Transform::identity(), |link, (joint, angle)| {
            *link *= joint.at(angle);
            Some(*link)
        })
    }
}
