//! `snapshot`, `find_markers` and `perceive` as an agent calls them.

use reins::model::{BaseMotion, Behaviour, Code, Done};
use reins::vision::{Dictionary, Picture, detect};
use serde_json::json;

use crate::rig::{Rig, assert_near};

/// A marker in the middle of most views of a sweep, numbered in their order, and one high up on the right.
const ROOM: &str = "markers:
- {id: 1, x_m: 0.63, y_m: 0.5, z_m: 0.11, yaw_deg: 225}
- {id: 2, x_m: 0.83, y_m: 0, z_m: 0.11, yaw_deg: 180}
- {id: 3, x_m: 0.63, y_m: -0.5, z_m: 0.11, yaw_deg: 135}
- {id: 4, x_m: 0.73, y_m: 0, z_m: 0.55, yaw_deg: 180}
- {id: 5, x_m: 0.13, y_m: 0.7, z_m: 0.11, yaw_deg: 270}
- {id: 6, x_m: 0.03, y_m: -0.7, z_m: 0.55, yaw_deg: 90}";
const SMALL: [&str; 3] = ["arm.driver=none", "cameras.head.width=320", "cameras.head.height=240"];

#[test]
fn perceive_gives_the_distance_and_a_picture_with_no_go() {
    let mut rig = Rig::with(&SMALL, "");
    let answer = rig.ok("perceive", json!({}));
    assert_eq!(answer["pictures"][0]["view"], "head");
    let by_itself = rig.ok("ultrasonic", json!({}))["distance_cm"].as_f64().unwrap();
    assert_near(answer["distance_cm"].as_f64().unwrap(), by_itself, 1.0);
    rig.ok("perceive", json!({"sweep_head": true, "dry_run": true}));
    rig.assert_nothing_moved();
}

#[test]
fn a_sweep_shows_all_that_the_head_can_turn_to_and_puts_the_head_back() {
    let mut rig = Rig::with(&SMALL, ROOM).granted();
    rig.ok("head", json!({"pan": 10, "tilt": 5}));
    let found = rig.sim.head_deg();
    let sweeping = rig.submit(Behaviour::SweepHead);
    assert_eq!(rig.run(BaseMotion::Head { pan: Some(0.0), tilt: None }), Some(Code::Busy));
    let Ok(Done::Behaviour(report)) = rig.wait(sweeping).result else { panic!("the sweep failed") };
    let seen = report.pictures.iter().map(|picture| {
        let markers = detect(&Picture::decode(&picture.jpeg).unwrap(), Dictionary::default());
        (picture.view.as_str(), markers.iter().map(|marker| marker.id).collect::<Vec<_>>())
    });
    let expected = [("left", vec![1]), ("centre", vec![2]), ("right", vec![3]), ("up", vec![4]), ("down", vec![])];
    assert_eq!(seen.collect::<Vec<_>>(), [&expected[..], &[("left_90", vec![5]), ("right_90", vec![])]].concat());
    let places = [[0.63, 0.5], [0.83, 0.0], [0.63, -0.5], [0.73, 0.0], [0.13, 0.7], [0.03, -0.7]];
    assert_eq!(report.fields["markers"].as_array().unwrap().len(), places.len());
    for (marker, [x, y]) in report.fields["markers"].as_array().unwrap().iter().zip(places) {
        assert_near(marker["bearing_deg"].as_f64().unwrap(), f64::atan2(y, x - 0.15).to_degrees(), 1.5);
        assert_near(marker["distance_m"].as_f64().unwrap(), f64::hypot(y, x - 0.15), 0.02);
    }
    assert_eq!(rig.sim.head_deg(), found);
}

#[test]
fn the_cars_pictures_have_a_tick_at_every_fifth_degree_of_its_own_heading() {
    let mut rig = Rig::with(&SMALL, "").granted();
    rig.ok("head", json!({"pan": 12}));
    let camera = rig.robot.cameras().on_car().unwrap();
    let photo = camera.photo(camera.flips());
    let picture = Picture::decode(&rig.wait(photo).unwrap().shown).unwrap().grey().into_owned();
    let is_tick = |degrees_right: f64| {
        let column = 160.0 + 277.1 * (degrees_right - 12.0).to_radians().tan();
        (-1..=0).any(|beside| picture.data()[2 * 320 + (column.round() as i32 + beside) as usize] > 235)
    };
    assert_eq!([-10.0, 0.0, 35.0, 2.5, 12.0].map(is_tick), [true, true, true, false, false]);
}

#[test]
fn a_camera_that_fails_in_a_sweep_still_has_the_head_put_back_and_the_distance_told() {
    let mut rig = Rig::with(&SMALL, "faults: [{from_s: 0.6, cameras_gone: true}]").granted();
    let error = rig.refused("perceive", json!({"sweep_head": true}), "device");
    assert!(error.contains("unplugged") && error.contains("took 1 of its 7"), "{error}");
    assert!(rig.sim.head_deg().iter().all(|angle| angle.abs() < 0.3));
    assert!(rig.tool("perceive", json!({}))["distance_cm"].is_number());
}

#[test]
fn a_car_with_no_head_has_no_sweep_and_an_unknown_camera_is_told_the_known_ones() {
    let mut rig = Rig::with(&["base.head=false"], "").granted();
    rig.refused("perceive", json!({"sweep_head": true}), "unknown_parameter");
    for tool in ["snapshot", "find_markers"] {
        assert!(rig.refused(tool, json!({"camera": "wrist"}), "not_found").contains("Use one of: head, table."));
    }
}
