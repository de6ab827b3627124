//! The SO-101, and what differs from one to the next.

use std::sync::LazyLock;

use super::{ArmModel, Chain};

pub(super) const URDF: &str = include_str!("so101.urdf");
/// Each joint's travel from stop to stop, except for `wrist_roll`, which is not swept.
const FULL_SPANS: [f64; 4] = [238f64.to_radians(), 207f64.to_radians(), 194f64.to_radians(), 205f64.to_radians()];
/// How much the spans of well-swept arms differ.
const SPAN_TOLERANCE: f64 = 6f64.to_radians();

/// An SO-101 that reports the URDF's own angles, as the simulator's does.
pub static SO101: LazyLock<ArmModel> =
    LazyLock::new(|| ArmModel::new(Chain::from_urdf(URDF, "gripper_frame_link").expect("the embedded URDF is valid")));

/// A real arm that has been swept from stop to stop. LeRobot's zero is midway between the stops,
/// which are not symmetric about the URDF's. Pan is left at zero, because real arms' pan ranges differ widely.
pub fn swept() -> ArmModel {
    let mut model = SO101.with_zero(&[0.0, -1.7, -5.75, -1.0, 0.0].map(f64::to_radians));
    model.jaw.min = -11.5f64.to_radians();
    model
}

/// How much of its full span a joint's sweep has missed, if that is more than arms differ by.
/// The joint's zero is then off by up to half of it.
pub fn shortfall(joint: usize, span: f64) -> Option<f64> {
    Some(FULL_SPANS.get(joint)? - span).filter(|&missed| missed > SPAN_TOLERANCE)
}
