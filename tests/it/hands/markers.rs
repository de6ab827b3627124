//! `grasp_marker`, judged by the simulator's trace.

use std::fmt::Write;

use glam::{DVec2, Vec3Swizzles, dvec2};
use reins::model::{Behaviour, Code, SO101};
use reins::sim::Truth;
use serde_json::json;

use super::table;
use crate::rig::Rig;

fn lifted(trace: &[Truth]) -> Vec<u32> {
    let (first, last) = (&trace[0].blocks, &trace[trace.len() - 1].blocks);
    first.keys().copied().filter(|id| last[id].z - first[id].z > 0.015).collect()
}

/// How the fingers came down on a block: how far outside its face the fixed finger is, and by how many degrees the jaw is askew.
fn fit(trace: &[Truth], id: u32, size: f64, yaw_deg: f64) -> (f64, f64) {
    let block = trace[0].blocks[&id];
    let gripping = trace.iter().take_while(|line| line.blocks[&id].z - block.z < 0.001).last().unwrap().joints();
    let jaw = SO101.link_frames(&gripping, 0.0)[5].x_axis.xy().normalize();
    let askew = (jaw.to_angle().to_degrees() - yaw_deg + 45.0).rem_euclid(90.0) - 45.0;
    ((dvec2(block.x, block.y) - SO101.tip(&gripping).xy()).dot(jaw) - size / 2.0, askew.abs())
}

#[test]
fn the_block_that_was_asked_for_is_lifted_with_the_wrist_turned_to_it() {
    let world = "blocks: [{id: 4, x_m: 0.22, y_m: 0.08, yaw_deg: 35}, {id: 9, x_m: 0.22, y_m: -0.06}]";
    let mut rig = table(&[], world);
    assert_eq!(rig.ok("grasp_marker", json!({"id": 4}))["holding_something"], true);
    let trace = rig.trace();
    assert_eq!(lifted(&trace), [4]);
    let (room, askew) = fit(&trace, 4, 0.03, 35.0);
    assert!((0.002..0.006).contains(&room) && askew < 3.0, "{room} m, {askew} degrees");
    assert!(rig.refused("grasp_marker", json!({"id": 9}), "rule").contains("open_gripper"));
}

#[test]
fn a_cube_of_another_size_is_measured_and_a_parked_arm_wakes() {
    let mut rig = table(&[], "blocks: [{id: 2, x_m: 0.21, y_m: 0.09, size_m: 0.042}]");
    rig.ok("park", json!({}));
    rig.ok("grasp_marker", json!({"id": 2}));
    assert_eq!(lifted(&rig.trace()), [2]);
}

#[test]
fn the_fingers_come_down_on_the_sides_that_are_free() {
    let blocks = "{id: 1, x_m: 0.22, y_m: 0.06}, {id: 2, x_m: 0.18, y_m: 0.06}, {id: 3, x_m: 0.26, y_m: 0.06}";
    let mut rig = table(&[], &format!("blocks: [{blocks}]"));
    rig.ok("grasp_marker", json!({"id": 1}));
    assert_eq!(lifted(&rig.trace()), [1]);
    assert!(SO101.link_frames(&rig.truth().joints(), 0.0)[5].x_axis.y.abs() > 0.99);

    let mut rig = table(&[], &format!("blocks: [{blocks}, {{id: 4, x_m: 0.22, y_m: 0.095}}]"));
    let error = rig.refused("grasp_marker", json!({"id": 1}), "collision");
    assert!(error.contains("No way to marker-1") && error.contains("make room"), "{error}");
    rig.assert_nothing_moved();
}

#[test]
fn each_refusal_says_why_and_comes_before_any_motion() {
    let keep_out = "arm.keep_out=[{name: mug, x: [0.19, 0.25], y: [0.05, 0.11], z: [0, 0.02]}]";
    let block = "blocks: [{id: 5, x_m: 0.22, y_m: 0.08}]";
    let cases: [(&[&str], &str, &str, &str); 6] = [
        (&[], &format!("{block}\ntable_markers: [{{id: 5, x_m: 0.22, y_m: -0.08}}]"), "not_found", "2 times, at x"),
        (&[], "blocks: [{id: 5, x_m: -0.06, y_m: 0.2}]", "unreachable", "0.15 to 0.28 m from"),
        (&[], "{blocks: [], table_markers: [{id: 5, x_m: 0.22, y_m: 0.08}]}", "not_found", "on top of a block"),
        (&[], "faults: [{cameras_gone: true}]", "device", "The camera table gave no picture"),
        (&[keep_out], block, "collision", "\"mug\""),
        (&["tools.max_seconds=5"], block, "out_of_range", "This grasp would take"),
    ];
    for (settings, world, code, words) in cases {
        let mut rig = table(settings, world);
        let error = rig.refused("grasp_marker", json!({"id": 5}), code);
        assert!(error.contains(words), "{error}");
        rig.assert_nothing_moved();
    }
}

#[test]
fn the_arm_turns_aside_to_look_behind_itself() {
    let mut rig = table(&[], "blocks: [{id: 5, x_m: 0.15, y_m: 0}, {id: 1, x_m: 0.25, y_m: 0.08}]");
    let error = rig.refused("grasp_marker", json!({"id": 5, "dry_run": true}), "not_found");
    assert!(error.contains("the camera table sees marker 1. The arm may hide it"), "{error}");
    rig.ok("grasp_marker", json!({"id": 5}));
    assert_eq!(lifted(&rig.trace()), [5]);
}

#[test]
fn a_marker_that_is_missing_or_covered_is_refused_with_those_in_view() {
    let covered = "{blocks: [{id: 1, x_m: 0.25, y_m: 0.08}], table_markers: [{id: 5, x_m: 0.24, y_m: 0.08}]}";
    let mut rig = table(&[], covered);
    for id in [5, 6] {
        let error = rig.refused("grasp_marker", json!({"id": id}), "not_found");
        assert!(error.contains("not in view: the camera table sees marker 1.") && error.contains("uncover"), "{error}");
    }
    assert!(rig.trace().iter().all(|line| SO101.tip(&line.joints()).z > 0.06));
}

#[test]
fn an_id_is_a_whole_number_of_the_dictionary_and_a_robot_with_no_camera_says_so() {
    let mut rig = Rig::new();
    assert!(rig.refused("grasp_marker", json!({"id": 50}), "out_of_range").contains("range 0 to 49"));
    rig.refused("grasp_marker", json!({"id": -1}), "out_of_range");
    rig.refused("grasp_marker", json!({"id": 1.5}), "wrong_type");
    rig.refused("grasp_marker", json!({"id": 49.0}), "no_go");
    let mut blind = table(&["cameras.table.backend=none"], "");
    assert!(blind.refused("grasp_marker", json!({"id": 1}), "unknown_tool").contains("lacks the camera"));
}

#[test]
fn a_dry_run_looks_and_plans_with_no_go() {
    let mut rig = Rig::new();
    let answer = rig.ok("grasp_marker", json!({"id": 1, "dry_run": true}));
    assert!(answer["message"].as_str().unwrap().contains("the way to marker-1 at x 0.2, y 0 is clear"), "{answer}");
    rig.assert_nothing_moved();
}

#[test]
fn a_camera_that_has_been_bumped_misses_and_says_so() {
    let elsewhere = "cameras.table={position_m: [0.45, -0.06, 0.32], rpy_deg: [0, 50, 180]}";
    let rig = table(&[], "blocks: [{id: 1, x_m: 0.22, y_m: 0.06}]").believing(&["base.driver=none", elsewhere]);
    let answer = rig.granted().tool("grasp_marker", json!({"id": 1}));
    assert_eq!((&answer["code"], &answer["holding_something"]), (&json!("not_found"), &json!(false)), "{answer}");
    assert!(answer["error"].as_str().unwrap().contains("closed on nothing"), "{answer}");
}

#[test]
fn a_stop_ends_a_grasp_between_its_steps_and_within_them() {
    for after_ms in [0, 1500, 3000] {
        let mut rig = table(&[], "");
        let grasping = rig.submit(Behaviour::GraspMarker { id: 1 });
        rig.pass(after_ms);
        rig.wait(rig.robot.stop(&rig.call(), "test")).unwrap();
        let stopped = rig.truth().joints();
        assert_eq!(rig.wait(grasping).code(), Some(Code::Stopped));
        rig.pass(1000);
        assert!(!rig.truth().torque && rig.truth().joints().distance(&stopped) < 0.005);
    }
}

/// One to four blocks at any angle, anywhere in the workspace that the arm can reach from above.
fn seeded_world(seed: u64) -> (String, u32, f64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut ids, mut places) = ((0..50).collect::<Vec<u32>>(), Vec::<DVec2>::new());
    rng.shuffle(&mut ids);
    let count = rng.usize(1..=4);
    while places.len() < count {
        let place = dvec2(0.12 + 0.16 * rng.f64(), 0.3 * rng.f64() - 0.15);
        if place.length() < 0.29 && places.iter().all(|other| other.distance(place) > 0.06) {
            places.push(place);
        }
    }
    let yaws: Vec<f64> = places.iter().map(|_| 360.0 * rng.f64() - 180.0).collect();
    let mut world = format!("seed: {seed}\nblocks:\n");
    for ((id, DVec2 { x, y }), yaw) in ids.iter().zip(places).zip(&yaws) {
        writeln!(world, "- {{id: {id}, x_m: {x}, y_m: {y}, yaw_deg: {yaw}}}").unwrap();
    }
    (world, ids[0], yaws[0])
}

#[test]
#[ignore = "slow unoptimised"]
fn in_100_seeded_worlds_the_block_is_lifted_in_95_and_the_rest_are_refused() {
    let (mut successes, mut least_room, mut most_askew) = (0, f64::INFINITY, 0.0f64);
    for seed in 0..100 {
        let (world, id, yaw) = seeded_world(seed);
        let mut rig = Rig::with(&["base.driver=none"], &world).granted();
        let answer = rig.tool("grasp_marker", json!({"id": id}));
        if answer["ok"] != true {
            println!("{world}{}", answer["error"]);
            assert!(matches!(answer["code"].as_str(), Some("not_found" | "unreachable" | "collision")), "{answer}");
            assert_eq!(lifted(&rig.trace()), [0; 0]);
            continue;
        }
        let trace = rig.trace();
        assert_eq!(lifted(&trace), [id], "{world}");
        let (room, askew) = fit(&trace, id, 0.03, yaw);
        assert!(room > 0.0 && askew < 5.0, "{room} m, {askew} degrees in {world}");
        (successes, least_room, most_askew) = (successes + 1, least_room.min(room), most_askew.max(askew));
    }
    let least_mm = least_room * 1000.0;
    println!("lifted {successes}; the finger cleared by {least_mm:.1} mm or more, at most {most_askew:.1}° askew");
    assert!(successes >= 95);
}
