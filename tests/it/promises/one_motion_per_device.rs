use reins::model::Code;
use serde_json::json;

use super::*;
use crate::rig::assert_near;

#[test]
fn a_second_motion_is_refused_and_never_queued() {
    let mut rig = Rig::ready();
    let tickets = both_moving(&mut rig);
    rig.refused("open_gripper", json!({}), "busy");
    rig.refused("steer", json!({"angle": 20}), "busy");
    assert_eq!(rig.run(DRIVE), Some(Code::Busy));
    assert_eq!(rig.wait(stream(&rig, 0.2, 1.0)).code(), Some(Code::Busy));
    assert_eq!(rig.wait(stream(&rig, 0.0, 0.0)).code(), None);
    rig.ok("head", json!({"pan": 10}));
    assert!(rig.wheels_turn() && rig.ok("get_status", json!({}))["moving"] == true);

    assert_eq!(tickets.map(|receiver| rig.wait(receiver).code()), [None; 2]);
    assert_stands_still(&mut rig);
    assert_near(rig.truth().car.x, 0.2, 0.005);
    assert_near(rig.truth().gripper_percent + rig.truth().steer_deg.abs(), 0.0, 0.5);
    assert_eq!(rig.ok("get_status", json!({}))["moving"], false);
}

#[test]
fn a_stream_keeps_the_wheels_from_other_callers() {
    let mut rig = Rig::ready();
    let _driving = stream(&rig, 0.2, 0.0);
    rig.pass(100);
    let other = rig.robot.call(Caller::new(Source::RosTopic, "ackermann_cmd"));
    let rival = rig.robot.submit(other, BaseMotion::Stream { speed: -0.2, turn: Turn::Steering(0.0) }.into());
    assert_eq!([rig.wait(rival).code(), rig.run(DRIVE)], [Some(Code::Busy); 2]);
}
