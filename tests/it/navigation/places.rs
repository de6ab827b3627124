//! Places, their file, and the room's config.

use std::fs;
use std::path::Path;

use reins::config::Config;
use reins::model::BaseMotion;
use serde_json::json;

use super::{Floor, distance};
use crate::rig::{Rig, assert_near};

const MIDDLE: [f64; 3] = [1.0, 1.0, 20.0];

fn bare_floor() -> Floor {
    let mut floor = Floor::square(2.0);
    floor.room["markers"] = json!([]);
    floor.room["start_m"] = json!([1.0, 1.0]);
    floor
}

#[test]
fn a_place_by_markers_needs_no_go_and_outlives_the_server() {
    let floor = Floor::square(2.0);
    let mut rig = floor.rig(MIDDLE).restarted();
    let saved = rig.ok("save_place", json!({"name": " Küche <b> "}));
    let pose = ["x", "y", "yaw_deg"].map(|part| saved["pose"][part].as_f64().unwrap());
    assert!(distance(&rig, pose) < saved["uncertainty_m"].as_f64().unwrap(), "{saved}");
    let again = rig.ok("save_place", json!({"name": "küche <B>"}));
    assert!(again["message"].as_str().unwrap().contains("over the old one"));
    assert_near(again["uncertainty_m"].as_f64().unwrap(), saved["uncertainty_m"].as_f64().unwrap(), 0.01);
    rig.assert_nothing_moved();
    rig.restarted().ok("navigate_to", json!({"name": "KÜCHE <b>", "dry_run": true}));
}

#[test]
fn a_place_by_odometry_says_when_its_origin_has_been_lost() {
    let floor = bare_floor();
    let mut rig = floor.rig(MIDDLE);
    let saved = rig.ok("save_place", json!({"name": "home"}));
    assert!(saved["message"].as_str().unwrap().contains("lost when the server restarts"));
    let mut rig = rig.restarted().granted();
    assert!(rig.refused("navigate_to", json!({"name": "home"}), "not_found").contains("origin has been lost"));
    rig.ok("save_place", json!({"name": "door"}));
    let error = rig.refused("navigate_to", json!({"name": "attic"}), "not_found");
    assert!(error.ends_with(r#"The places are: "home" (lost), "door"."#), "{error}");
    rig.assert_nothing_moved();
}

#[test]
fn names_and_their_number_are_bounded() {
    let mut rig = Rig::with(&["arm.driver=none"], "").granted();
    assert!(rig.refused("navigate_to", json!({"name": "x"}), "not_found").contains("call save_place"));
    for name in [" ".to_owned(), "a\nb".to_owned(), "é".repeat(65)] {
        rig.refused("save_place", json!({"name": name}), "out_of_range");
    }
    for index in 0..100 {
        rig.ok("save_place", json!({"name": format!("{index:é>64}")}));
    }
    rig.refused("save_place", json!({"name": "one more"}), "out_of_range");
    rig.ok("save_place", json!({"name": format!("{:é>64}", 7)}));
    let _driving = rig.submit(BaseMotion::Drive { speed: 0.2, seconds: 1.0 });
    rig.pass(100);
    rig.refused("save_place", json!({"name": "x"}), "busy");
}

#[test]
fn the_first_format_opens_however_it_was_saved_and_a_broken_file_is_left_alone() {
    let floor = Floor::square(2.0);
    let mut rig = floor.rig(MIDDLE);
    let first = r#"{"version": 1, "places": [
        {"name": "a", "x_m": 1, "y_m": 0.5, "yaw_deg": 90, "frame": "room"},
        {"name": "b", "x_m": 0, "y_m": 0, "yaw_deg": 0, "frame": "odometry", "origin": "00000000000000ff-0"},
        {"name": "c", "x_m": 0, "y_m": 0, "yaw_deg": 0, "frame": "map"}]}"#;
    for text in [first.to_owned(), format!("\u{feff}{}\r\n\r\n", first.replace('\n', "\r\n"))] {
        fs::write(floor.places_file(), text).unwrap();
        let error = rig.refused("navigate_to", json!({"name": "d"}), "not_found");
        assert!(error.contains(r#""a", "b" (lost), "c" (lost)"#), "{error}");
    }
    for (text, cause) in [(&first[..60], "line 2"), (r#"{"version": 2, "spots": {}}"#, "has version 2")] {
        fs::write(floor.places_file(), text).unwrap();
        assert!(rig.refused("save_place", json!({"name": "d"}), "device").contains(cause));
        assert_eq!(fs::read_to_string(floor.places_file()).unwrap(), text);
    }
}

#[test]
fn markers_that_are_missing_doubled_or_misplaced_and_a_missing_camera_are_each_named() {
    let refusal = |change: fn(&mut Floor)| {
        let mut floor = Floor::square(2.0).knowing("there", [0.5, 0.5, 0.0]);
        change(&mut floor);
        let mut rig = floor.rig([0.4, 1.0, 0.0]);
        let error = rig.refused("navigate_to", json!({"name": "there"}), "not_found");
        assert_eq!((distance(&rig, [0.4, 1.0, 0.0]), rig.sim.head_deg().map(f64::round)), (0.0, [0.0, 0.0]));
        error
    };
    assert!(refusal(|floor| floor.world["markers"] = json!([])).contains("sees none of the room's markers (0, 1, 2,"));
    let doubled = refusal(|floor| {
        floor.world["markers"] = [0.7, 1.3].map(|y| json!({"id": 2, "x_m": 2, "y_m": y, "yaw_deg": 180})).into();
    });
    assert!(doubled.contains("Marker 2 is in view twice"), "{doubled}");
    assert!(
        refusal(|floor| floor.room["markers"][2]["y_m"] = json!(0.1)).contains("do not hang as the room's map says")
    );
    assert!(refusal(|floor| floor.settings.push("cameras.head.backend=none")).contains("no calibrated camera"));
}

#[test]
fn an_impossible_room_is_refused_with_its_key() {
    for (setting, words) in [
        ("room.outline_m=[[0,0],[2,2],[2,0],[0,3]]", "sides cross"),
        ("room.outline_m=[[0,0],[2,2]]", "encloses no floor"),
        ("room.outline_m=[[0,0],[3000,0],[0,3000]]", "the unit is metres"),
        ("room.keep_out=[{x_m: [1, 1], y_m: [0, 1]}]", "room.keep_out.0.x_m"),
        ("room.markers=[{id: 50, x_m: 0, y_m: 0, yaw_deg: 0}]", "ids end at 49"),
        ("room.markers=[{id: 1, x_m: 0, y_m: 0, yaw_deg: 0}, {id: 1, x_m: 1, y_m: 0, yaw_deg: 0}]", "its own id"),
        ("navigation=nav3", "the nearest is nav2"),
        ("nav2.action=no spaces", "no ROS name"),
    ] {
        let error = Config::load(Path::new("sim"), &[setting.parse().unwrap()]).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    Config::load(Path::new("sim"), &["room.outline_m=[[0,0],[0,2],[2,0],[0,0]]".parse().unwrap()]).unwrap();
}
