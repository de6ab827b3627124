//! An approval lets the call that a person was shown run once, and nothing else.

use reins::model::{ApprovalId, Behaviour, Code, GoScope, Motion, Refusal};
use serde_json::{Value, json};

use super::*;
use crate::hands::{DESK, assert_at, keeping_in};
use crate::rig::assert_near;

/// Has a call refused and planned, and gives its request.
#[track_caller]
fn ask(rig: &mut Rig, tool: &str, arguments: &Value) -> ApprovalId {
    let answer = rig.tool(tool, arguments.clone());
    assert_eq!(answer["code"], "no_go", "{answer}");
    rig.pass(1500);
    ApprovalId(answer["request_id"].as_u64().unwrap())
}

fn approve(rig: &Rig, id: ApprovalId) -> Result<String, Refusal> {
    rig.operator.approve(&rig.call(), Some(id))
}

#[track_caller]
fn have_approved(rig: &mut Rig, tool: &str, arguments: &Value) {
    let id = ask(rig, tool, arguments);
    approve(rig, id).unwrap();
}

fn pan(degrees: f64) -> Value {
    json!({"shoulder_pan": degrees})
}

#[test]
fn it_runs_once_and_only_as_it_was_sent() {
    let mut rig = Rig::new();
    have_approved(&mut rig, "drive", &json!({"speed": 30, "seconds": 0.5}));
    rig.refused("drive", json!({"speed": 30, "seconds": 0.6}), "no_go");
    rig.refused("go_home", json!({}), "no_go");
    assert_eq!(rig.run(DRIVE), Some(Code::NoGo));
    rig.assert_nothing_moved();
    rig.ok("drive", json!({"seconds": 0.5, "speed": 30.0}));
    let car = rig.truth().car;
    assert!(car.x > 0.05);
    rig.refused("drive", json!({"speed": 30, "seconds": 0.5}), "no_go");
    assert_eq!((rig.truth().car, &rig.ok("get_status", json!({}))["go"]), (car, &json!(false)));
}

#[test]
fn it_ends_with_a_minute_a_stop_a_restart_a_denial_or_a_revoke() {
    let endings: [fn(Rig) -> Rig; 5] = [
        |mut rig| (rig.pass(60_000), rig).1,
        |mut rig| (rig.ok("stop", json!({})), rig.operator.reset(&rig.call(), None).unwrap(), rig).2,
        Rig::restarted,
        |rig| (rig.operator.deny(&rig.call(), None).unwrap(), rig).1,
        |rig| (rig.operator.revoke(&rig.call(), reins::safety::GoEnd::Revoked), rig).1,
    ];
    for ending in endings {
        let mut rig = Rig::new();
        let id = ask(&mut rig, "move_joints", &pan(20.0));
        approve(&rig, id).unwrap();
        let mut rig = ending(rig);
        assert_ne!(ask(&mut rig, "move_joints", &pan(20.0)), id);
        assert_eq!(approve(&rig, id).unwrap_err().code, Code::NotFound);
        rig.assert_nothing_moved();
    }
}

#[test]
fn a_stop_ends_an_approved_call_that_runs() {
    let mut rig = Rig::new();
    let id = rig.wait(rig.submit(pan_to(90.0, 10.0))).result.unwrap_err().request_id.unwrap();
    rig.pass(100);
    approve(&rig, id).unwrap();
    let moving = rig.submit(pan_to(90.0, 10.0));
    rig.pass(1000);
    rig.ok("stop", json!({}));
    assert_eq!(rig.wait(moving).code(), Some(Code::Stopped));
    assert_near(rig.joint("shoulder_pan"), 9.0, 3.0);
}

#[test]
fn it_ends_when_the_path_or_the_steering_would_differ() {
    let mut rig = Rig::new();
    let scope = GoScope { only: vec!["steer".into(), "move_to_pose".into()], ..GoScope::default() };
    rig.operator.go_within(&rig.call(), None, &scope).unwrap();
    have_approved(&mut rig, "drive", &json!({"speed": 30}));
    have_approved(&mut rig, "move_joints", &pan(60.0));
    rig.ok("steer", json!({"angle": 25}));
    rig.ok("move_to_pose", json!({"x": 0.25, "y": 0, "z": 0.06}));
    rig.pass(500);
    rig.sim.record();
    rig.trace();
    rig.refused("drive", json!({"speed": 30}), "no_go");
    assert!(rig.refused("move_joints", pan(60.0), "no_go").contains("has moved"));
    rig.assert_nothing_moved();
}

#[test]
fn a_routine_is_one_call_with_the_steps_that_it_had() {
    let folder = tempfile::tempdir().unwrap();
    let (mut rig, run) = (keeping_in(folder.path(), Rig::new()), json!({"name": "mine"}));
    let save = |rig: &mut Rig, last: f64| {
        let steps = [10.0, last].map(|degrees| json!({"tool": "move_joints", "arguments": pan(degrees)}));
        rig.ok("save_routine", json!({"name": "mine", "summary": "Two turns.", "steps": steps}));
    };
    save(&mut rig, -20.0);
    have_approved(&mut rig, "run_routine", &run);
    save(&mut rig, 100.0);
    rig.refused("run_routine", run.clone(), "no_go");
    rig.refused("move_joints", pan(10.0), "no_go");
    rig.assert_nothing_moved();
    save(&mut rig, -20.0);
    assert_eq!(rig.ok("run_routine", run)["steps_done"], 2);
    assert_near(rig.joint("shoulder_pan"), -20.0, 0.5);
}

#[test]
fn a_pick_and_a_place_are_each_one_call() {
    let mut rig = Rig::with(&["base.driver=none"], DESK);
    for (tool, arguments) in [("pick", json!({"object": "marker-1"})), ("place", json!({"on": "marker-2"}))] {
        have_approved(&mut rig, tool, &arguments);
        rig.ok(tool, arguments);
    }
    assert_at(&rig.truth(), "marker-1", [0.225, -0.065, 0.045], 0.003);
}

#[test]
fn a_pick_is_refused_if_its_object_is_no_longer_where_it_was_shown() {
    let (mut rig, pick) = (Rig::with(&["base.driver=none"], DESK), json!({"object": "marker-1"}));
    have_approved(&mut rig, "pick", &pick);
    rig.sim.slide("marker-1", glam::dvec2(0.01, 0.035));
    let before = rig.truth().joints();
    assert!(rig.refused("pick", pick, "no_go").contains("no longer the one"));
    assert_eq!(rig.truth().joints(), before);
}

#[test]
fn it_lifts_a_zone_but_never_the_fence_or_a_switch() {
    let mut rig = Rig::with(&["arm.fence={x: [-0.1, 0.3], y: [-0.12, 0.25], z: [0, 0.3]}"], "blocks: []");
    let beyond = ask(&mut rig, "move_joints", &pan(80.0));
    assert!(approve(&rig, beyond).unwrap_err().message.contains("fence"));
    rig.refused("move_joints", pan(80.0), "no_go");
    have_approved(&mut rig, "drive", &json!({"speed": 30}));
    rig.toolbox.switch(&rig.operator, &rig.call(), "wheels", false).unwrap();
    rig.refused("drive", json!({"speed": 30}), "disabled");
    rig.assert_nothing_moved();

    rig.operator.go_within(&rig.call(), None, &GoScope { zone: Some("left".into()), ..GoScope::default() }).unwrap();
    have_approved(&mut rig, "move_joints", &pan(15.0));
    rig.ok("move_joints", pan(15.0));
    assert!(rig.truth().tip().y < -0.02);
}

#[test]
fn it_raises_a_speed_limit_no_further_than_the_call_names_and_ends_with_a_new_one() {
    let slow = GoScope { max_speed: Some(10f64.to_radians()), ..GoScope::default() };
    let mut rig = Rig::new();
    have_approved(&mut rig, "move_joints", &pan(20.0));
    rig.operator.go_within(&rig.call(), None, &slow).unwrap();
    rig.ok("move_joints", pan(20.0));
    assert_near(top_speed(&rig.trace(), 0.25), 10.0, 1.0);
    let steps = [json!({"shoulder_pan": 15, "speed_dps": 12}), pan(-20.0)]
        .map(|it| json!({"tool": "move_joints", "arguments": it}));
    have_approved(&mut rig, "run_routine", &json!({"steps": steps}));
    rig.ok("run_routine", json!({"steps": steps}));
    assert_near(top_speed(&rig.trace(), 0.25), 12.0, 1.0);
}

#[test]
fn a_call_of_two_motions_that_leaves_a_zone_is_approved_whole() {
    let (mut rig, both) = (Rig::with(&[], "blocks: []"), json!({"arm_joint_1": 120, "arm_joint_6": 40}));
    rig.operator.go_within(&rig.call(), None, &GoScope { zone: Some("left".into()), ..GoScope::default() }).unwrap();
    rig.ok("move_joints", pan(-30.0));
    let id = ask(&mut rig, "ControlSixArmJoint", &both);
    let asked = rig.robot.request_meant(Some(id)).unwrap().motion;
    assert!(matches!(&asked, Motion::Behaviour(Behaviour::Routine { steps, .. }) if steps.len() == 2), "{asked:?}");
    approve(&rig, id).unwrap();
    rig.ok("ControlSixArmJoint", both);
    assert!(rig.truth().tip().y < 0.0 && rig.truth().gripper_percent > 10.0);
}

#[test]
fn a_flood_neither_buries_a_request_nor_takes_its_place() {
    let mut rig = Rig::new();
    let wanted = ask(&mut rig, "move_joints", &pan(20.0));
    for degrees in 0..300 {
        rig.refused("move_joints", pan(-f64::from(degrees) / 3.0), "no_go");
    }
    assert!(rig.wait(rig.submit(DRIVE)).result.unwrap_err().request_id.is_some(), "another caller is still heard");
    assert_eq!(rig.robot.requests()[0].0.id, wanted);
    assert_eq!(rig.operator.approve(&rig.call(), None).unwrap_err().code, Code::MissingParameter);
    approve(&rig, wanted).unwrap();
    rig.refused("move_joints", pan(-1.0), "no_go");
    rig.ok("move_joints", pan(20.0));
    assert!(rig.trace().iter().all(|line| line.joints_deg["shoulder_pan"] > -0.5));
}
