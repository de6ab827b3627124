use reins_model::{AfterStop, ArmState, Effort, Joints};

use super::{arm, at, scene};
use crate::rules::{Descent, Lowering};

/// What becomes of an arm that stays in one pose, while its elbow keeps an offset.
fn end(degrees: [f64; 5], at_range_end: bool) -> Descent {
    let mut efforts = vec![Effort::default(); 5];
    efforts[2] = Effort { offset: -0.5f64.to_radians(), at_range_end, ..Effort::default() };
    let (joints, velocities) = (Joints::from_degrees(&degrees), Joints::from_degrees(&[0.0; 5]));
    let state = ArmState { joints, velocities, torque: true, efforts, ..ArmState::default() };
    let (limits, scene, mut lowering) = (arm(), scene(), Lowering::default());
    let mut steps = (0..=500).map(|step| lowering.step(at(20 * step), &limits, &scene, &state));
    steps.find(|descent| !matches!(descent, Descent::Ease(_))).unwrap()
}

#[test]
fn a_joint_past_its_calibrated_range_lets_the_arm_go_limp_only_on_the_table() {
    let (on_table, above) = ([0.0, -92.6, 91.4, 59.7, 0.0], [0.0, -92.6, 80.0, 59.7, 0.0]);
    assert_eq!(end(on_table, true), Descent::Release);
    assert_eq!(end(on_table, false), Descent::KeepHolding(AfterStop::OutOfTime));
    assert_eq!(end(above, true), Descent::KeepHolding(AfterStop::OutOfTime));
}
