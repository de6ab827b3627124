//! `navigate_to` a pose, a pixel or a marker, in a room that no config describes.

use glam::{DVec2, dvec2};
use reins::model::{Pose2, wrapped};
use reins::sim::Mishaps;
use serde_json::{Value, json};

use super::{open_room, to_the_end};
use crate::rig::{Rig, assert_near, wheels_turn};

const SMALL: [&str; 3] = ["arm.driver=none", "cameras.head.width=320", "cameras.head.height=240"];

/// A car at x = -0.8, facing a wall at 1.65. `more` is added to the world.
fn car(settings: &[&str], more: Value) -> Rig {
    let mut world = open_room(0, 1.65, Pose2 { x: -0.8, y: 0.0, yaw: 0.0 });
    world.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    Rig::with(&[&SMALL, settings].concat(), &world.to_string()).granted()
}

fn a_box() -> Value {
    json!({"boxes": [{"x_m": [-0.15, 0.1], "y_m": [-0.15, 0.12]}]})
}

#[track_caller]
fn assert_at(rig: &Rig, answer: &Value, place: [f64; 2]) {
    let (car, mishaps) = (rig.truth().car, rig.sim.mishaps());
    let is_there = answer["ok"] == true && car.position().distance(place.into()) < 0.1;
    assert!(is_there && mishaps == Mishaps::default(), "{car:?} {mishaps:?} {answer}");
}

#[test]
fn the_car_goes_around_a_box_and_back_and_shows_where_it_is() {
    let mut rig = car(&[], a_box());
    rig.ok("save_place", json!({"name": "start"}));
    let answer = to_the_end(&mut rig, "navigate_to", json!({"forward_m": 1.5}));
    assert_at(&rig, &answer, [0.7, 0.0]);
    assert!(answer["confirmed"] == true && answer["pictures"][0]["view"] == "after", "{answer}");
    assert!(rig.robot.navigator().obstacles().distance(dvec2(0.65, 0.0)) < 0.06, "it remembers the box behind it");
    let answer = to_the_end(&mut rig, "navigate_to", json!({"name": "start"}));
    assert_at(&rig, &answer, [-0.8, 0.0]);
}

#[test]
fn a_trip_that_its_time_cuts_short_gives_the_call_that_goes_on_to_the_same_goal() {
    let mut rig = car(&["tools.max_seconds=9"], a_box());
    let first = rig.tool("navigate_to", json!({"forward_m": 1.5, "left_m": -0.3, "turn_deg": -45}));
    let words = format!("call again with {}", first["suggestion"]);
    assert!(first["code"] == "cancelled" && first["error"].as_str().unwrap().contains(&words), "{first}");
    let answer = to_the_end(&mut rig, "navigate_to", first["suggestion"].clone());
    assert_at(&rig, &answer, [0.7, -0.3]);
    assert_near(rig.truth().car.yaw.to_degrees(), -45.0, 15.0);
    let mut rig = car(&["tools.max_seconds=2"], json!({}));
    rig.ok("save_place", json!({"name": "here"}));
    assert_eq!(rig.tool("Navigation", json!({"location": "here"}))["suggestion"], json!({"location": "here"}));
    let unbegun = rig.tool("navigate_to", json!({"left_m": 1}));
    assert_eq!(unbegun["suggestion"], json!({"forward_m": 0.0, "left_m": 1.0, "turn_deg": 0.0}));
}

#[test]
fn a_goal_in_a_box_or_behind_a_wall_is_no_arrival() {
    for forward in [0.75, 2.9] {
        let mut rig = car(&[], if forward < 1.0 { a_box() } else { json!({}) });
        let answer = to_the_end(&mut rig, "navigate_to", json!({"forward_m": forward}));
        assert!(answer["code"] == "obstacle" && rig.sim.mishaps() == Mishaps::default(), "{answer}");
    }
}

#[test]
fn a_car_that_cannot_see_the_floor_stops_for_a_box_and_does_not_vouch_for_a_long_way() {
    let mut rig = car(&["cameras.head.backend=none"], json!({"boxes": [{"x_m": [-0.15, 0.1], "y_m": [-0.4, 0.4]}]}));
    assert!(rig.refused("navigate_to", json!({"forward_m": 1.5}), "obstacle").contains("calibrated camera"));
    assert_eq!(rig.sim.mishaps(), Mishaps::default());
    let answer = car(&["cameras.head.backend=none"], json!({})).ok("navigate_to", json!({"forward_m": 1.2}));
    assert!(answer["confirmed"] == false && answer["message"].as_str().unwrap().contains("no sensor confirmed"));
}

#[test]
fn a_car_whose_wheels_spin_is_stuck() {
    let mut rig = car(&[], json!({"car": {"slip_percent": 100}}));
    rig.refused("navigate_to", json!({"forward_m": 1}), "stuck");
    assert!(rig.ok("get_status", json!({}))["base"]["pose"]["x"].as_f64().unwrap() < 0.1);
}

#[test]
fn after_a_drive_that_no_camera_watched_goals_and_places_are_measured_from_where_the_car_truly_stood() {
    for saves in [false, true] {
        let mut rig = car(&[], json!({}));
        rig.ok("drive_distance", json!({"distance_m": 1}));
        rig.pass(1000);
        let stood = rig.truth().car;
        if saves {
            rig.ok("save_place", json!({"name": "there"}));
        }
        let answer = to_the_end(&mut rig, "navigate_to", json!({"forward_m": 0.5}));
        assert_at(&rig, &answer, stood.transform(DVec2::X * 0.5).into());
        assert!(answer["travelled_m"].as_f64().unwrap() < 0.8, "{answer}");
        if saves {
            let answer = to_the_end(&mut rig, "navigate_to", json!({"name": "there"}));
            assert_at(&rig, &answer, stood.position().into());
        }
    }
}

#[test]
fn a_car_that_is_held_by_something_behind_it_is_stuck() {
    let boxes = json!([{"x_m": [-0.6, -0.3], "y_m": [-0.5, 0.5]}, {"x_m": [-1.1, -0.88], "y_m": [-0.1, 0.1]}]);
    let mut rig = car(&[], json!({"boxes": boxes}));
    rig.refused("navigate_to", json!({"forward_m": 1}), "stuck");
}

#[test]
fn a_car_that_is_kept_from_its_goal_says_why_and_is_refused_if_it_gains_nothing() {
    let mut rig = car(&[], json!({"boxes": [{"x_m": [0.15, 0.3], "y_m": [-0.2, 0.2]}]}));
    let answer = rig.ok("navigate_to", json!({"forward_m": 0.65}));
    assert!(answer["message"].as_str().unwrap().contains("no nearer"), "{answer}");
    rig.refused("navigate_to", json!({"forward_m": 0.1}), "obstacle");
    let mut rig = car(&[], json!({"boxes": [{"x_m": [-0.55, -0.3], "y_m": [-0.2, 0.2]}]}));
    let answer = rig.ok("save_place", json!({"name": "shelf"}));
    assert!(answer["message"].as_str().unwrap().contains("cm short"), "{answer}");
}

#[test]
fn a_pixel_on_a_box_takes_the_car_to_its_front() {
    let mut rig = car(&[], json!({"boxes": [{"x_m": [0, 0.2], "y_m": [-0.1, 0.1]}]}));
    rig.ok("perceive", json!({}));
    let answer = rig.ok("navigate_to", json!({"pixel_x": 160, "pixel_y": 145}));
    assert_at(&rig, &answer, [-0.42, 0.0]);
}

#[test]
fn a_car_with_its_tail_at_a_wall_turns_around() {
    let mut rig = car(&[], json!({"boxes": [{"x_m": [-1.0, -0.9], "y_m": [-1, 1]}]}));
    let answer = to_the_end(&mut rig, "navigate_to", json!({"turn_deg": 180}));
    assert!(answer["ok"] == true && rig.sim.mishaps() == Mishaps::default(), "{answer}");
    assert_near(rig.truth().car.yaw.abs().to_degrees(), 180.0, 10.0);
}

#[test]
fn a_turn_ends_near_where_it_began_and_goes_the_way_that_was_asked() {
    for degrees in [180.0, -180.0_f64] {
        let mut rig = car(&[], json!({}));
        let answer = rig.ok("navigate_to", json!({"turn_deg": degrees}));
        assert_at(&rig, &answer, [-0.8, 0.0]);
        assert_near(answer["turned_deg"].as_f64().unwrap(), degrees, 10.0);
        assert_near(wrapped(rig.truth().car.yaw - degrees.to_radians()).to_degrees(), 0.0, 10.0);
        assert!(rig.trace().iter().find(|line| line.car.yaw.abs() > 0.5).unwrap().car.yaw * degrees > 0.0);
        let location = &rig.ok("get_status", json!({}))["base"]["location"];
        assert_near(wrapped(rig.truth().car.yaw - location["yaw_deg"].as_f64().unwrap().to_radians()), 0.0, 0.17);
        assert_near(location["x"].as_f64().unwrap(), rig.truth().car.x + 0.8, 0.05);
    }
}

#[test]
fn a_pixel_of_the_last_picture_is_a_spot_on_the_floor() {
    let mut rig = car(&[], json!({}));
    let pixel = |y: u32| json!({"pixel_x": 80, "pixel_y": y});
    assert!(rig.refused("navigate_to", pixel(160), "not_found").contains("Call perceive"));
    rig.ok("perceive", json!({}));
    assert!(rig.refused("navigate_to", pixel(120), "not_found").contains("Point lower"));
    rig.refused("navigate_to", pixel(241), "out_of_range");
    // The lens is 0.11 up and 0.13 ahead, and its focal length is 277 pixels.
    let answer = rig.ok("navigate_to", pixel(160));
    assert_at(&rig, &answer, [-0.8 + 0.13 + 0.11 * 277.0 / 40.0, 0.11 * 80.0 / 40.0]);
    rig.ok("drive_distance", json!({"distance_m": 0.1}));
    assert!(rig.refused("navigate_to", pixel(160), "not_found").contains("has moved since"));
    rig.ok("perceive", json!({"sweep_head": true}));
    assert!(rig.refused("navigate_to", pixel(160), "not_found").contains("no single last picture"));
}

#[test]
fn a_marker_that_was_seen_is_found_again_from_behind_and_one_that_was_not_is_refused() {
    let markers = json!({"markers": [{"id": 3, "x_m": -0.5, "y_m": 1.65, "yaw_deg": -90}]});
    let mut rig = car(&["markers.room_size_m=0.15"], markers);
    let seen = rig.ok("perceive", json!({"sweep_head": true}));
    assert_eq!(seen["markers"][0]["id"], 3, "{seen}");
    assert_near(seen["markers"][0]["bearing_deg"].as_f64().unwrap(), 84.8, 1.5);
    assert_near(seen["markers"][0]["distance_m"].as_f64().unwrap(), 1.657, 0.05);
    assert!(rig.refused("navigate_to", json!({"marker": 4}), "not_found").contains("It has seen: 3."));
    assert!(!rig.trace().iter().any(wheels_turn));
    rig.ok("navigate_to", json!({"turn_deg": -90}));
    let behind = rig.ok("perceive", json!({}))["markers_out_of_view"][0].clone();
    assert!(behind["id"] == 3 && behind["bearing_deg"].as_f64().unwrap().abs() > 160.0, "{behind}");
    let answer = to_the_end(&mut rig, "navigate_to", json!({"marker": 3, "gap_m": 0.3}));
    let nose = rig.truth().car.transform(DVec2::X * 0.15);
    assert_at(&rig, &answer, [-0.5, 1.2]);
    assert_near(nose.distance(dvec2(-0.5, 1.65)), 0.3, 0.05);
}

#[test]
fn a_dry_run_plans_around_the_box_in_view_and_a_goal_is_given_in_one_way() {
    let mut rig = car(&[], a_box());
    let answer = rig.ok("navigate_to", json!({"forward_m": 1.5, "dry_run": true}));
    assert!(answer["left_m"].as_f64().unwrap() > 1.6, "{answer}");
    for (arguments, code) in [
        (json!({}), "missing_parameter"),
        (json!({"pixel_x": 3}), "missing_parameter"),
        (json!({"marker": 1, "turn_deg": 90}), "unknown_parameter"),
        (json!({"name": "x", "gap_m": 0.3}), "unknown_parameter"),
        (json!({"marker": 1, "gap_m": 0.149}), "out_of_range"),
        (json!({"turn_deg": 181}), "out_of_range"),
    ] {
        rig.refused("navigate_to", arguments, code);
    }
    rig.assert_nothing_moved();
}
