//! Trajectories that someone else planned, on their whole way through the core.

use reins::model::{Code, JointTrajectory, Joints, Tolerance, Tolerances, Waypoint};
use serde_json::json;

use crate::rig::{Rig, assert_near};

const JOINTS: [&str; 5] = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"];

/// From home, only the pan moves. Each point is a time and an angle in degrees, at rest.
fn panning(points: &[(f64, f64)]) -> JointTrajectory {
    let point = |&(seconds, pan): &(f64, f64)| {
        Waypoint::new(seconds, &Joints::from_degrees(&[pan, -90.0, 80.0, 50.0, 0.0]), &[0.0; 5], &[])
    };
    JointTrajectory {
        names: JOINTS.map(String::from).into(),
        points: points.iter().map(point).collect(),
        ..JointTrajectory::default()
    }
}

fn pan_within(radians: f64) -> Vec<Tolerance> {
    vec![Tolerance { joint: JOINTS[0].to_owned(), position: radians, velocity: 0.0 }]
}

#[test]
fn joints_are_matched_by_name_and_the_times_are_kept() {
    let mut trajectory = panning(&[(1.0, 20.0), (3.0, -10.0)]);
    trajectory.names.reverse();
    trajectory.points.iter_mut().for_each(|point| point.positions.reverse());
    let mut rig = Rig::ready();
    let following = rig.submit(trajectory);
    rig.pass(1100);
    assert_near(rig.joint("shoulder_pan"), 20.0, 1.0);
    assert_eq!(rig.wait(following).code(), None);
    assert_near(rig.joint("shoulder_pan"), -10.0, 0.3);
    assert_near(rig.joint("wrist_flex"), 50.0, 0.3);
}

#[test]
fn a_trajectory_passes_the_same_gate_as_any_motion() {
    let trajectory = || panning(&[(1.0, 20.0)]);
    assert_eq!(Rig::new().run(trajectory()), Some(Code::NoGo));
    assert_eq!(Rig::with(&["tools.disabled=[move_joints]"], "").granted().run(trajectory()), Some(Code::Disabled));

    let named =
        |names: &[&str]| JointTrajectory { names: names.iter().map(ToString::to_string).collect(), ..trajectory() };
    let lax = Tolerances { path: pan_within(f64::NAN), ..Tolerances::default() };
    let mut rig = Rig::ready();
    for (trajectory, code) in [
        (named(&JOINTS[..4]), Code::MissingParameter),
        (named(&[&JOINTS[..4], &["elbow"]].concat()), Code::UnknownParameter),
        (panning(&[]), Code::OutOfRange),
        (panning(&[(9.0, 110.1)]), Code::OutOfRange),
        (panning(&[(0.2, 60.0)]), Code::OutOfRange),
        (JointTrajectory { tolerances: lax, ..trajectory() }, Code::OutOfRange),
    ] {
        assert_eq!(rig.run(trajectory), Some(code));
    }
    rig.assert_nothing_moved();
}

#[test]
fn one_motion_per_device_lets_only_a_valid_trajectory_replace_a_running_one() {
    let mut rig = Rig::ready();
    let mut first = rig.submit(panning(&[(4.0, 80.0)]));
    rig.pass(1000);
    rig.refused("go_home", json!({}), "busy");
    assert_eq!(rig.run(panning(&[(9.0, 120.0)])), Some(Code::OutOfRange));
    rig.pass(500);
    assert!(first.try_recv().unwrap().is_none() && rig.joint("shoulder_pan") > 15.0);

    assert_eq!(rig.run(panning(&[(3.0, 10.0)])), None);
    assert_eq!(rig.wait(first).code(), Some(Code::Cancelled));
    assert_near(rig.joint("shoulder_pan"), 10.0, 0.3);
    assert!(rig.trace().iter().all(|line| line.joints_deg["shoulder_pan"] < 50.0));
}

#[test]
fn a_missed_tolerance_holds_the_arm_and_latches_nothing() {
    let demanding = |path, goal| JointTrajectory {
        tolerances: Tolerances { path, goal, goal_seconds: 0.02 },
        ..panning(&[(2.0, 60.0)])
    };
    assert_eq!(Rig::ready().run(demanding(pan_within(0.2), pan_within(0.2))), None);
    for (trajectory, kind, reached) in [
        (demanding(pan_within(1e-4), vec![]), "path", 0.0..30.0),
        (demanding(vec![], pan_within(1e-4)), "goal", 55.0..61.0),
    ] {
        let mut rig = Rig::ready();
        let refusal = rig.wait(rig.submit(trajectory)).result.unwrap_err();
        assert!(refusal.code == Code::Stuck && refusal.message.contains(kind), "{refusal}");
        rig.pass(2000);
        assert!(reached.contains(&rig.joint("shoulder_pan")) && rig.truth().torque);
        assert_eq!(rig.robot.state().safety.stop, None);
    }
}
