use reins::model::Code;
use serde_json::json;

use super::*;

#[test]
fn every_motion_is_refused() {
    let mut rig = Rig::new();
    let calls = [
        ("move_to_pose", json!({"x": 0.2, "y": 0, "z": 0.05})),
        ("move_joints", json!({"shoulder_pan": 10})),
        ("open_gripper", json!({})),
        ("close_gripper", json!({})),
        ("go_home", json!({})),
        ("park", json!({})),
        ("drive", json!({"speed": 30})),
        ("steer", json!({"angle": 10})),
        ("head", json!({"pan": 10})),
        ("perceive", json!({"sweep_head": true})),
        ("grasp_marker", json!({"id": 1})),
        ("pick", json!({"x": 0.2, "y": 0})),
        ("place", json!({"x": 0.2, "y": 0.1})),
        ("move_by", json!({"up_m": 0.02})),
        ("run_routine", json!({"name": "wave"})),
    ];
    for (tool, arguments) in calls {
        rig.refused(tool, arguments, "no_go");
    }
    assert_eq!(rig.wait(stream(&rig, 0.2, 0.5)).code(), Some(Code::NoGo));
    rig.assert_nothing_moved();
}

#[test]
fn motion_under_way_halts_the_moment_that_go_runs_out() {
    let mut rig = Rig::new();
    rig.operator.go(&rig.call(), Some(0.0125)).unwrap();
    let tickets = both_moving(&mut rig);
    rig.pass(239);
    assert!(rig.wheels_turn());
    rig.pass(1);
    assert_stands_still(&mut rig);
    assert_eq!(tickets.map(|receiver| rig.wait(receiver).code()), [Some(Code::NoGo); 2]);
    assert!(rig.truth().torque, "the arm holds");
}

#[test]
fn revoking_go_halts_motion() {
    let mut rig = Rig::ready();
    let tickets = both_moving(&mut rig);
    rig.wait(rig.operator.revoke(&rig.call(), reins::safety::GoEnd::Revoked)).unwrap();
    assert_stands_still(&mut rig);
    assert_eq!(tickets.map(|receiver| rig.wait(receiver).code()), [Some(Code::NoGo); 2]);
}

#[test]
fn a_go_lasts_up_to_a_day() {
    let rig = Rig::new();
    let granted = [0.0, -1.0, 1440.01, 1440.0].map(|minutes| rig.operator.go(&rig.call(), Some(minutes)).is_ok());
    assert_eq!(granted, [false, false, false, true]);
}

#[test]
fn a_restart_ends_go_moves_nothing_and_leaves_torque_as_found() {
    for torque in [true, false] {
        let mut rig = Rig::with(&[], &format!("arm: {{torque: {torque}}}")).granted();
        // A powered servo first settles on its nearest tick.
        rig.pass(100);
        rig.sim.record();
        let mut rig = rig.restarted();
        assert_eq!(rig.run(DRIVE), Some(Code::NoGo));
        rig.ok("halt", json!({}));
        rig.assert_nothing_moved();
        assert_eq!(rig.truth().torque, torque);
    }
}

#[test]
fn go_does_not_outlast_the_computers_sleep() {
    let mut rig = Rig::ready();
    let moving = both_moving(&mut rig);
    rig.clock.suspend_for(1);
    assert_eq!(moving.map(|receiver| rig.wait(receiver).code()), [Some(Code::NoGo); 2]);
    assert_stands_still(&mut rig);
    assert_eq!(rig.granted().run(DRIVE), None);
}
