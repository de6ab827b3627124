use reins::drivers::ros::Shared;
use reins::model::{ArmMotion, Clock, Code, JointTargets, Outcome, Waypoint};
use reins::robot::Receiver;
use serde_json::json;

use super::config;
use super::controllers::{Stack, arm};
use crate::rig::{Rig, assert_near, ms};
use crate::streaming::flow;

const OTHER_ARM: [&str; 2] =
    ["arm.joints=[{name: waist, range_deg: [0, 180]}, {name: lift, range_deg: [-45, 45]}]", "arm.home_deg=[90, 0]"];

fn ready(settings: &[&str]) -> (Rig, Shared<Stack>) {
    let (mut rig, stack) = arm(config("ros-arm", settings));
    rig.pass(500);
    (rig, stack)
}

/// One second into a turn of three.
fn turning() -> (Rig, Shared<Stack>, Receiver<Outcome>) {
    let (mut rig, stack) = ready(&[]);
    let turn = rig.submit(ArmMotion::Joints { targets: vec![("shoulder_pan".to_owned(), 1.57)], speed: None });
    rig.pass(1000);
    assert_near(pan(&stack), 26.0, 2.0);
    (rig, stack, turn)
}

fn pan(stack: &Shared<Stack>) -> f64 {
    stack.lock().joints[0].to_degrees()
}

#[test]
fn an_so101_picks_something_up_within_its_speed_limit() {
    let (mut rig, stack) = ready(&[]);
    rig.ok("open_gripper", json!({}));
    rig.ok("move_to_pose", json!({"x": 0.2, "y": 0.05, "z": 0.025, "speed_dps": 60}));
    let tip = reins::model::SO101.tip(&stack.lock().joints);
    assert!(tip.distance([0.2, 0.05, 0.025].into()) < 0.001, "{tip}");
    stack.lock().object = Some(0.3);
    assert_eq!(rig.ok("close_gripper", json!({}))["holding_something"], true);
    assert_eq!(rig.ok("go_home", json!({}))["holding_something"], true);
    rig.refused("park", json!({}), "unknown_tool");
    let stack = stack.lock();
    assert_eq!(stack.jaw, 0.3);
    assert!((55.0..60.5).contains(&stack.fastest.to_degrees()), "{}", stack.fastest.to_degrees());
    assert!(stack.goals.iter().all(|(_, points)| points.last().unwrap().seconds <= 0.5));
}

#[test]
fn a_stream_moves_it_in_slices_that_end_at_rest_and_is_kept_off_the_table() {
    let (mut rig, stack) = ready(&[]);
    let to = |angles: &[(&str, f64)], opening| JointTargets {
        joints: angles.iter().map(|&(name, degrees)| (name.to_owned(), degrees.to_radians())).collect(),
        opening: Some(opening),
    };
    flow(&mut rig, 2.0, |seconds| to(&[("shoulder_pan", 30.0 * seconds * seconds / 4.0)], seconds / 2.0)).unwrap();
    assert_near(pan(&stack), 29.0, 1.0);
    for _ in 0..100 {
        flow(&mut rig, 0.05, |_| to(&[("shoulder_lift", 40.0), ("elbow_flex", 10.0)], 0.5)).unwrap();
        assert!(reins::model::SO101.tip(&stack.lock().joints).z > 0.005);
    }
    rig.pass(1000);
    assert_near(rig.ok("get_status", json!({}))["gripper_percent"].as_f64().unwrap(), 50.0, 2.0);
    let stack = stack.lock();
    assert!(reins::model::SO101.tip(&stack.joints).z < 0.03 && stack.fastest.to_degrees() < 200.0);
    let ends_at_rest = |last: &Waypoint| last.seconds <= 0.5 && last.velocities.unwrap().iter().all(|it| *it == 0.0);
    assert!(stack.goals.iter().all(|(_, points)| ends_at_rest(points.last().unwrap())));
}

#[test]
fn a_stream_keeps_another_arm_within_its_own_limits() {
    let (mut rig, stack) = ready(&OTHER_ARM);
    flow(&mut rig, 8.0, |_| JointTargets { joints: vec![("waist".to_owned(), 9.0)], opening: None }).unwrap();
    assert_near(pan(&stack), 179.9, 0.1);
}

#[test]
fn another_arm_gets_the_joint_and_gripper_tools_with_its_own_limits() {
    let (mut rig, stack) = ready(&OTHER_ARM);
    rig.refused("move_to_pose", json!({"x": 0.2, "y": 0, "z": 0.05}), "unknown_tool");
    let refusal = rig.wait(rig.submit(reins::model::ArmMotion::Park)).result.unwrap_err();
    assert!(refusal.code == reins::model::Code::UnknownTool && refusal.message.contains("cannot serve"), "{refusal}");
    assert!(rig.refused("move_joints", json!({"waist": 180.1}), "out_of_range").contains("range 0 to 180"));
    assert!(stack.lock().goals.is_empty());
    assert!(rig.ok("move_joints", json!({"waist": 180})).get("tip_m").is_none());
    assert_near(pan(&stack), 180.0, 0.2);
    rig.ok("go_home", json!({}));
    assert_near(pan(&stack), 90.0, 0.2);
}

#[test]
fn an_arm_with_no_gripper_has_no_gripper_tools() {
    let (mut rig, _) = ready(&[OTHER_ARM[0], OTHER_ARM[1], "arm.ros.gripper_action=null"]);
    rig.refused("close_gripper", json!({}), "unknown_tool");
    assert!(rig.ok("go_home", json!({})).get("gripper_percent").is_none());
}

#[test]
fn missing_state_stale_state_and_a_missing_controller_are_each_refused_and_latch_nothing() {
    let (mut rig, stack) = arm(config("ros-arm", &[]));
    let turn = json!({"shoulder_pan": 10});
    assert!(rig.refused("move_joints", turn.clone(), "device").contains("gripper (never heard)"));
    rig.pass(500);
    stack.lock().silent = true;
    rig.pass(400);
    assert!(rig.refused("move_joints", turn.clone(), "device").contains("nothing for over 0.3 s"));
    stack.lock().absent = true;
    stack.lock().silent = false;
    rig.pass(500);
    assert!(rig.refused("move_joints", turn.clone(), "device").contains("no controller serves /arm"));
    assert!(stack.lock().goals.is_empty());
    stack.lock().absent = false;
    rig.pass(200);
    rig.ok("move_joints", turn);
}

#[test]
fn a_fault_during_motion_latches_a_stop_with_its_reason_and_the_arm_comes_to_rest() {
    type Fault = fn(&mut Stack);
    let faults: [(Fault, Code, &str); 3] = [
        (|stack| stack.silent = true, Code::Device, "no fresh state"),
        (|stack| stack.absent = true, Code::Device, "/arm does not answer"),
        (|stack| stack.jammed = true, Code::Stuck, "shoulder_pan is blocked"),
    ];
    for (fault, code, reason) in faults {
        let (mut rig, stack, turn) = turning();
        fault(&mut stack.lock());
        assert_eq!(rig.wait(turn).code(), Some(code), "{reason}");
        let stop = rig.robot.state().safety.stop.unwrap();
        assert!(stop.reason.contains(reason), "{}", stop.reason);
        stack.lock().jammed = false;
        rig.pass(3000);
        assert!(pan(&stack) < if code == Code::Stuck { 28.0 } else { 48.0 }, "{reason}: {}", pan(&stack));
    }
}

#[test]
fn a_stop_sends_a_hold_at_once_and_answers_when_feedback_confirms_it() {
    let (mut rig, stack, turn) = turning();
    let (before, goals, asked) = (pan(&stack), stack.lock().goals.len(), rig.clock.now());
    let stop = rig.robot.stop(&rig.call(), "test");
    rig.stepper.settle();
    assert_eq!(stack.lock().goals.len(), goals + 1);
    assert!(rig.wait(stop).unwrap().contains("feedback confirms that it holds"));
    assert!(rig.clock.now() - asked <= ms(600));
    assert_eq!(rig.wait(turn).code(), Some(Code::Stopped));
    rig.pass(2000);
    assert_near(pan(&stack), before, 2.0);
    assert_eq!(stack.lock().goals.len(), goals + 1);
}

#[test]
fn a_stop_that_feedback_does_not_confirm_says_so() {
    let (mut rig, stack, _turn) = turning();
    stack.lock().silent = true;
    assert!(rig.refused("stop", json!({}), "device").contains("the arm has not confirmed it: /joint_states has no"));

    let (mut rig, stack) = ready(&[]);
    stack.lock().deaf = true;
    stack.lock().pushed = 0.3;
    rig.pass(300);
    assert!(rig.refused("stop", json!({}), "device").contains("does not show shoulder_pan at rest"));
}

#[test]
fn a_move_right_after_a_halt_waits_for_the_hold() {
    let (mut rig, stack, _turn) = turning();
    let _unanswered = rig.robot.halt(&rig.call());
    rig.pass(1);
    rig.ok("move_joints", json!({"shoulder_pan": 0}));
    assert_near(pan(&stack), 0.0, 0.2);
}

#[test]
fn a_sagging_arm_arrives_within_its_tolerance_and_is_stuck_past_it() {
    for (sag, tolerance, ok) in [(1.9, 2, true), (2.1, 2, false), (2.1, 3, true)] {
        let (mut rig, stack) = ready(&[OTHER_ARM[0], OTHER_ARM[1], &format!("arm.ros.tolerance_deg={tolerance}")]);
        stack.lock().sag = f64::to_radians(sag);
        assert_eq!(rig.tool("move_joints", json!({"waist": 120}))["ok"], ok, "{sag} of {tolerance}");
    }
}

#[test]
fn an_arm_that_flickers_by_a_whole_degree_confirms_a_halt_once_its_noise_is_stated() {
    for (noise, ok) in [(0.18, false), (1.1, true)] {
        let (mut rig, stack) = ready(&[OTHER_ARM[0], OTHER_ARM[1], &format!("arm.ros.noise_deg={noise}")]);
        stack.lock().coarseness = 1f64.to_radians();
        rig.ok("move_joints", json!({"waist": 120.5}));
        assert_eq!(rig.tool("halt", json!({}))["ok"], ok, "{noise}");
    }
}

/// Turns the pan by 80°, and gives the seconds that it took and the largest jump of the controller's command, in degrees.
fn turn(speed_dps: f64, set_up: impl Fn(&mut Stack)) -> (f64, f64) {
    let (mut rig, stack) = ready(&[]);
    set_up(&mut stack.lock());
    let began = rig.clock.now();
    rig.ok("move_joints", json!({"shoulder_pan": 80, "speed_dps": speed_dps}));
    assert_near(pan(&stack), 80.0, 1.0);
    ((rig.clock.now() - began).as_secs_f64(), stack.lock().largest_jump.to_degrees())
}

#[test]
fn a_controller_that_runs_slow_is_followed_and_not_overruled_by_jumps() {
    for (slowness, speed, is_talkative) in
        [(0.5, 30.0, true), (0.75, 30.0, true), (0.3, 60.0, true), (0.5, 10.0, true), (0.5, 30.0, false)]
    {
        let (seconds, jump) = turn(speed, |stack| {
            (stack.slowness, stack.is_talkative, stack.more_lag) = (slowness, is_talkative, -0.038);
        });
        let own_time = 80.0 / speed / (1.0 - slowness);
        assert!(
            jump < 1.0 && (0.9 * own_time..1.3 * own_time + 0.5).contains(&seconds),
            "{slowness} {speed} {is_talkative}: {jump}°, {seconds} s"
        );
    }
}

#[test]
fn servos_that_lag_or_sag_are_not_taken_for_a_slow_controller() {
    for (more_lag, sag_deg) in [(-0.038, 0.0), (0.0, 0.0), (0.05, 0.0), (0.11, 0.0), (0.05, -0.9), (0.11, 0.9f64)] {
        for (speed, is_talkative) in [(10.0, true), (30.0, true), (60.0, true), (30.0, false)] {
            let (_, jump) = turn(speed, |stack| {
                (stack.more_lag, stack.sag, stack.is_talkative) = (more_lag, sag_deg.to_radians(), is_talkative);
            });
            assert!(jump < 0.011 * speed, "{more_lag} {sag_deg} {speed} {is_talkative}: {jump}°");
        }
    }
}

#[test]
fn each_kind_of_gripper_holds_a_thing_through_moves_and_a_halt_and_tells_when_it_is_empty() {
    for kind in ["command", "parallel", "trajectory", "joint"] {
        let (mut rig, stack) = ready(&[&format!("arm.ros.gripper_type={kind}")]);
        assert_near(rig.ok("open_gripper", json!({"percent": 60}))["gripper_percent"].as_f64().unwrap(), 60.0, 1.0);
        assert_eq!(rig.ok("close_gripper", json!({}))["holding_something"], false, "{kind}");
        rig.ok("open_gripper", json!({}));
        stack.lock().object = Some(0.4);
        assert_eq!(rig.ok("close_gripper", json!({}))["holding_something"], true, "{kind}");
        assert_eq!(rig.ok("move_joints", json!({"shoulder_pan": 20}))["holding_something"], true, "{kind}");
        rig.ok("halt", json!({}));
        assert_eq!(rig.ok("go_home", json!({}))["holding_something"], true, "{kind}");
        if ["trajectory", "joint"].contains(&kind) {
            assert_near(stack.lock().jaw_goal.clone().unwrap().0, 0.3, 0.02);
            stack.lock().object = None;
            rig.pass(800);
            assert_eq!(rig.ok("get_status", json!({}))["holding_something"], false, "{kind}");
        }
        assert_eq!(rig.ok("open_gripper", json!({}))["holding_something"], false, "{kind}");
    }
}

#[test]
fn a_halt_ends_the_stroke_of_a_gripper_that_is_a_joint_of_the_arms_controller() {
    let (mut rig, stack) = ready(&["arm.ros.gripper_type=joint"]);
    let _opening = rig.submit(ArmMotion::Open { opening: 1.0 });
    rig.pass(400);
    rig.ok("halt", json!({}));
    rig.pass(2000);
    assert!((0.2..0.9).contains(&stack.lock().jaw), "{}", stack.lock().jaw);
    flow(&mut rig, 2.0, |_| JointTargets { joints: Vec::new(), opening: Some(1.0) }).unwrap();
    assert_near(stack.lock().jaw, 1.745, 0.01);
}
