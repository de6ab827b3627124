//! Promises 6, 7 and 10. The planner's own tests, `refusals` and `car_tools` hold the rest of them.

use reins::model::{Code, Point};
use serde_json::json;

use super::*;

#[test]
fn arm_targets_are_refused_never_rounded() {
    let mut rig = Rig::ready();
    let pose = ArmMotion::Pose { target: Point::new(0.2801, 0.0, 0.05), tilt: 0.0, roll: 0.0, speed: None };
    for motion in
        [pose, pan_to(110.01, 30.0), pan_to(10.0, 60.01), pan_to(10.0, 4.99), ArmMotion::Open { opening: 1.001 }]
    {
        assert_eq!(rig.run(motion), Some(Code::OutOfRange));
    }
    let unknown = ArmMotion::Joints { targets: vec![("knee".into(), 0.0)], speed: None };
    assert_eq!(rig.run(unknown), Some(Code::UnknownParameter));
    rig.assert_nothing_moved();
}

#[test]
fn the_whole_path_is_checked_before_the_first_step() {
    let wall = "arm.keep_out=[{name: wall, x: [0.1, 0.5], y: [-0.16, -0.159], z: [0, 0.6]}]";
    let mut rig = Rig::with(&[wall, "arm.rules.open_before_low=false"], "").granted();
    let error = rig.refused(
        "move_joints",
        json!({"shoulder_pan": 50, "shoulder_lift": 0, "elbow_flex": 0, "wrist_flex": 0}),
        "collision",
    );
    assert!(error.contains("wall"), "{error}");
    rig.refused("move_joints", json!({"shoulder_lift": 90, "elbow_flex": 0}), "collision");
    rig.assert_nothing_moved();
}

#[test]
fn the_whole_path_keeps_to_its_speed() {
    let mut rig = Rig::ready();
    assert_eq!(rig.run(pan_to(100.0, 40.0)), None);
    let trace = rig.trace();
    let speeds = trace
        .iter()
        .zip(&trace[20..])
        .map(|(a, b)| (b.joints_deg["shoulder_pan"] - a.joints_deg["shoulder_pan"]) / (b.t - a.t));
    let fastest = speeds.fold(0.0, f64::max);
    assert!((38.0..42.5).contains(&fastest), "{fastest}");
}

#[test]
fn a_tool_call_ends_within_max_seconds_and_a_ros_goal_need_not() {
    let mut rig = Rig::with(&["tools.max_seconds=10"], "").granted();
    let error = rig.refused("move_joints", json!({"shoulder_pan": 50, "speed_dps": 5}), "out_of_range");
    assert!(error.contains("Raise speed_dps"), "{error}");
    rig.assert_nothing_moved();
    rig.ok("move_joints", json!({"shoulder_pan": 45, "speed_dps": 5}));
    assert_eq!(rig.run(pan_to(-45.0, 5.0)), None);
}
