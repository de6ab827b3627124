use reins::model::Clock;
use reins::sim::{Servo, Truth};
use serde_json::json;

use super::*;
use crate::arm_tools::grasp;

const FALLS: &str = "arm: {sags: true, falls: true, backlash_deg: 0.8}";

fn raised(settings: &[&str], [lift, elbow, wrist]: [f64; 3]) -> Rig {
    let mut rig = Rig::with(settings, &format!("{{{FALLS}, blocks: []}}")).granted();
    rig.ok("move_joints", json!({"shoulder_lift": lift, "elbow_flex": elbow, "wrist_flex": wrist, "speed_dps": 60}));
    rig.trace();
    rig
}

/// The tip's top speed over any tenth of a second, in m/s.
fn top_speed(trace: &[Truth]) -> f64 {
    let speed = |(index, from): (usize, &Truth)| {
        let to = trace[index..].iter().find(|line| line.t - from.t >= 0.1)?;
        Some(to.tip().distance(from.tip()) / (to.t - from.t))
    };
    trace.iter().enumerate().filter_map(speed).fold(0.0, f64::max)
}

#[test]
fn a_raised_arm_sinks_no_faster_than_a_tenth_of_a_metre_a_second_and_goes_limp_only_when_low() {
    for pose in [[0.0, 0.0, 0.0], [45.0, -45.0, 0.0], [70.0, -70.0, 0.0], [-40.0, 20.0, 30.0], [20.0, -60.0, 70.0]] {
        let mut rig = raised(&[], pose);
        assert!(rig.ok("stop", json!({}))["message"].as_str().unwrap().contains("the arm sinks slowly"));
        assert_eq!(rig.ok("get_status", json!({}))["sinking"], true);
        rig.pass(15_000);
        let (trace, status) = (rig.trace(), rig.ok("get_status", json!({})));
        assert!((0.02..=0.1).contains(&top_speed(&trace)), "{pose:?}: {} m/s", top_speed(&trace));
        assert_eq!(status["sinking"], false);
        match trace.iter().position(|line| !line.torque) {
            Some(limp) => assert!(trace[limp].tip().z < 0.1, "{pose:?}: {:?}", trace[limp]),
            None => assert!(status["message"].as_str().unwrap().contains("keeps holding"), "{status}"),
        }
        assert!(rig.truth().tip().z >= 0.1 || !rig.truth().torque, "{pose:?}: {:?}", rig.truth());
    }
}

#[test]
fn an_arm_that_its_gears_hold_up_high_keeps_its_torque_and_says_so() {
    let mut rig = Rig::ready();
    rig.ok("move_joints", json!({"shoulder_lift": 0, "elbow_flex": 0, "wrist_flex": 0}));
    rig.ok("stop", json!({}));
    rig.pass(12_000);
    let status = rig.ok("get_status", json!({}));
    assert!(rig.truth().torque && status["message"].as_str().unwrap().contains("rests too high"), "{status}");
    rig.wait(rig.operator.release(&rig.call()).unwrap()).unwrap();
    assert!(!rig.truth().torque);
}

#[test]
fn it_does_not_sink_into_a_keep_out_box() {
    let laptop = "arm.keep_out=[{name: laptop, x: [0.2, 0.5], y: [-0.2, 0.2], z: [0, 0.12]}]";
    let world = "{arm: {sags: true, falls: true, torque: true, joints_deg: [0, 0, 0, 0, 0]}, blocks: []}";
    let mut rig = Rig::with(&[laptop], world);
    rig.ok("stop", json!({}));
    rig.pass(12_000);
    assert!(rig.truth().torque && (0.12..0.2).contains(&rig.truth().tip().z), "{:?}", rig.truth());
    assert!(rig.ok("get_status", json!({}))["message"].as_str().unwrap().contains("keep-out box"));
}

#[test]
fn it_does_not_sink_out_of_its_fence() {
    let world = "{arm: {sags: true, falls: true, torque: true, joints_deg: [0, 0, 0, 0, 0]}, blocks: []}";
    let mut rig = Rig::with(&["arm.fence={x: [0, 0.5], y: [-0.2, 0.2], z: [0.12, 0.5]}"], world);
    rig.ok("stop", json!({}));
    rig.pass(12_000);
    assert!(rig.truth().torque && (0.12..0.2).contains(&rig.truth().tip().z), "{:?}", rig.truth());
}

#[test]
fn the_grip_is_kept_until_the_arm_is_down() {
    let mut rig = Rig::with(&[], FALLS).granted();
    grasp(&mut rig);
    rig.ok("move_joints", json!({"shoulder_lift": 0, "elbow_flex": 0, "wrist_flex": 30}));
    rig.trace();
    rig.ok("stop", json!({}));
    rig.pass(12_000);
    let trace = rig.trace();
    let mut powered = trace.iter().take_while(|line| line.torque);
    assert!(powered.all(|line| line.powered.len() == 6 && (line.blocks[&1].z - line.tip().z).abs() < 0.03));
    assert!(!rig.truth().torque);
}

#[test]
fn a_reset_ends_the_sinking_and_the_arm_holds() {
    let mut rig = raised(&[], [0.0; 3]);
    rig.ok("stop", json!({}));
    rig.pass(600);
    rig.operator.reset(&rig.call(), None).unwrap();
    rig.pass(600);
    assert_stands_still(&mut rig);
    assert!(rig.truth().torque && rig.truth().tip().z > 0.15);
}

#[test]
fn the_operators_release_is_at_once_whatever_the_config_and_latches() {
    let mut rig = raised(&["arm.on_stop=hold"], [0.0; 3]);
    let asked = rig.clock.now();
    let answer = rig.wait(rig.operator.release(&rig.call()).unwrap()).unwrap();
    assert!(answer.contains("the arm is limp") && !rig.truth().torque && rig.clock.now() == asked, "{answer}");
    rig.refused("go_home", json!({}), "stopped");
}

#[test]
fn a_loop_that_crashes_leaves_the_arm_holding() {
    let mut rig = raised(&[], [0.0; 3]);
    let height = rig.truth().tip().z;
    rig.wait(rig.robot.crashed("console")).unwrap();
    rig.pass(500);
    rig.kill();
    rig.clock.advance(crate::rig::ms(5000));
    assert!(rig.truth().powered.contains(&Servo::ShoulderLift) && height - rig.truth().tip().z < 0.002);
}
