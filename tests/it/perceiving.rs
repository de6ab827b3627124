//! `snapshot`, `find_markers` and `perceive` as an agent calls them.

use reins::model::{BaseMotion, Behaviour, Code, Done};
use reins::vision::{Dictionary, Picture, detect};
use serde_json::json;

use crate::rig::{Rig, assert_near};

/// A marker in the middle of each view of a sweep, numbered in their order.
const ROOM: &str = "markers:
- {id: 1, x_m: 0.63, y_m: 0.5, z_m: 0.11, yaw_deg: 225}
- {id: 2, x_m: 0.83, y_m: 0, z_m: 0.11, yaw_deg: 180}
- {id: 3, x_m: 0.63, y_m: -0.5, z_m: 0.11, yaw_deg: 135}
- {id: 4, x_m: 0.73, y_m: 0, z_m: 0.55, yaw_deg: 180}";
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
fn a_sweep_shows_five_views_and_puts_the_head_back() {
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
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    assert_eq!(rig.sim.head_deg(), found);
}

#[test]
fn a_camera_that_fails_in_a_sweep_still_has_the_head_put_back_and_the_distance_told() {
    let mut rig = Rig::with(&SMALL, "faults: [{from_s: 0.45, cameras_gone: true}]").granted();
    let error = rig.refused("perceive", json!({"sweep_head": true}), "device");
    assert!(error.contains("unplugged") && error.contains("took 1 of its 5"), "{error}");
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
