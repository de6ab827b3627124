//! The SO-101, and what differs from one to the next.

use std::sync::LazyLock;

use super::planar_ik::PlanarIk;
use super::{ArmModel, Gripper, Ik, Urdf};

const URDF: &str = include_str!("so101.urdf");
pub const FINGER_END_LINK: &str = "finger_end_link";
/// Each joint's travel from stop to stop, except for `wrist_roll`, which is not swept.
const FULL_SPANS: [f64; 4] = [238f64.to_radians(), 207f64.to_radians(), 194f64.to_radians(), 205f64.to_radians()];
/// How much the spans of well-swept arms differ.
const SPAN_TOLERANCE: f64 = 6f64.to_radians();

/// An SO-101 that reports the URDF's own angles, as the simulator's does.
pub static SO101: LazyLock<ArmModel> = LazyLock::new(|| {
    let chain = Urdf::parse(URDF).and_then(|urdf| urdf.chain("gripper_frame_link", &|_| Ok(None)));
    let mut chain = chain.expect("the embedded URDF is valid");
    // Neighbours touch by design, and the joint limits keep the links around the wrist apart.
    chain.choose_pairs(|chain, inner, outer| chain.tree[inner].link + 1 < chain.tree[outer].link.min(chain.hand - 1));
    let model = ArmModel::new(chain);
    let joints = Vec::from_iter(model.link_frames(&model.zero, 0.0)[1..=5].iter().map(|frame| frame.translation));
    let ik = PlanarIk::fitting(&joints, |pose| model.tip(pose)).map(Ik::Planar);
    ArmModel { ik, gripper: Some(Gripper::SO101), ..model }
});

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
