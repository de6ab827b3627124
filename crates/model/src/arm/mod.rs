//! The arm as a value: its chain from a URDF, its joint zeros, and its kinematics.

mod chain;
mod planar_ik;
pub mod so101;

use std::ops::Deref;
use std::sync::Arc;

use glam::{DAffine3, EulerRot};

use super::{Joints, Point, Range};
pub use chain::{Chain, ChainJoint, Origin, Part, UrdfError};
use chain::{Transform, to_affine};
pub use planar_ik::Elbow;
use planar_ik::PlanarIk;
pub use so101::SO101;

/// One arm. Its methods take and give the angles that the arm reports. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct ArmModel {
    pub chain: Arc<Chain>,
    /// Each joint's angle in the URDF when it reads zero.
    pub zero: Joints,
    /// The jaw's angle when shut and when fully open.
    pub jaw: Range,
    tip: Transform,
    ik: Option<PlanarIk>,
}

/// Each link's frame in the base's, from the base outward. It lives on the stack, because planning makes thousands.
#[derive(Clone, Copy, Debug)]
pub struct Frames([DAffine3; Joints::MAX_LEN + 2], usize);

impl Deref for Frames {
    type Target = [DAffine3];

    fn deref(&self) -> &[DAffine3] {
        &self.0[..self.1]
    }
}

impl ArmModel {
    /// An arm that reports the URDF's own angles.
    pub fn new(chain: Chain) -> Self {
        let (zero, tip) = ((0..chain.hand).map(|_| 0.0).collect(), chain.tip().isometry());
        let jaw = chain.joints.get(chain.hand).map_or(Range::symmetric(0.0), |jaw| jaw.range);
        let model = Self { chain: Arc::new(chain), zero, jaw, tip, ik: None };
        let frames = model.link_frames(&zero, 0.0);
        let joints: Vec<Point> = frames[1..=model.chain.hand].iter().map(|frame| frame.translation).collect();
        Self { ik: PlanarIk::fitting(&joints, |pose| model.tip(pose)), ..model }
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

    /// Whether its joints can be found for a pose of the tip.
    pub fn has_ik(&self) -> bool {
        self.ik.is_some()
    }

    pub fn parts(&self) -> &[Part] {
        &self.chain.parts
    }

    pub fn jaw_angle(&self, opening: f64) -> f64 {
        self.jaw.min + opening * self.jaw.span()
    }

    pub fn to_urdf(&self, joints: &Joints) -> Joints {
        joints.zip_with(&self.zero, |angle, zero| angle + zero)
    }

    pub fn to_reported(&self, urdf: &Joints) -> Joints {
        urdf.zip_with(&self.zero, |angle, zero| angle - zero)
    }

    pub fn link_frames(&self, joints: &Joints, opening: f64) -> Frames {
        let mut frames = Frames([DAffine3::IDENTITY; _], self.chain.joints.len() + 1);
        for (frame, transform) in frames.0[1..].iter_mut().zip(self.outward(joints, Some(self.jaw_angle(opening)))) {
            *frame = to_affine(&transform);
        }
        frames
    }

    pub fn hand_frame(&self, joints: &Joints) -> DAffine3 {
        to_affine(&self.hand(joints))
    }

    pub fn tip_frame(&self, joints: &Joints) -> DAffine3 {
        to_affine(&(self.hand(joints) * self.tip))
    }

    pub fn tip(&self, joints: &Joints) -> Point {
        self.tip_frame(joints).translation
    }

    /// The very end of the fixed finger, which a person can put on a dot. It is the tip if the URDF has no such link.
    pub fn finger_end(&self, joints: &Joints) -> Point {
        let named = self.chain.hand_frames.iter().find(|(link, _)| link == "finger_end_link");
        self.hand_frame(joints).transform_point3(named.map_or(self.chain.tip(), |(_, origin)| *origin).xyz.into())
    }

    /// Each part as a box: its pose, and its half extents.
    pub fn boxes(&self, joints: &Joints, opening: f64) -> Vec<(DAffine3, Point)> {
        let frames = self.link_frames(joints, opening);
        let placed = |part: &Part| (frames[part.link] * DAffine3::from_translation(part.centre), part.half_extents);
        self.parts().iter().map(placed).collect()
    }

    /// The gap between the fingertips, along the hand's x axis. It is zero for an arm with no jaw.
    pub fn grip_width(&self, opening: f64) -> f64 {
        let Some(jaw) = self.chain.joints.get(self.chain.hand) else { return 0.0 };
        let tip = nalgebra::Point3::from(self.tip.translation.vector);
        // The jaw's pad is the point of it that meets the tip when it is shut.
        let pad = jaw.at(self.jaw.min).inverse() * tip;
        (jaw.at(self.jaw_angle(opening)) * pad - tip).x.max(0.0)
    }

    /// The opening at which the fingertips are this far apart, if they open so far.
    pub fn opening_for(&self, width: f64) -> Option<f64> {
        let halve = |(shut, open): (f64, f64), _| match f64::midpoint(shut, open) {
            middle if self.grip_width(middle) >= width => (shut, middle),
            middle => (middle, open),
        };
        (self.grip_width(1.0) >= width).then(|| (0..10).fold((0.0, 1.0), halve).1)
    }

    /// The joints' origins with the zeros turned into them, for a URDF that takes the reported angles.
    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.chain.joints.iter().enumerate().map(|(index, joint)| match self.zero.get(index) {
            None | Some(0.0) => joint.origin,
            Some(&zero) => {
                let (yaw, pitch, roll) = to_affine(&joint.at(zero)).matrix3.to_euler(EulerRot::ZYX);
                Origin { rpy: [roll, pitch, yaw], ..joint.origin }
            }
        })
    }

    fn hand(&self, joints: &Joints) -> Transform {
        self.outward(joints, None).last().unwrap_or_default()
    }

    /// The pose of each link after the base, as far as there are angles.
    fn outward(&self, joints: &Joints, jaw_angle: Option<f64>) -> impl Iterator<Item = Transform> {
        let angles = joints.iter().zip(self.zero.iter()).map(|(angle, zero)| angle + zero).chain(jaw_angle);
        self.chain.joints.iter().zip(angles).scan(Transform::identity(), |link, (joint, angle)| {
            *link *= joint.at(angle);
            Some(*link)
        })
    }
}

/// Inverse kinematics. An arm that has none reaches nothing.
impl ArmModel {
    /// The joints that put the tip at `target`, with the fingers leaning `tilt` outward from straight down and the
    /// gripper rolled by `roll`. It knows no joint limits. An error is the metres of reach that are missing, and is
    /// negative for a target that is too near.
    pub fn solve(&self, target: Point, tilt: f64, roll: f64, elbow: Elbow) -> Result<Joints, f64> {
        self.ik.as_ref().ok_or(f64::INFINITY)?.solve(target, tilt, roll, elbow).map(|urdf| self.to_reported(&urdf))
    }

    /// The tilt and the roll that [`Self::solve`] takes to give this pose.
    pub fn tilt_and_roll(&self, joints: &Joints) -> Option<(f64, f64)> {
        self.ik.as_ref().map(|_| PlanarIk::tilt_and_roll(&self.to_urdf(joints)))
    }

    /// The pose in which the end of the fixed finger is on `point`, with the gripper not rolled.
    pub fn touching(&self, point: Point, tilt: f64) -> Option<Joints> {
        let solve = |tip| self.solve(tip, tilt, 0.0, Elbow::Up).ok();
        (0..8).try_fold(solve(point)?, |joints, _| solve(self.tip(&joints) + point - self.finger_end(&joints)))
    }

    /// The same pose, higher by `rise`, or as near to that as the arm's length allows.
    pub fn raised(&self, joints: &Joints, rise: f64) -> Joints {
        self.ik.as_ref().map_or(*joints, |ik| self.to_reported(&ik.raised(&self.to_urdf(joints), rise)))
    }

    /// The pose whose wrist is halfway along the straight line between those of two poses.
    pub fn halfway(&self, from: &Joints, to: &Joints) -> Joints {
        let planar = self.ik.as_ref().map(|ik| self.to_reported(&ik.halfway(&self.to_urdf(from), &self.to_urdf(to))));
        planar.unwrap_or_else(|| from.zip_with(to, f64::midpoint))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A turntable, and on it a boom of 0.3 m that pitches about y.
    const CRANE: &str = r#"<robot name="crane"><link name="foot"/><link name="mast"/><link name="hook"/>
        <link name="boom_link"><collision><geometry><box size="0.6 0.02 0.02"/></geometry></collision></link>
        <joint name="end" type="fixed"><parent link="boom_link"/><child link="hook"/><origin xyz="0.3 0 0"/></joint>
        <joint name="luff" type="revolute"><parent link="mast"/><child link="boom_link"/><origin xyz="0 0 0.5"/>
            <axis xyz="0 -1 0"/><limit lower="-1" upper="2" effort="1" velocity="1"/></joint>
        <joint name="slew" type="revolute"><parent link="foot"/><child link="mast"/><axis xyz="0 0 1"/>
            <limit lower="-3" upper="3" effort="1" velocity="1"/></joint></robot>"#;

    #[test]
    fn another_urdf_gives_another_arm_which_the_closed_form_does_not_fit() {
        let crane = ArmModel::new(Chain::from_urdf(CRANE, "hook").unwrap());
        let tip = crane.with_zero(&[0.0, 10f64.to_radians()]).tip(&Joints::from_degrees(&[90.0, 20.0]));
        assert!(tip.distance(Point::new(0.0, 0.3 * 0.75f64.sqrt(), 0.65)) < 1e-12, "{tip}");
        assert_eq!(
            (crane.chain.label(crane.parts()[0].link), crane.chain.joints[1].range),
            ("boom".into(), Range::new(-1.0, 2.0))
        );
        assert!(crane.has_shape() && !crane.has_ik() && SO101.has_ik());
        let twisted = so101::URDF.replace("rpy=\"0 0 1.5707963267948966\"", "rpy=\"0.1 0 1.5707963267948966\"");
        assert!(!ArmModel::new(Chain::from_urdf(&twisted, "gripper_frame_link").unwrap()).has_ik());
    }

    #[test]
    fn a_urdf_that_is_no_such_arm_is_refused_with_its_cause() {
        for (text, tip, cause) in [
            (CRANE.to_owned(), "mast", "no fixed joint"),
            (CRANE.replace("revolute", "prismatic"), "hook", "is not revolute"),
            (CRANE.replace("box size=\"0.6 0.02 0.02\"", "sphere radius=\"1\""), "hook", "other than a box"),
            (CRANE.replace("parent link=\"foot\"", "parent link=\"boom_link\""), "hook", "has a loop"),
        ] {
            assert!(Chain::from_urdf(&text, tip).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }
}
