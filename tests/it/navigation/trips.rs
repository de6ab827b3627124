//! `navigate_to`, by reins' own planner.

use reins::model::{Behaviour, Code, Goal};
use reins::sim::Mishaps;
use serde_json::{Value, json};

use super::{Floor, distance};
use crate::rig::{Rig, assert_near, wheels_turn};

const PLACE: [f64; 3] = [2.0, 1.2, 0.0];
const START: [f64; 3] = [0.4, 1.2, 0.0];

fn floor() -> Floor {
    Floor::square(2.5).knowing("there", PLACE)
}

fn there() -> Value {
    json!({"name": "there"})
}

#[track_caller]
fn assert_arrived(rig: &mut Rig, place: [f64; 3]) {
    rig.pass(1000);
    assert!(distance(rig, place) < 0.1, "{:?}", rig.truth().car);
    assert!((rig.truth().car.yaw - place[2].to_radians()).cos() > 20f64.to_radians().cos());
    assert_eq!(rig.sim.mishaps(), Mishaps::default());
}

#[test]
fn a_car_with_its_nose_to_a_wall_backs_out_and_drives_round_a_stairwell() {
    let mut floor = floor();
    floor.room["keep_out"] = json!([{"x_m": [1.0, 1.4], "y_m": [0.9, 1.5]}]);
    floor.world["cliffs"] = floor.room["keep_out"].clone();
    let mut rig = floor.rig([0.28, 1.2, 180.0]);
    let answer = rig.ok("navigate_to", there());
    assert!(rig.trace().iter().find(|line| wheels_turn(line)).unwrap().left < 0.0);
    assert_arrived(&mut rig, PLACE);
    let believed = ["x", "y", "yaw_deg"].map(|part| answer["pose"][part].as_f64().unwrap());
    assert!(distance(&rig, believed) < answer["uncertainty_m"].as_f64().unwrap(), "{answer}");
    assert_eq!((rig.sim.head_deg().map(f64::round), rig.truth().steer_deg.round()), ([0.0, 0.0], 0.0));
}

#[test]
fn with_no_map_the_car_comes_back_by_odometry_from_wherever_it_was_driven() {
    let mut rig = Rig::with(&["arm.driver=none", "cameras.head.backend=none"], "").granted();
    rig.ok("save_place", there());
    rig.ok("drive_distance", json!({"distance_m": 0.5}));
    rig.ok("drive_distance", json!({"distance_m": 0.4, "direction": "left"}));
    let answer = rig.ok("navigate_to", there());
    assert_arrived(&mut rig, [0.0; 3]);
    assert!(
        answer["message"].as_str().unwrap().contains("by odometry alone")
            && answer["uncertainty_m"].as_f64() > Some(0.1)
    );
    rig.trace();
    rig.ok("navigate_to", there());
    assert!(!rig.trace().iter().any(wheels_turn));
}

#[test]
fn a_dry_run_needs_no_go_and_leaves_its_route_to_be_drawn() {
    let floor = floor();
    let mut rig = floor.rig(START).restarted();
    rig.refused("navigate_to", there(), "no_go");
    let answer = rig.ok("navigate_to", json!({"name": "there", "dry_run": true}));
    assert_near(answer["left_m"].as_f64().unwrap(), 1.6, 0.1);
    let route = rig.robot.navigator().route().unwrap();
    assert!(route.in_room.last().unwrap().distance([2.0, 1.2].into()) < 1e-6);
    assert!(
        route.in_odometry[0].length() < 1e-6 && route.in_odometry.last().unwrap().distance([1.6, 0.0].into()) < 0.1
    );
    rig.assert_nothing_moved();
}

#[test]
fn a_tool_call_ends_in_time_and_a_longer_trip_goes_on_when_called_again() {
    let mut floor = floor();
    floor.settings.push("tools.max_seconds=6");
    let (mut rig, mut lefts) = (floor.rig(START), Vec::new());
    loop {
        let (began, answer) = (rig.truth().t, rig.tool("navigate_to", there()));
        assert!(rig.truth().t - began < 6.0 && !rig.wheels_turn() && lefts.len() < 6);
        if answer["ok"] == true {
            break;
        }
        assert!(answer["error"].as_str().unwrap().contains("Call again to go on"), "{answer}");
        assert_near(answer["left_m"].as_f64().unwrap(), distance(&rig, PLACE), 0.15);
        lefts.push(answer["left_m"].clone());
    }
    assert!(!lefts.is_empty());
    assert_arrived(&mut rig, PLACE);
}

#[test]
fn a_box_and_a_drop_that_are_not_on_the_map_are_passed_or_on_a_patterned_floor_end_the_trip() {
    for (kind, words) in [("boxes", "not on the car's map"), ("cliffs", "cliff ahead")] {
        let mut floor = floor();
        floor.world[kind] = json!([{"x_m": [1.2, 1.4], "y_m": [1.0, 1.4]}]);
        let mut rig = floor.rig(START);
        rig.ok("navigate_to", there());
        assert_arrived(&mut rig, PLACE);
        floor.room["patterned_floor"] = true.into();
        let mut rig = floor.rig(START);
        let error = rig.refused("navigate_to", there(), "obstacle");
        rig.pass(1500);
        assert!(error.contains(words) && rig.sim.mishaps() == Mishaps::default(), "{error}");
    }
}

#[test]
fn the_markers_show_that_a_car_whose_wheels_spin_is_stuck() {
    let mut floor = floor();
    floor.world["car"]["slip_percent"] = 100.into();
    floor.rig(START).refused("navigate_to", there(), "stuck");
}

#[test]
fn a_place_that_is_walled_off_or_off_the_floor_is_unreachable() {
    for (area, words) in [([1.0, 1.2], "No path"), ([1.7, 2.5], "off the room's floor")] {
        let mut floor = floor();
        floor.room["keep_out"] = json!([{"x_m": area, "y_m": [0, 2.5]}]);
        let mut rig = floor.rig(START);
        assert!(rig.refused("navigate_to", there(), "unreachable").contains(words));
        assert!(!rig.trace().iter().any(wheels_turn));
    }
}

#[test]
fn a_halt_ends_a_trip_whether_it_is_looking_or_driving() {
    let floor = floor();
    for delay in [0, 700, 2000] {
        let mut rig = floor.rig(START);
        let trip = rig.submit(Behaviour::NavigateTo { goal: Goal::Place { name: "there".into() }, speed: 0.2 });
        rig.pass(delay);
        let halted = rig.robot.halt(&rig.call());
        rig.wait(halted).unwrap();
        rig.trace();
        assert_eq!(rig.wait(trip).code(), Some(Code::Cancelled));
        rig.pass(1000);
        assert!(!rig.trace().iter().any(wheels_turn) && !rig.robot.state().moving);
    }
}
