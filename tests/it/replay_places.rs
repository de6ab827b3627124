//! `reins replay` compares where things ended, and raises no false alarm.

use std::sync::Arc;

use reins::config::Config;
use reins::model::{ArmMotion, BaseMotion, Behaviour, Event, EventKind, Point, Segment, Time, Whereabouts};
use serde_json::{Value, json};

use crate::bags::{Folder, assert_warns, options, report_of};
use crate::replay_logs::{lines, record, stream};
use crate::rig::Rig;

const DESK: &str = include_str!("../../config/worlds/desk.yaml");
const BLOCK: &str = "blocks: [{id: 1, x_m: 0.2, y_m: 0}]";
const MOVED_BLOCK: &str = "blocks: [{id: 1, x_m: 0.2, y_m: 0.07}]";

/// Records a scenario under GO, in a world of which the recording has a copy.
fn recorded(text: &str, scenario: impl FnOnce(&mut Rig)) -> Vec<Event> {
    let mut events = record(Rig::with(&[], text), |rig| {
        rig.operator.go(&rig.call(), None).unwrap();
        scenario(rig);
    });
    let EventKind::Serve { world, .. } = &mut events[0].what else { panic!() };
    *world = Some(text.to_owned());
    events
}

fn replayed(events: &[Event], world: Option<&str>) -> Value {
    let folder = Folder::new();
    let setting = world.map(|world| format!("sim.world={}", folder.file("world.yaml", world).display()));
    report_of(&options(&folder.file("audit.jsonl", lines(events)), setting.as_deref().as_slice()))
}

#[track_caller]
fn assert_same(report: &Value) {
    assert_eq!((&report["ok"], &report["warnings"]), (&json!(true), &json!([])), "{report}");
}

/// The only difference of a report, which is not one of codes.
#[track_caller]
fn only_apart(report: &Value) -> &str {
    let difference = &report["differences"][0];
    assert_eq!((&report["ok"], &report["differing"]), (&json!(false), &json!(1)), "{report}");
    assert_eq!(difference["recorded"], difference["replayed"], "{report}");
    difference["apart"][0].as_str().unwrap()
}

fn edit_whereabouts(events: &mut [Event], edit: impl Fn(&mut Option<Arc<Whereabouts>>)) {
    for event in events {
        if let EventKind::Outcome { whereabouts, .. } = &mut event.what {
            edit(whereabouts);
        }
    }
}

fn as_if_real(events: &mut [Event]) {
    let EventKind::Serve { config, world, .. } = &mut events[0].what else { panic!() };
    (config["arm"]["driver"], *world) = (json!("feetech"), None);
    config["cameras"]["table"] = json!(Config::default().cameras()["table"]);
    let camera = &mut config["cameras"]["table"];
    (camera["backend"], camera["device"], camera["camera_info"]) =
        (json!("v4l2"), json!("absent"), json!("absent.yaml"));
}

#[test]
fn a_grasp_differs_if_the_block_has_been_moved_and_not_otherwise() {
    let mut events = recorded(BLOCK, |rig| drop(rig.ok("grasp_marker", json!({"id": 1}))));
    assert_same(&replayed(&events, None));
    let report = replayed(&events, Some(MOVED_BLOCK));
    let words = only_apart(&report).strip_prefix("marker-1 was gripped ").unwrap();
    let metres: f64 = words.split(' ').next().unwrap().parse().unwrap();
    assert!((metres - 0.07).abs() < 0.01, "{words}");

    edit_whereabouts(&mut events, |whereabouts| *whereabouts = None);
    let report = replayed(&events, Some(MOVED_BLOCK));
    assert_eq!(report["ok"], true, "{report}");
    assert_warns(&report, "only codes were compared");
}

#[test]
fn looks_picks_places_routines_and_forgetting_replay_with_no_difference() {
    let mut events = recorded(DESK, |rig| {
        rig.ok("find_objects", json!({}));
        rig.ok("pick", json!({"object": "marker-1"}));
        rig.ok("move_by", json!({"up_m": 0.01}));
        rig.ok("place", json!({"on": "marker-2"}));
        rig.ok("run_routine", json!({"name": "nod"}));
        rig.operator.forget(&rig.call()).unwrap();
        rig.ok("find_objects", json!({}));
    });
    // A real server's times are never those of the replay.
    events.iter_mut().for_each(|event| event.t = Time::from(event.t.seconds() * 1.03));
    let report = replayed(&events, None);
    assert_same(&report);
    assert_eq!(report["compared"], 8);
}

#[test]
fn a_look_differs_if_an_object_has_gone_or_come() {
    let look = |rig: &mut Rig| drop(rig.ok("find_objects", json!({})));
    let gone = replayed(&recorded(BLOCK, look), Some("blocks: []"));
    assert!(only_apart(&gone).starts_with("marker-1 is missing"), "{gone}");
    let come = replayed(&recorded("blocks: []", look), Some(BLOCK));
    assert!(only_apart(&come).ends_with("is not in the recording"), "{come}");
}

#[test]
fn a_gripper_that_closes_on_nothing_differs() {
    let events = recorded(BLOCK, |rig| {
        rig.ok("open_gripper", json!({}));
        rig.ok("move_to_pose", json!({"x": 0.2, "y": 0, "z": 0.02, "speed_dps": 60}));
        rig.ok("close_gripper", json!({}));
    });
    let report = replayed(&events, Some("blocks: []"));
    assert_eq!(only_apart(&report), "the gripper holds nothing, and held something in the recording");
}

#[test]
fn a_tip_or_a_car_that_ended_elsewhere_differs() {
    let events = recorded(BLOCK, |rig| {
        rig.ok("move_to_pose", json!({"x": 0.2, "y": 0.1, "z": 0.05, "speed_dps": 60}));
        rig.run(Behaviour::DriveDistance(Segment { distance: 0.2, speed: 0.2, steering: 0.0 }));
    });
    let report = |edit: fn(&mut Whereabouts)| {
        let mut events = events.clone();
        edit_whereabouts(&mut events, |it| it.iter_mut().for_each(|it| edit(Arc::make_mut(it))));
        replayed(&events, None)
    };
    assert_same(&report(|_| {}));
    let tip = report(|it| it.arm.iter_mut().for_each(|arm| arm.tip = arm.tip.map(|tip| tip + Point::Y * 0.05)));
    assert!(only_apart(&tip).starts_with("the tip is 0.05 m from where it was recorded"), "{tip}");
    let car = report(|it| it.car.iter_mut().for_each(|car| car.to.x += 0.2));
    assert!(only_apart(&car).starts_with("the car is 0.2 m from where it was recorded"), "{car}");
}

#[test]
fn where_a_halt_or_a_stream_left_the_robot_makes_nothing_after_it_differ() {
    let mut events = recorded(DESK, |rig| {
        drop(rig.submit(ArmMotion::Joints { targets: vec![("shoulder_pan".into(), 1.6)], speed: None }));
        drop(rig.submit(Behaviour::DriveDistance(Segment { distance: 2.0, speed: 0.2, steering: 0.4 })));
        rig.pass(2500);
        rig.wait(rig.robot.halt(&rig.call())).unwrap();
        rig.pass(1000);
        for _ in 0..10 {
            stream(rig, 0.2);
            rig.pass(100);
        }
        rig.pass(2000);
        rig.run(BaseMotion::Drive { speed: 0.2, seconds: 0.5 });
        rig.ok("move_joints", json!({"wrist_flex": 20}));
        rig.ok("open_gripper", json!({}));
        rig.ok("find_objects", json!({}));
        rig.ok("go_home", json!({}));
    });
    events.iter_mut().for_each(|event| event.t = Time::from(event.t.seconds() * 0.5));
    assert_same(&replayed(&events, None));
}

#[test]
fn an_interrupted_pick_leaves_the_objects_to_chance() {
    let events = recorded(BLOCK, |rig| {
        drop(rig.submit(Behaviour::GraspMarker { id: 1 }));
        rig.pass(500);
        rig.wait(rig.robot.halt(&rig.call())).unwrap();
        rig.pass(500);
        rig.ok("find_objects", json!({}));
    });
    assert_same(&replayed(&events, None));
    let report = replayed(&events, Some(MOVED_BLOCK));
    assert_eq!(report["ok"], true, "{report}");
    assert_warns(&report, "objects were not compared after");
}

#[test]
fn a_real_arm_may_start_elsewhere_and_its_table_is_compared_only_with_a_world() {
    let mut events = recorded(MOVED_BLOCK, |rig| {
        rig.ok("open_gripper", json!({}));
        rig.ok("find_objects", json!({}));
    });
    as_if_real(&mut events);
    edit_whereabouts(&mut events, |whereabouts| {
        for arm in whereabouts.iter_mut().flat_map(|it| &mut Arc::make_mut(it).arm) {
            (arm.joints[0], arm.tip) = (1.0, Some(Point::Y * 0.2));
        }
    });
    let report = replayed(&events, None);
    assert_eq!(report["ok"], true, "{report}");
    assert_warns(&report, "a real arm was recorded");
    assert_same(&replayed(&events, Some(MOVED_BLOCK)));
    assert!(only_apart(&replayed(&events, Some(BLOCK))).starts_with("marker-1 is 0.0"));
}
