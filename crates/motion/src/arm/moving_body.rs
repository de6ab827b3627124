//! A link or a held object, and how fast the joints can move it.

use reins_model::{ArmModel, Joints, Point};

use super::solid::Solid;

/// One figure for each joint, and then one for the jaw.
pub type PerJoint = [f64; Joints::MAX_LEN + 1];

#[derive(Clone, Debug)]
pub struct MovingBody {
    pub label: String,
    /// The link whose frame it moves with.
    pub frame: usize,
    pub shape: Solid,
    /// The most that a radian of each joint can move any of its points, in any pose.
    pub levers: PerJoint,
}

impl MovingBody {
    pub fn new(model: &ArmModel, label: String, frame: usize, shape: Solid) -> Self {
        let (chain, mut levers) = (&model.chain, PerJoint::default());
        // Going inward: the origin of the link that was passed last, and how far the body reaches from there.
        let mut beyond: Option<(Point, f64)> = None;
        for index in chain.joints_to(frame) {
            let joint = &chain.joints[index];
            let from_axis = |at: Point| at.reject_from_normalized(joint.axis()).length();
            let reach = |measure: &dyn Fn(Point) -> f64| {
                beyond.map_or_else(|| shape.furthest_by(measure), |(origin, reach)| measure(origin) + reach)
            };
            let lever = if joint.slides { 1.0 } else { reach(&from_axis) };
            match index < chain.hand {
                true => levers[index] = lever,
                false => levers[chain.hand] += lever * model.gearing(index),
            }
            let slide = |opening| model.finger_positions(opening).nth(index - chain.hand).map_or(0.0, f64::abs);
            let slid = if joint.slides { slide(0.0).max(slide(1.0)) } else { 0.0 };
            beyond = Some((joint.frame_at(0.0).translation, reach(&Point::length) + slid));
        }
        Self { label, frame, shape, levers }
    }
}
