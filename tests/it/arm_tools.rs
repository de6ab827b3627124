//! The arm's tools, judged by the simulator.

use serde_json::json;

use crate::rig::{Rig, assert_near};

#[test]
fn move_to_pose_ends_at_the_worked_angles() {
    let mut rig = Rig::ready();
    let answer = rig.ok("move_to_pose", json!({"x": 0.2, "y": 0.1, "z": 0.05}));
    for (joint, degrees) in [("shoulder_pan", -31.8), ("shoulder_lift", 2.8), ("elbow_flex", 7.3), ("wrist_flex", 79.9)]
    {
        assert_near(rig.joint(joint), degrees, 0.15);
        assert_near(answer["joints_deg"][joint].as_f64().unwrap(), degrees, 0.15);
    }
    assert_near(answer["tip_m"]["y"].as_f64().unwrap(), 0.1, 0.001);
}

fn reach(rig: &mut Rig, y: f64, z: f64) {
    rig.ok("move_to_pose", json!({"x": 0.2, "y": y, "z": z}));
}

/// Leaves the default world's block in the gripper, still on the table.
pub fn grasp(rig: &mut Rig) {
    reach(rig, 0.0, 0.07);
    rig.ok("open_gripper", json!({"percent": 60}));
    reach(rig, 0.0, 0.02);
    assert_eq!(rig.ok("close_gripper", json!({}))["holding_something"], true);
}

#[test]
fn an_impossible_target_is_refused_with_one_that_works() {
    let mut rig = Rig::ready();
    rig.ok("move_to_pose", json!({"x": 0.28, "y": 0.03, "z": 0.05}));
    rig.ok("open_gripper", json!({}));
    for (target, code) in [([0.28, 0.14, 0.07], "unreachable"), ([0.10, 0.0, 0.02], "collision")] {
        let before = rig.truth().joints_deg;
        let answer = rig.tool("move_to_pose", json!({"x": target[0], "y": target[1], "z": target[2]}));
        assert_eq!((&answer["code"], rig.truth().joints_deg), (&code.into(), before), "{answer}");
        rig.ok("move_to_pose", answer["suggestion"].clone());
        assert_near(rig.truth().tip().distance(target.into()), 0.0, 0.05);
    }
}

#[test]
fn joints_that_are_not_named_hold() {
    let mut rig = Rig::ready();
    for pan in [110.0, -110.0, 20.0] {
        rig.ok("move_joints", json!({"shoulder_pan": pan, "speed_dps": 60}));
        assert_near(rig.joint("shoulder_pan"), pan, 0.15);
        assert_near(rig.joint("elbow_flex"), 80.0, 0.15);
    }
}

#[test]
fn a_held_block_is_lifted_before_it_travels_and_kept_at_home() {
    let mut rig = Rig::ready();
    grasp(&mut rig);
    let start = rig.truth().blocks[&1];
    rig.trace();
    reach(&mut rig, 0.1, 0.02);
    let end = rig.truth().blocks[&1];
    assert_near(end.y - start.y, 0.1, 0.02);
    for block in rig.trace().iter().map(|line| line.blocks[&1]) {
        let aside = [start, end].map(|place| (block.x - place.x).hypot(block.y - place.y));
        assert!(aside[0].min(aside[1]) < 0.005 || block.z > start.z + 0.01, "dragged at {block:?}");
    }
    assert_eq!(rig.ok("go_home", json!({}))["holding_something"], true);
    assert!(rig.truth().blocks[&1].z > start.z + 0.01);
    assert_eq!(rig.ok("open_gripper", json!({}))["holding_something"], false);
    rig.pass(1000);
    assert_near(rig.truth().blocks[&1].z, start.z, 0.001);
}

#[test]
fn an_empty_gripper_closes_fully_and_says_so() {
    let mut rig = Rig::ready();
    for closing in ["close_gripper", "go_home"] {
        rig.ok("open_gripper", json!({"percent": 40}));
        assert_near(rig.truth().gripper_percent, 40.0, 0.5);
        assert_eq!(rig.ok(closing, json!({}))["holding_something"], false);
        assert_near(rig.truth().gripper_percent, 0.0, 0.5);
    }
}

#[test]
fn a_shut_and_empty_gripper_stays_above_three_centimetres() {
    let low = |z: f64| json!({"x": 0.2, "y": 0.1, "z": z});
    let mut rig = Rig::ready();
    rig.ok("move_to_pose", low(0.03));
    assert!(rig.refused("move_to_pose", low(0.0299), "rule").contains("open_gripper"));
    rig.refused("move_joints", json!({"shoulder_lift": rig.joint("shoulder_lift") + 2.0}), "rule");
    rig.ok("open_gripper", json!({"percent": 19}));
    rig.refused("move_to_pose", low(0.0299), "rule");
    rig.ok("open_gripper", json!({"percent": 20}));
    rig.ok("move_to_pose", low(0.02));
    Rig::with(&["arm.rules.open_before_low=false"], "").granted().ok("move_to_pose", low(0.02));
}

#[track_caller]
fn assert_goes_home(rig: &mut Rig) {
    rig.ok("go_home", json!({}));
    for (angle, home) in rig.truth().joints().iter().zip([0.0, -90.0, 80.0, 50.0, 0.0]) {
        assert_near(angle.to_degrees(), home, 0.2);
    }
}

#[test]
fn go_home_works_from_the_folded_rest_pose_and_near_it() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..=100 {
        // The lift and the elbow are already close to their end stops.
        let pose = [(-4.0, 4.0), (-103.0, 1.0), (97.0, 1.4), (78.0, 4.0), (-65.0, 4.0)]
            .map(|(angle, spread)| angle + if round == 0 { 0.0 } else { (random.f64() * 2.0 - 1.0) * spread });
        assert_goes_home(&mut Rig::with(&["arm.speed_dps=60"], &format!("arm: {{joints_deg: {pose:?}}}")).granted());
    }
}

#[test]
fn go_home_works_for_an_arm_that_a_stop_is_lowering_onto_the_table() {
    for falling_ms in [500, 5000] {
        let mut rig = Rig::with(&[], "{arm: {falls: true}, blocks: []}").granted();
        rig.ok("move_to_pose", json!({"x": 0.25, "y": 0.05, "z": 0.07}));
        rig.ok("stop", json!({}));
        rig.pass(falling_ms);
        assert!(rig.truth().tip().z < if falling_ms > 1000 { 0.02 } else { 0.069 });
        rig.operator.reset(&rig.call(), None).unwrap();
        assert_goes_home(&mut rig.granted());
    }
}

#[test]
fn park_lowers_the_arm_and_releases_it_without_a_latch() {
    let mut rig = Rig::ready();
    reach(&mut rig, 0.1, 0.07);
    assert_eq!(rig.ok("park", json!({}))["torque"], false);
    assert!(!rig.truth().torque && rig.joint("shoulder_lift") < -80.0);
    assert_goes_home(&mut rig);
}

#[test]
fn a_dry_run_needs_no_go_and_moves_nothing() {
    let mut rig = Rig::new();
    let answer = rig.ok("move_to_pose", json!({"x": 0.2, "y": 0.1, "z": 0.05, "dry_run": true}));
    assert_near(answer["joints_deg"]["wrist_flex"].as_f64().unwrap(), 79.9, 0.05);
    rig.refused("move_to_pose", json!({"x": 0.28, "y": 0.14, "z": 0.07, "dry_run": true}), "unreachable");
    assert_eq!(rig.ok("drive", json!({"speed": 100, "dry_run": true}))["speed"], 60);
    for tool in ["open_gripper", "close_gripper", "go_home", "park", "head"] {
        assert_eq!(rig.ok(tool, json!({"dry_run": true}))["dry_run"], true);
    }
    rig.assert_nothing_moved();
}
