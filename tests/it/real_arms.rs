//! What differs on a real SO-101: zeros, play in the gears, loads, supplies, and servos that fail one at a time.

use reins::drivers::Interrupt;
use reins::drivers::feetech::register::{self, Register};
use reins::drivers::feetech::{Bus, Priority};
use reins::model::Point;
use reins::sim::Servo;
use reins::store::LatchStore;
use serde_json::json;

use crate::arm_tools::grasp;
use crate::rig::{Rig, assert_near};

fn bus(rig: &Rig) -> Bus {
    Bus::open(rig.sim.serial(), Interrupt::default()).unwrap()
}

fn words(rig: &Rig, register: Register) -> Vec<i32> {
    let blocks = bus(rig).read(&Servo::ALL, [register; 2], Priority::Routine).unwrap();
    blocks.iter().map(|block| block.get(register)).collect()
}

fn all_but(servo: Servo) -> Vec<Servo> {
    Servo::ALL.into_iter().filter(|&other| other != servo).collect()
}

#[test]
fn the_tip_allows_for_the_zeros_and_the_joints_keep_lerobots() {
    let target = Point::new(0.22, 0.05, 0.05);
    let arrive = |mut rig: Rig| {
        let answer = rig.ok("move_to_pose", json!({"x": target.x, "y": target.y, "z": target.z}));
        assert_near(rig.joint("elbow_flex") - answer["joints_deg"]["elbow_flex"].as_f64().unwrap(), -6.0, 0.1);
        rig.truth().tip().distance(target)
    };
    let rig = || Rig::with(&["arm.zero_deg=[4, -2, -6, -1, 0]"], "blocks: []");
    assert!(arrive(rig().granted()) < 0.001);
    assert!(arrive(rig().believing(&[]).granted()) > 0.02);
}

#[test]
fn free_moves_across_loose_gears_latch_nothing() {
    let mut rig = Rig::with(&["base.driver=none"], "{arm: {sags: true, backlash_deg: 1.2}, blocks: []}").granted();
    let mut random = fastrand::Rng::with_seed(5);
    for turn in 0..60 {
        let spread = if turn % 3 == 0 { 0.08 } else { 0.006 };
        let target = Point::new(0.2, 0.0, 0.05) + Point::new(random.f64() - 0.5, random.f64() - 0.5, 0.0) * spread;
        rig.ok("move_to_pose", json!({"x": target.x, "y": target.y, "z": target.z}));
        assert_near(rig.truth().tip().distance(target), 0.0, 0.004);
    }
}

#[test]
fn a_load_that_the_correction_cannot_carry_is_called_too_heavy() {
    let world = "{arm: {sags: true, payload_kg: 0.6, joints_deg: [0, -30, 30, 70, 0]}, blocks: []}";
    let mut rig = Rig::with(&[], world).granted();
    let error = rig.refused("move_joints", json!({"shoulder_lift": 40, "elbow_flex": -70, "wrist_flex": 0}), "stuck");
    assert!(error.contains("too heavy"), "{error}");
}

#[test]
fn once_torque_is_off_goal_speed_and_torque_limit_are_as_they_were_found() {
    let endings: [fn(&mut Rig); 3] = [
        |rig| drop(rig.ok("stop", json!({}))),
        |rig| drop(rig.wait(rig.operator.release(&rig.call()).unwrap())),
        |rig| drop((rig.ok("open_gripper", json!({})), rig.ok("park", json!({})))),
    ];
    for (end, speed) in endings.into_iter().flat_map(|end| [(end, 0), (end, 1234)]) {
        let rig = Rig::new();
        bus(&rig).write(2, register::GOAL_SPEED, speed).unwrap();
        bus(&rig).write(6, register::TORQUE_LIMIT, 500).unwrap();
        let settings =
            |rig: &Rig| [register::GOAL_SPEED, register::TORQUE_LIMIT, register::ACCELERATION].map(|it| words(rig, it));
        let (found, mut rig) = (settings(&rig), rig.restarted().granted());
        grasp(&mut rig);
        assert_ne!(settings(&rig), found);
        end(&mut rig);
        rig.pass(1000);
        assert_eq!((rig.truth().torque, settings(&rig)), (false, found));
    }
}

#[test]
fn servos_that_answer_are_watched_while_another_is_silent() {
    let world = "{arm: {torque: true}, faults: [{from_s: 1, servos_gone: [gripper], servos_hot: [shoulder_lift]}]}";
    let mut rig = Rig::with(&["arm.on_stop=hold"], world);
    rig.pass(1400);
    assert_eq!(rig.truth().powered, all_but(Servo::ShoulderLift));
    assert!(rig.latch.load().unwrap().reason.contains("shoulder_lift is too hot"));
}

#[test]
fn an_overloaded_gripper_alone_is_forced_off() {
    for on_stop in ["arm.on_stop=hold", "arm.on_stop=release"] {
        let world =
            "{arm: {torque: true, joints_deg: [0, 0, 0, 0, 0]}, faults: [{from_s: 1, servos_overloaded: [gripper]}]}";
        let mut rig = Rig::with(&[on_stop], world);
        rig.pass(15_000);
        assert_eq!(rig.truth().powered, all_but(Servo::Gripper));
    }
}

#[test]
fn no_command_powers_a_servo_whose_supply_is_too_high() {
    let mut rig = Rig::with(&[], "faults: [{servos_overvolted: [elbow_flex]}]").granted();
    let calls =
        [("go_home", json!({})), ("open_gripper", json!({})), ("close_gripper", json!({})), ("park", json!({}))];
    for (tool, arguments) in calls.into_iter().chain([("move_joints", json!({"shoulder_pan": 5}))]) {
        assert!(rig.refused(tool, arguments, "device").contains("elbow_flex gets 15 V"));
    }
    rig.ok("halt", json!({}));
    assert!(!rig.ok("get_status", json!({}))["message"].as_str().unwrap().contains("ready"));
    rig.ok("stop", json!({}));
    rig.assert_nothing_moved();
}

#[test]
fn a_supply_that_dips_under_load_trips_nothing() {
    let mut rig = Rig::with(&[], "faults: [{from_s: 0.3, until_s: 1.5, servo_supply_dips: true}]").granted();
    rig.ok("move_joints", json!({"shoulder_pan": 60}));
    assert!(rig.latch.load().is_none());
}

#[test]
fn the_default_home_fits_an_arm_whose_lift_spans_only_174_degrees() {
    let rig = Rig::with(&[], "{arm: {joints_deg: [0, -86, 96, 70, 0]}, blocks: []}");
    bus(&rig).write(2, register::MIN_POSITION, 2048 - 990).unwrap();
    bus(&rig).write(2, register::MAX_POSITION, 2048 + 990).unwrap();
    let mut rig = rig.restarted().granted();
    rig.ok("go_home", json!({}));
    assert_near(rig.joint("shoulder_lift"), -86.0, 1.1);
    rig.ok("move_to_pose", json!({"x": 0.2, "y": 0, "z": 0.05}));
    rig.ok("park", json!({}));
}
