//! The promises, for motions of many steps. `drive_distance` stands for them all.

use std::time::Duration;

use reins::model::{BaseMotion, Behaviour, Code, Command, EventKind, Segment};
use reins::store::{event_record, parse_event};
use serde_json::json;

use crate::rig::{Rig, assert_near, wheels_turn};

const HALL: &str = "walls: [{from_m: [20, -2], to_m: [20, 2]}]";

fn rig(settings: &[&str]) -> Rig {
    Rig::with(&[&["arm.driver=none", "base.blind_m=100"], settings].concat(), HALL).granted()
}

fn ahead(distance: f64) -> Behaviour {
    Behaviour::DriveDistance(Segment { distance, speed: 0.2, steering: 0.0 })
}

#[test]
fn a_drive_of_many_leases_covers_its_distance_without_a_stutter() {
    for lease in ["base.max_seconds=1", "base.max_seconds=0.1"] {
        let mut rig = rig(&[lease]);
        let answer = rig.ok("drive_distance", json!({"distance_m": 1.2}));
        assert!(!rig.wheels_turn());
        assert_near(answer["travelled_m"].as_f64().unwrap(), 1.2, 0.005);
        assert_eq!(answer["estimated"], true);
        assert_near(rig.truth().car.x, 1.2, 0.03);
        let trace = rig.trace();
        let starts = trace.windows(2).filter(|pair| !wheels_turn(&pair[0]) && wheels_turn(&pair[1]));
        assert_eq!(starts.count(), 1);
    }
}

#[test]
fn left_and_right_are_arcs_at_full_lock_and_the_steering_is_put_back() {
    let radius = 0.095 / 30f64.to_radians().tan();
    for (direction, side) in [("left", 1.0), ("right", -1.0)] {
        let mut rig = rig(&[]);
        rig.ok("steer", json!({"angle": 10}));
        let steering = rig.truth().steer_deg;
        rig.ok("drive_distance", json!({"distance_m": radius * std::f64::consts::FRAC_PI_2, "direction": direction}));
        assert_near(rig.truth().car.x, radius, 0.02);
        assert_near(rig.truth().car.y, side * radius, 0.02);
        assert_near(rig.truth().steer_deg, steering, 0.2);
    }
}

#[test]
fn one_motion_per_device_holds_through_every_step_of_a_behaviour() {
    let mut rig = rig(&["tools.motions_per_second=100000"]);
    let mut driving = rig.submit(Behaviour::DriveDistance(Segment { distance: 0.2, speed: 0.2, steering: 0.5 }));
    while driving.try_recv().unwrap().is_none() {
        for rival in [rig.submit(BaseMotion::Steer { angle: -0.3 }), rig.submit(ahead(0.1))] {
            assert_eq!({ rival }.try_recv().unwrap().unwrap().code(), Some(Code::Busy));
        }
        rig.pass(5);
    }
    assert_eq!(rig.run(BaseMotion::Steer { angle: -0.3 }), None);
}

#[test]
fn nothing_old_moves_the_robot_whenever_a_behaviour_is_interrupted() {
    for (how, code) in
        [("halt", Code::Cancelled), ("stop", Code::Stopped), ("revoke", Code::NoGo), ("cancel", Code::Cancelled)]
    {
        for delay in [0, 10, 20, 120, 777] {
            let mut rig = rig(&[]);
            let call = rig.call();
            let driving = rig.robot.submit(call.clone(), ahead(5.0).into());
            rig.pass(delay);
            match how {
                "halt" => drop(rig.robot.halt(&rig.call())),
                "stop" => drop(rig.robot.stop(&rig.call(), "a test")),
                "revoke" => drop(rig.operator.revoke(&rig.call(), reins::safety::GoEnd::Revoked)),
                _ => rig.robot.cancel(&call),
            }
            rig.stepper.settle();
            assert!(!rig.wheels_turn(), "{how} after {delay} ms");
            assert_eq!(rig.wait(driving).code(), Some(code));
            rig.trace();
            rig.pass(1000);
            assert!(!rig.trace().iter().any(wheels_turn) && !rig.robot.state().moving);
        }
    }
}

#[test]
fn no_motion_without_go_holds_for_a_behaviour_from_start_to_end() {
    let mut rig = Rig::with(&[], HALL);
    rig.refused("drive_distance", json!({"distance_m": 0.5}), "no_go");
    rig.ok("drive_distance", json!({"distance_m": 0.5, "dry_run": true}));
    rig.assert_nothing_moved();
    rig.operator.go(&rig.call(), Some(1.0 / 60.0)).unwrap();
    let granted = rig.truth().t;
    rig.refused("drive_distance", json!({"distance_m": 0.9}), "no_go");
    let stopped = rig.trace().iter().rev().find(|line| wheels_turn(line)).unwrap().t;
    assert_near(stopped - granted, 1.0, 0.03);
}

#[test]
fn a_tool_call_ends_in_time_and_a_longer_drive_says_what_is_left() {
    let mut rig = rig(&["tools.max_seconds=3"]);
    let began = rig.truth().t;
    let answer = rig.tool("drive_distance", json!({"distance_m": 1}));
    assert!(answer["code"] == "cancelled" && rig.truth().t - began < 3.0 && !rig.wheels_turn(), "{answer}");
    assert!(answer["error"].as_str().unwrap().contains(&format!("{} m is left", answer["left_m"])));
    rig.ok("drive_distance", json!({"distance_m": answer["left_m"]}));
    assert_near(rig.truth().car.x, 1.0, 0.04);
    // A ROS goal has no deadline.
    assert_eq!(rig.run(ahead(1.0)), None);
}

#[test]
fn an_obstacle_and_the_blind_budget_end_a_behaviour() {
    let mut rig = Rig::with(&["base.blind_m=0.3"], "walls: [{from_m: [1, -2], to_m: [1, 2]}]").granted();
    rig.refused("drive_distance", json!({"distance_m": 2}), "obstacle");
    rig.pass(500);
    let turned_at = rig.truth().car.x;
    rig.refused("drive_distance", json!({"distance_m": 2, "direction": "backward"}), "obstacle");
    assert_near(turned_at - rig.truth().car.x, 0.3, 0.03);
    assert_eq!(rig.sim.mishaps(), Default::default());
}

#[test]
fn a_behaviour_is_one_start_and_one_logged_command_that_reads_back() {
    let mut rig = rig(&["tools.motions_per_second=1"]);
    let log = rig.robot.events().subscribe(100, &Default::default());
    assert_eq!(rig.run(ahead(0.1)), None);
    let events: Vec<_> = log.queue.try_iter().collect();
    assert_eq!(events.len(), 2);
    let read = parse_event(json!(event_record(&events[0])).to_string().as_bytes()).unwrap().unwrap();
    assert!(matches!(read.what, EventKind::Command { command, .. } if command == Command::Motion(ahead(0.1).into())));
    assert_eq!(rig.run(ahead(0.1)), Some(Code::RateLimited));
    rig.stepper.run_for(Duration::from_secs(1));
    assert_eq!(rig.run(ahead(0.1)), None);
}

#[test]
fn a_behaviour_obeys_its_own_switch_and_no_other() {
    let mut off = rig(&["tools.disabled=[drive_distance]"]);
    assert_eq!(off.run(ahead(0.1)), Some(Code::Disabled));
    off.assert_nothing_moved();
    assert_eq!(rig(&["tools.disabled=[drive, steer]"]).run(ahead(0.1)), None);
}

#[test]
fn a_step_that_no_behaviour_holds_a_device_for_is_refused() {
    let mut rig = rig(&[]);
    let stray = rig.robot.submit(rig.call().step(), BaseMotion::Drive { speed: 0.2, seconds: 1.0 }.into());
    assert_eq!(rig.wait(stray).code(), Some(Code::Busy));
    for distance in [f64::NAN, f64::INFINITY, -0.001] {
        assert_eq!(rig.run(ahead(distance)), Some(Code::OutOfRange));
    }
    rig.assert_nothing_moved();
}
