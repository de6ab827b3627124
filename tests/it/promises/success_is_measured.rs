use reins::drivers::feetech::Servo;
use reins::model::{Clock, Code};
use reins::sim::Faults;
use reins::store::LatchStore;
use serde_json::json;

use super::*;

/// Injects a fault into a running move, and gives its ending, the latch's reason and the delay.
fn upset(rig: &mut Rig, fault: impl FnOnce(&mut Faults)) -> (Option<Code>, String, f64) {
    let moving = rig.submit(pan_to(90.0, 20.0));
    rig.pass(1000);
    let began = rig.clock.now();
    rig.sim.set_faults(fault);
    let code = rig.wait(moving).code();
    let delay = (rig.clock.now() - began).as_secs_f64();
    rig.pass(200);
    (code, rig.latch.load().unwrap().reason, delay)
}

#[test]
fn a_blocked_joint_latches_a_stop_and_the_arm_holds_without_pushing() {
    let mut rig = Rig::ready();
    let (code, reason, delay) = upset(&mut rig, |faults| faults.servos_blocked = vec![Servo::ShoulderPan]);
    assert!(code == Some(Code::Stuck) && reason.contains("shoulder_pan is blocked") && delay < 0.5, "{reason} {delay}");
    rig.sim.set_faults(|faults| faults.servos_blocked.clear());
    assert_stands_still(&mut rig);
    assert!(rig.truth().torque);
}

#[test]
fn a_joint_that_stops_just_short_has_not_arrived() {
    let mut rig = Rig::with(&[], "faults: [{servos_blocked: [shoulder_pan]}]").granted();
    assert_eq!(rig.run(pan_to(0.9, 30.0)), None);
    // It has given up its push, so it does not leap when it comes free.
    rig.sim.set_faults(|faults| faults.servos_blocked.clear());
    assert_stands_still(&mut rig);
    rig.sim.set_faults(|faults| faults.servos_blocked = vec![Servo::ShoulderPan]);
    assert_eq!(rig.run(pan_to(1.2, 30.0)), Some(Code::Stuck));
}

#[test]
fn a_gripper_that_cannot_open_is_stuck() {
    Rig::with(&[], "faults: [{servos_blocked: [gripper]}]").granted().refused("open_gripper", json!({}), "stuck");
}

#[test]
fn a_lost_bus_latches_a_stop_and_nothing_resumes_when_it_returns() {
    let mut rig = Rig::ready();
    let (code, reason, delay) = upset(&mut rig, |faults| faults.servos_gone = vec![Servo::ElbowFlex]);
    assert!(code == Some(Code::Device) && reason.contains("elbow_flex") && delay < 0.3, "{reason} {delay}");
    assert!(rig.ok("get_status", json!({}))["faults"][0].as_str().unwrap().contains("elbow_flex"));
    rig.sim.set_faults(|faults| faults.servos_gone.clear());
    assert_stands_still(&mut rig);
    assert!(rig.truth().torque);
}

#[test]
fn a_lost_hat_latches_a_stop_and_the_wheels_are_zeroed_when_it_returns() {
    let mut rig = Rig::ready();
    let [arm, car] = both_moving(&mut rig);
    rig.sim.set_faults(|faults| faults.i2c_gone = true);
    assert_eq!([rig.wait(car).code(), rig.wait(arm).code()], [Some(Code::Device), Some(Code::Stopped)]);
    rig.sim.set_faults(|faults| faults.i2c_gone = false);
    rig.pass(300);
    assert_stands_still(&mut rig);
}

#[test]
fn a_device_that_is_gone_refuses_motion_and_latches_nothing() {
    let mut rig = Rig::ready();
    rig.sim.set_faults(|faults| (faults.bus_gone, faults.i2c_gone) = (true, true));
    assert_eq!([rig.run(ArmMotion::Home), rig.run(DRIVE)], [Some(Code::Device); 2]);
    rig.sim.set_faults(|faults| *faults = Faults::default());
    rig.pass(1500);
    assert_eq!([rig.run(ArmMotion::Home), rig.run(DRIVE)], [None; 2]);
}

#[test]
fn heat_and_overload_turn_that_servo_off_even_at_rest_and_with_on_stop_hold() {
    for (fault, words) in [("servos_hot", "wrist_flex is too hot"), ("servos_overloaded", "wrist_flex is overloaded")] {
        let world = format!("{{arm: {{torque: true}}, faults: [{{from_s: 1, {fault}: [wrist_flex]}}]}}");
        let mut rig = Rig::with(&["arm.on_stop=hold"], &world);
        rig.pass(1300);
        let others = Servo::ALL.into_iter().filter(|&servo| servo != Servo::WristFlex);
        assert_eq!(rig.truth().powered, Vec::from_iter(others));
        assert!(rig.latch.load().unwrap().reason.contains(words));
        rig.operator.reset(&rig.call(), None).unwrap();
        assert!(rig.granted().refused("go_home", json!({}), "device").contains(words));
    }
}

#[test]
fn the_heat_limit_is_the_configured_one() {
    for (limit, torque) in [("arm.max_temperature_c=68.5", true), ("arm.max_temperature_c=68", false)] {
        let mut rig = Rig::with(&[limit], "{arm: {torque: true}, faults: [{servos_hot: [gripper]}]}");
        rig.pass(500);
        assert_eq!(rig.truth().powered.contains(&Servo::Gripper), torque);
    }
}
