//! The whole robot on a bus that fails, with joints that sag and stick.

use std::path::Path;

use reins::config::Config;
use reins::drivers::Interrupt;
use reins::drivers::feetech::{Bus, Priority, Servo, register};
use reins::model::{ArmMotion, Code, Outcome, Point};
use reins::robot::Receiver;
use serde_json::json;

use crate::rig::{Rig, assert_near};

const SAGS: &str = "arm: {sags: true}";

fn rig(world: &str) -> Rig {
    Rig::with(&["tools.motions_per_second=1000"], world).granted()
}

fn move_to(rig: &mut Rig, target: Point) {
    rig.ok("move_to_pose", json!({"x": target.x, "y": target.y, "z": target.z, "speed_dps": 60}));
}

/// Starts a long turn of the base joint, which gravity does not help or hinder.
fn swing(rig: &Rig, degrees_a_second: f64) -> Receiver<Outcome> {
    let targets = vec![("shoulder_pan".to_owned(), 90f64.to_radians())];
    rig.submit(ArmMotion::Joints { targets, speed: Some(degrees_a_second.to_radians()) })
}

#[test]
fn with_one_packet_in_twenty_lost_or_damaged_200_moves_all_arrive() {
    let mut rig = rig("faults: [{packets_lost_percent: 2.5, packets_damaged_percent: 2.5}]");
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let [pan, flex] = [random.f64() * 8.0, 46.0 + random.f64() * 8.0];
        rig.ok("move_joints", json!({"shoulder_pan": pan, "wrist_flex": flex, "speed_dps": 60}));
        assert_near(rig.joint("shoulder_pan"), pan, 0.25);
        assert_near(rig.joint("wrist_flex"), flex, 0.25);
    }
}

#[test]
fn a_servo_that_goes_in_mid_move_is_named_and_nothing_moves_when_it_returns() {
    let mut rig = rig("");
    let moving = swing(&rig, 30.0);
    rig.pass(500);
    rig.sim.set_faults(|faults| faults.servos_gone = vec![Servo::ElbowFlex]);
    let refusal = rig.wait(moving).result.unwrap_err();
    assert!(refusal.code == Code::Device && refusal.message.contains("elbow_flex (servo 3)"), "{refusal}");
    rig.pass(300);
    let stopped_at = rig.joint("shoulder_pan");
    assert!((5.0..25.0).contains(&stopped_at), "{stopped_at}");
    rig.sim.set_faults(|faults| faults.servos_gone.clear());
    rig.pass(3000);
    assert_near(rig.joint("shoulder_pan"), stopped_at, 0.1);
    rig.refused("go_home", json!({}), "stopped");
}

#[test]
fn a_sagging_arm_ends_within_three_millimetres_and_never_touches_the_table() {
    let mut rig = rig("{arm: {sags: true, gripper_percent: 100}, blocks: []}");
    let mut random = fastrand::Rng::with_seed(6);
    for z in [0.02, 0.07, 0.02, 0.02, 0.04, 0.02, 0.07, 0.02] {
        let target = Point::new(0.15 + random.f64() * 0.11, random.f64() * 0.16 - 0.08, z);
        move_to(&mut rig, target);
        assert_near(rig.truth().tip().distance(target), 0.0, 0.003);
        rig.pass(1000);
        assert_near(rig.truth().tip().distance(target), 0.0, 0.003);
    }
    let lowest = rig.trace().iter().map(|line| line.tip().z).fold(1.0, f64::min);
    assert!(lowest > 0.005, "{lowest}");
}

#[test]
fn ten_halts_neither_lower_a_sagging_arm_nor_drop_its_block() {
    // Otherwise each move would begin by lifting the block, and so hide a sinking arm.
    let mut rig = Rig::with(&["arm.rules.lift_before_travel=false"], SAGS).granted();
    rig.ok("open_gripper", json!({}));
    move_to(&mut rig, Point::new(0.2, 0.0, 0.02));
    rig.ok("close_gripper", json!({}));
    move_to(&mut rig, Point::new(0.2, 0.0, 0.07));
    rig.pass(1000);
    let before = rig.truth();
    assert!(before.blocks[&1].z > 0.06);
    for in_mid_move in [false, true] {
        for _ in 0..10 {
            let _moving = in_mid_move.then(|| swing(&rig, 10.0));
            rig.pass(150);
            rig.ok("halt", json!({}));
            rig.pass(500);
        }
        assert_near(rig.truth().tip().z, before.tip().z, 0.002);
        assert_near(rig.truth().blocks[&1].z, before.blocks[&1].z, 0.002);
    }
}

#[test]
fn a_blocked_joint_stops_pushing_within_half_a_second_at_any_speed() {
    for (world, speed) in [("", 5.0), ("", 60.0), (SAGS, 5.0), (SAGS, 30.0), (SAGS, 60.0)] {
        let mut rig = rig(world);
        let mut moving = swing(&rig, speed);
        rig.pass(700);
        rig.sim.set_faults(|faults| faults.servos_blocked = vec![Servo::ShoulderPan]);
        rig.pass(500);
        let outcome = moving.try_recv().unwrap().unwrap_or_else(|| panic!("still pushing at {speed}°/s"));
        assert_eq!(outcome.code(), Some(Code::Stuck));
        let mut bus = Bus::open(rig.sim.serial(), Interrupt::default()).unwrap();
        let span = [register::GOAL_POSITION, register::POSITION];
        let pan = &bus.read(&[Servo::ShoulderPan], span, Priority::Routine).unwrap()[0];
        let push = pan.get(register::GOAL_POSITION) - pan.get(register::POSITION);
        assert!(push.abs() <= 23, "its goal is {push} ticks off, at {speed}°/s in {world:?}");
    }
}

#[test]
fn the_python_skills_variables_lower_the_limits_and_never_raise_them() {
    let with = |speed: &'static str, angle: &'static str| {
        let mut base = Config::load(Path::new("picarx"), &[]).unwrap().base;
        let variable = |name: &str| Some(if name == "PICARX_MAX_SPEED" { speed } else { angle }.to_owned());
        base.lower_limits(variable).map(|()| (base.max_speed_percent, base.max_angle_deg, base.max_head_deg))
    };
    assert_eq!(with(" 40 ", "1"), Ok((40.0, 1.0, 1.0)));
    assert_eq!(with("100", "35"), Ok((60.0, 30.0, 35.0)));
    assert_eq!(with("", ""), Ok((60.0, 30.0, 90.0)));
    for bad in ["0.9", "-5", "nan", "fast"] {
        assert!(with("40", bad).unwrap_err().starts_with("PICARX_MAX_ANGLE"));
    }
}
