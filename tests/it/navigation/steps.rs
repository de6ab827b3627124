//! `drive_step`.

use serde_json::json;

use super::SMALL_PICTURES;
use crate::rig::{Rig, assert_near};

fn rig(world: &str) -> Rig {
    Rig::with(&[&["arm.driver=none"], &SMALL_PICTURES[..]].concat(), world).granted()
}

#[test]
fn each_loop_drives_one_step_and_the_answer_shows_before_and_after() {
    let mut rig = rig("");
    let answer = rig.ok("drive_step", json!({"distance_cm": 10, "loops": 3}));
    assert_near(rig.truth().car.x, 0.3, 0.015);
    assert_near(answer["distance_cm"].as_f64().unwrap(), 150.0 - rig.truth().car.x * 100.0, 0.5);
    assert_eq!((&answer["stuck"], &answer["loops_done"]), (&json!(false), &json!(3)));
    assert_eq!([0, 1].map(|index| answer["pictures"][index]["view"].clone()), ["before", "after"]);
}

#[test]
fn speed_and_steering_are_clamped_and_the_steering_is_put_back() {
    let mut rig = rig("");
    let answer = rig.ok("drive_step", json!({"speed": 100, "steer": 45, "direction": "backward"}));
    assert_eq!((&answer["applied"]["speed"], &answer["applied"]["steer"]), (&json!(60), &json!(30)));
    assert!(answer["message"].as_str().unwrap().contains("asked for 100 percent and 45°"), "{answer}");
    let truth = rig.truth();
    assert!(truth.car.x < -0.1 && truth.car.y < -0.05 && truth.steer_deg.abs() < 0.3, "{truth:?}");
}

#[test]
fn wheels_that_spin_are_stuck_after_one_step_with_or_without_an_echo() {
    for world in ["car: {slip_percent: 100}", "car: {slip_percent: 100, yaw_deg: 45, max_echo_angle_deg: 10}"] {
        let answer = rig(world).tool("drive_step", json!({"distance_cm": 5, "loops": 5}));
        assert_eq!((&answer["code"], &answer["stuck"]), (&json!("stuck"), &json!(true)), "{answer}");
        assert_near(answer["travelled_m"].as_f64().unwrap(), 0.05, 0.005);
        assert_eq!(answer["pictures"][1]["view"], "after");
    }
}

#[test]
fn the_picture_alone_shows_travel_where_there_is_no_echo() {
    let answer = rig("car: {yaw_deg: 45, max_echo_angle_deg: 10}").ok("drive_step", json!({"distance_cm": 5}));
    assert!(answer["distance_cm"].is_null(), "{answer}");
}

#[test]
fn an_obstacle_ends_the_loops_with_a_picture_of_it() {
    let mut rig = rig("boxes: [{x_m: [0.6, 0.8], y_m: [-0.2, 0.2]}]");
    let answer = rig.tool("drive_step", json!({"distance_cm": 20, "loops": 5}));
    assert_eq!(
        [&answer["code"], &answer["stuck"], &answer["loops_done"]],
        [&json!("obstacle"), &json!(false), &json!(1)]
    );
    assert_near(answer["distance_cm"].as_f64().unwrap(), 15.5, 1.0);
    assert_eq!(rig.sim.mishaps(), Default::default());
}

#[test]
fn bad_arguments_a_dry_run_and_a_dead_camera_move_nothing() {
    let mut rig = rig("faults: [{cameras_gone: true}]");
    for bad in [json!({"distance_cm": 1.9}), json!({"distance_cm": 100.1}), json!({"loops": 11}), json!({"speed": 0})] {
        rig.refused("drive_step", bad, "out_of_range");
    }
    for distance in [2, 100] {
        rig.ok("drive_step", json!({"distance_cm": distance, "loops": 10, "dry_run": true}));
    }
    rig.refused("drive_step", json!({}), "device");
    rig.assert_nothing_moved();
    Rig::with(&["cameras.head.backend=none"], "").refused("drive_step", json!({}), "unknown_tool");
}
