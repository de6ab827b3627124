use reins_model::{ArmBuild, ArmMotion, JointTrajectory, Joints, Waypoint};

use super::*;
use crate::arm::{Configuration, Planner};
use crate::rules::{check_arm_arguments, plan_arm, with_others_held};

/// x, y and z, then the tilt, the roll and the speed in degrees.
fn pose([x, y, z, tilt, roll, speed]: [f64; 6]) -> ArmMotion {
    let [tilt, roll, speed] = [tilt, roll, speed].map(f64::to_radians);
    ArmMotion::Pose { target: [x, y, z].into(), tilt, roll, speed: Some(speed) }
}

fn joints(degrees: &[(&str, f64)], speed: Option<f64>) -> ArmMotion {
    let targets = degrees.iter().map(|(name, angle)| ((*name).to_owned(), angle.to_radians())).collect();
    ArmMotion::Joints { targets, speed: speed.map(f64::to_radians) }
}

fn at_home() -> Configuration {
    Configuration { joints: arm().home, opening: 0.0, holding: false }
}

#[track_caller]
fn assert_range(name: &str, [least, most]: [f64; 2], motion: impl Fn(f64) -> ArmMotion) {
    let check = |value| check_arm_arguments(&arm(), &motion(value));
    assert_eq!([least, most].map(check), [Ok(()), Ok(())], "{name}");
    for value in [least - 1e-6, most + 1e-6].into_iter().chain(NOT_FINITE) {
        assert_refused(check(value), Code::OutOfRange, &format!("range {least} to {most}"));
        assert_refused(check(value), Code::OutOfRange, &format!("{name} is "));
    }
}

#[test]
fn each_argument_of_a_pose_has_its_range() {
    let names = ["x", "y", "z", "tilt", "roll", "speed"];
    let ranges = [[0.1, 0.28], [-0.15, 0.15], [0.02, 0.07], [0.0, 90.0], [-157.0, 160.0], [5.0, 60.0]];
    for (index, (name, range)) in names.into_iter().zip(ranges).enumerate() {
        assert_range(name, range, |value| {
            let mut arguments = [0.2, 0.0, 0.05, 0.0, 0.0, 30.0];
            arguments[index] = value;
            pose(arguments)
        });
    }
}

#[test]
fn each_joint_the_speed_and_the_gripper_have_their_ranges() {
    let names = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"];
    let ranges = [[-110.0, 110.0], [-100.0, 100.0], [-96.8, 96.8], [-95.0, 95.0], [-157.0, 160.0]];
    for (name, range) in names.into_iter().zip(ranges) {
        assert_range(name, range, |angle| joints(&[(name, angle)], None));
    }
    assert_range("speed", [5.0, 60.0], |speed| joints(&[("elbow_flex", 0.0)], Some(speed)));
    assert_range("opening", [0.0, 1.0], |opening| ArmMotion::Open { opening });
}

#[test]
fn joints_are_named_once_and_by_their_names() {
    let check = |targets| check_arm_arguments(&arm(), &joints(targets, None));
    assert_refused(check(&[]), Code::MissingParameter, "The joints are shoulder_pan, shoulder_lift,");
    assert_refused(check(&[("knee", 0.0)]), Code::UnknownParameter, "no joint \"knee\"");
    assert_refused(check(&[("elbow_flex", 0.0), ("elbow_flex", 1.0)]), Code::UnknownParameter, "named twice");
}

#[test]
fn an_arm_is_asked_only_for_what_it_has() {
    let model = reins_model::ArmModel::shapeless(Range::new(0.0, 1.0));
    let plain = ArmLimits { model, build: ArmBuild { gripper: false, torque_switch: false }, ..arm() };
    for motion in [pose([0.2, 0.0, 0.05, 0.0, 0.0, 30.0]), ArmMotion::Close, ArmMotion::Park] {
        assert_eq!(check_arm_arguments(&arm(), &motion), Ok(()));
        assert_eq!([arm().can_make(&motion), plain.can_make(&motion)], [true, false]);
    }
    assert!(plain.can_make(&ArmMotion::Home));
    assert_eq!(check_arm_arguments(&plain, &ArmMotion::Home), Ok(()));
}

#[test]
fn joints_that_are_not_named_hold() {
    let held = with_others_held(&arm(), &at_home(), &[("elbow_flex".into(), 10f64.to_radians())]);
    assert_eq!(held, Joints::from_degrees(&[0.0, -90.0, 10.0, 50.0, 0.0]));
}

#[test]
fn shut_and_empty_fingers_may_not_go_under_3_cm_by_any_motion() {
    let planner = Planner::new(arm());
    let reaching =
        |z| planner.solve(&Joints::default(), reins_model::TipPose::new([0.2, 0.0, z].into(), 0.0, 0.0)).unwrap();
    let motions = |z| {
        let (names, end) = (arm().joint_names(), reaching(z));
        let by_joints = ArmMotion::Joints { targets: names.iter().cloned().zip(end.to_vec()).collect(), speed: None };
        let trajectory =
            JointTrajectory { names, points: vec![Waypoint::new(2.0, &end, &[], &[])], ..JointTrajectory::default() };
        [pose([0.2, 0.0, z, 0.0, 0.0, 30.0]), by_joints, ArmMotion::Trajectory(trajectory.into())]
    };
    let plan = |opening, holding, motion: &ArmMotion| {
        plan_arm(&planner, &scene(), &Configuration { joints: reaching(0.032), opening, holding }, motion, None)
    };
    for (low, high) in motions(0.0299).iter().zip(&motions(0.0301)) {
        assert_refused(plan(0.195, false, low), Code::Rule, "below z = 0.03 while the gripper is empty and under 20 ");
        assert_eq!([plan(0.197, false, low), plan(0.1, true, low), plan(0.0, false, high)].map(code), [None; 3]);
    }
}

#[test]
fn a_plan_must_fit_in_the_time_of_its_call() {
    let (planner, motion) = (Planner::new(arm()), ArmMotion::Open { opening: 0.1 });
    let plan =
        |milliseconds| plan_arm(&planner, &scene(), &at_home(), &motion, Some(Duration::from_millis(milliseconds)));
    assert_eq!([1500, 1501].map(|time| plan(time).unwrap().seconds()), [1.5; 2]);
    assert_eq!(code(plan(1499)), Some(Code::OutOfRange));
    assert_refused(plan(1000), Code::OutOfRange, "would take 1.5 s, outside the range 0 to 1 ");
}
