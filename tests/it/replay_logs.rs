//! `reins replay` on what reins itself recorded.

use std::path::PathBuf;

use reins::app::ReplayOptions;
use reins::bag::messages::{Command, Text};
use reins::config::Config;
use reins::control::Subscription;
use reins::model::{
    ArmMotion, BaseMotion, Caller, Clock, Code, Event, EventKind, GoScope, JointTrajectory, Source, Time, Turn,
    Waypoint,
};
use reins::store::event_record;
use serde_json::{Value, json};

use crate::bags::*;
use crate::rig::{Rig, ms, wheels_turn};

const DRIVE: BaseMotion = BaseMotion::Drive { speed: 0.2, seconds: 0.5 };
const OPEN: ArmMotion = ArmMotion::Open { opening: 1.0 };

/// Runs a scenario, and gives the events that a server would have logged.
pub fn record(mut rig: Rig, scenario: impl FnOnce(&mut Rig)) -> Vec<Event> {
    let events: Subscription = rig.robot.events().subscribe(10_000, &Default::default());
    let (config, stop) = (serde_json::to_value(Config::default()).unwrap(), rig.robot.state().safety.stop);
    rig.robot.events().emit(EventKind::Serve { release: "test".into(), config, stop, world: None });
    scenario(&mut rig);
    rig.pass(3000);
    events.queue.try_iter().map(|event| Event::clone(&event)).collect()
}

fn with_go(scenario: impl FnOnce(&mut Rig)) -> Vec<Event> {
    record(Rig::new(), |rig| {
        rig.operator.go(&rig.call(), Some(5.0)).unwrap();
        scenario(rig);
    })
}

pub fn lines(events: &[Event]) -> String {
    events.iter().map(|event| serde_json::to_string(&event_record(event)).unwrap() + "\n").collect()
}

fn log(folder: &Folder, events: &[Event]) -> PathBuf {
    folder.file("audit.jsonl", lines(events))
}

fn codes(events: &[Event]) -> Vec<Option<Code>> {
    let code = |event: &Event| match event.what {
        EventKind::Outcome { code, .. } => Some(code),
        _ => None,
    };
    events.iter().filter_map(code).collect()
}

/// The recording has these refusals, in this order, and each of its outcomes comes back.
#[track_caller]
fn assert_faithful(events: &[Event], refusals: &[Code]) -> Value {
    assert_eq!(codes(events).into_iter().flatten().collect::<Vec<_>>(), refusals);
    let report = report(&log(&Folder::new(), events));
    assert_eq!((&report["ok"], &report["compared"]), (&json!(true), &json!(codes(events).len())), "{report}");
    report
}

pub fn stream(rig: &Rig, speed: f64) {
    let motion = BaseMotion::Stream { speed, turn: Turn::YawRate(0.0) };
    drop(rig.robot.submit(rig.robot.call(Caller::new(Source::RosTopic, "cmd_vel")), motion.into()));
}

fn edit_config(events: &mut [Event], edit: impl FnOnce(&mut Value)) {
    let EventKind::Serve { config, .. } = &mut events[0].what else { panic!() };
    edit(config);
}

fn retime(events: &mut [Event], change: impl Fn(f64) -> f64) {
    events.iter_mut().for_each(|event| event.t = Time::from(change(event.t.seconds())));
}

#[test]
fn the_owners_zones_the_room_and_the_cars_goals_come_back() {
    let settings =
        ["zones.mat={x: [0, 0.4], y: [-0.2, 0.2], z: [0, 0.4]}", "room.keep_out=[{x_m: [0.7, 1], y_m: [-1, 1]}]"];
    let rig = Rig::with(&settings, "");
    let config = serde_json::to_value(&rig.config).unwrap();
    let mut events = record(rig, |rig| {
        let scope = GoScope { zone: Some("mat".into()), ..GoScope::default() };
        rig.operator.go_within(&rig.call(), Some(5.0), &scope).unwrap();
        rig.run(OPEN);
        rig.operator.go(&rig.call(), Some(5.0)).unwrap();
        rig.ok("navigate_to", json!({"forward_m": 0.2}));
        rig.refused("navigate_to", json!({"marker": 3}), "not_found");
        rig.refused("follow_line", json!({}), "not_found");
        rig.refused("drive_distance", json!({"distance_m": 1}), "obstacle");
    });
    edit_config(&mut events, |recorded| *recorded = config);
    assert_faithful(&events, &[Code::NotFound, Code::NotFound, Code::Obstacle]);
}

#[test]
fn a_scope_an_approval_and_a_denial_come_back() {
    let events = record(Rig::new(), |rig| {
        let scope = GoScope { only: vec!["arm".into()], max_speed: Some(0.3), ..GoScope::default() };
        rig.operator.go_within(&rig.call(), Some(5.0), &scope).unwrap();
        rig.run(OPEN);
        for approves in [false, true] {
            let id = rig.wait(rig.submit(DRIVE)).result.unwrap_err().request_id;
            rig.pass(200);
            let answer =
                if approves { rig.operator.approve(&rig.call(), id) } else { rig.operator.deny(&rig.call(), id) };
            answer.unwrap();
        }
        assert_eq!([rig.run(DRIVE), rig.run(DRIVE)], [None, Some(Code::NoGo)]);
    });
    assert_faithful(&events, &[Code::NoGo; 3]);
}

#[test]
fn go_stop_reset_halt_cancel_and_revoke_replay_to_the_same_codes() {
    let events = record(Rig::new(), |rig| {
        rig.run(DRIVE);
        let interruptions: [fn(&Rig, &reins::model::Call); 4] = [
            |rig, _| drop(rig.robot.halt(&rig.call())),
            |rig, call| rig.robot.cancel(call),
            |rig, _| drop(rig.operator.revoke(&rig.call(), reins::safety::GoEnd::Revoked)),
            |rig, _| drop(rig.robot.stop(&rig.call(), "too close")),
        ];
        for interrupt in interruptions {
            rig.operator.go(&rig.call(), Some(5.0)).unwrap();
            let call = rig.call();
            drop(rig.robot.submit(call.clone(), DRIVE.into()));
            rig.pass(200);
            interrupt(rig, &call);
            rig.pass(200);
        }
        rig.operator.go(&rig.call(), None).unwrap_err();
        rig.operator.reset(&rig.call(), Some(u64::MAX)).unwrap_err();
        rig.operator.reset(&rig.call(), None).unwrap();
        rig.operator.go(&rig.call(), Some(1.0)).unwrap();
        rig.run(BaseMotion::Drive { speed: 5.0, seconds: 0.2 });
        rig.pass(59_500);
        rig.run(DRIVE);
    });
    use Code::*;
    let report = assert_faithful(&events, &[NoGo, Cancelled, Cancelled, NoGo, Stopped, Stopped, Stopped, NoGo]);
    assert_eq!(counts(&report), [6, 1, 1, 0]);
    assert_eq!(report["cut_short"], json!({"stopped": 1, "no_go": 2, "cancelled": 2}));
}

#[test]
fn a_call_that_was_overtaken_cancelled_or_timed_out_on_its_way_ends_so_again() {
    let events = with_go(|rig| {
        let overtaken = rig.call();
        rig.wait(rig.robot.halt(&rig.call())).unwrap();
        rig.wait(rig.robot.submit(overtaken, DRIVE.into()));
        let cancelled = rig.call();
        rig.robot.cancel(&cancelled);
        rig.wait(rig.robot.submit(cancelled, DRIVE.into()));
        let mut hurried = rig.call();
        hurried.deadline = Some(rig.clock.now() + ms(200));
        rig.wait(rig.robot.submit(hurried, DRIVE.into()));
        rig.run(DRIVE);
    });
    assert_faithful(&events, &[Code::Cancelled; 3]);
}

#[test]
fn streams_replay_with_their_deadman_their_nan_and_their_halt() {
    let events = with_go(|rig| {
        for (speed, pause) in [(0.2, 100), (0.2, 600), (0.2, 100), (f64::NAN, 100), (0.2, 100)] {
            stream(rig, speed);
            rig.pass(pause);
        }
        rig.wait(rig.robot.halt(&rig.call())).unwrap();
        stream(rig, 0.2);
    });
    let report = assert_faithful(&events, &[Code::Cancelled, Code::OutOfRange, Code::Cancelled, Code::Cancelled]);
    assert_eq!(counts(&report), [4, 0, 2, 1]);
}

#[test]
fn behaviours_replay_with_simulated_cameras_in_place_of_real_ones() {
    let mut events = with_go(|rig| {
        rig.ok("drive_distance", json!({"distance_m": 0.1}));
        rig.ok("grasp_marker", json!({"id": 1}));
    });
    edit_config(&mut events, |config| {
        config["cameras"]["table"] = json!({"backend": "v4l2", "device": "absent", "camera_info": "absent.yaml"});
    });
    let folder = Folder::new();
    let (report, trace) = traced(&log(&folder, &events), &[]);
    assert_eq!(counts(&report), [2, 0, 0, 0]);
    let end = serde_json::to_value(trace.last()).unwrap();
    assert!(end["car"]["x"].as_f64() > Some(0.08) && end["blocks"]["1"]["z"].as_f64() > Some(0.03), "{end}");

    edit_config(&mut events, |config| config["cameras"]["table"] = json!({"backend": "none"}));
    assert_eq!(self::report(&log(&folder, &events))["differences"][0]["command"], "grasp_marker");
}

#[test]
fn trajectories_replay_with_their_replacement_and_their_nan() {
    let events = with_go(|rig| {
        let names = rig.robot.limits().arm.as_ref().unwrap().joint_names();
        for pan in [30.0, -10.0, f64::NAN] {
            let points = vec![Waypoint::new(2.0, &[pan, -90.0, 80.0, 50.0, 0.0].map(f64::to_radians), &[], &[])];
            drop(rig.submit(JointTrajectory { names: names.clone(), points, ..JointTrajectory::default() }));
            rig.pass(500);
        }
    });
    assert_eq!(counts(&assert_faithful(&events, &[Code::Cancelled, Code::OutOfRange])), [2, 0, 1, 0]);
}

#[test]
fn a_robot_that_was_quicker_than_the_simulator_is_not_busy_in_replay() {
    let mut events = with_go(|rig| {
        for opening in [1.0, 0.3, 1.0] {
            rig.run(ArmMotion::Open { opening });
            rig.run(DRIVE);
        }
    });
    retime(&mut events, |seconds| seconds * 0.6);
    assert_faithful(&events, &[]);
}

#[test]
fn a_motion_that_ran_a_little_late_is_still_in_the_way_but_not_one_that_ran_very_late() {
    let events = with_go(|rig| {
        drop(rig.submit(DRIVE));
        rig.pass(495);
        rig.run(DRIVE);
    });
    let stretched = |factor: f64| {
        let mut events = events.clone();
        retime(&mut events, |seconds| seconds * factor);
        events
    };
    assert_faithful(&stretched(1.05), &[Code::Busy]);
    assert_eq!(report(&log(&Folder::new(), &stretched(1.5)))["differences"][0]["recorded"], "busy");
}

#[test]
fn each_run_of_a_log_starts_with_its_own_latch_and_no_go_and_a_cut_line_spoils_no_other() {
    let first = with_go(|rig| _ = rig.run(OPEN));
    let mut stopped = Rig::new();
    stopped.wait(stopped.robot.stop(&stopped.call(), "left so")).unwrap();
    let second = record(stopped.restarted(), |rig| assert_eq!(rig.run(OPEN), Some(Code::Stopped)));
    let third = record(Rig::new(), |rig| assert_eq!(rig.run(OPEN), Some(Code::NoGo)));
    let folder = Folder::new();
    folder.file("audit.jsonl.1", lines(&first[..3]));
    let text = format!("\u{feff}{}{{\"version\":1,\"ts\n\n{}{}", lines(&first[3..]), lines(&second), lines(&third));
    let report = report(&folder.file("audit.jsonl", text.replace('\n', "\r\n")));
    assert_eq!((counts(&report), &report["compared"], &report["unreadable"]), ([1, 0, 2, 0], &json!(4), &json!(1)));
    assert_warns(&report, "it is cut off");
}

#[test]
fn a_fault_of_the_recorded_robot_differs_once_and_what_follows_is_stopped_again() {
    let events = with_go(|rig| {
        let receiver = rig.submit(DRIVE);
        rig.pass(100);
        rig.sim.set_faults(|faults| faults.i2c_gone = true);
        assert_eq!(rig.wait(receiver).code(), Some(Code::Device));
        assert_eq!(rig.run(OPEN), Some(Code::Stopped));
    });
    let report = report(&log(&Folder::new(), &events));
    assert_eq!((&report["differing"], &report["differences"][0]["recorded"]), (&json!(1), &json!("device")));
    assert_warns(&report, "a stop that no command caused");
}

#[test]
fn another_config_shows_which_outcomes_it_would_change() {
    let (folder, events) = (Folder::new(), with_go(|rig| _ = (rig.run(DRIVE), rig.run(OPEN))));
    let path = log(&folder, &events);
    let config = Some(folder.file("strict.yaml", "tools: {disabled: [drive]}"));
    for options in [options(&path, &["tools.disabled=drive"]), ReplayOptions { config, ..options(&path, &[]) }] {
        let report = report_of(&options);
        assert_fails(&report, "1 of 3 outcomes differ");
        let difference = ["command", "recorded", "replayed"].map(|name| report["differences"][0][name].clone());
        assert_eq!(difference, ["drive", "ok", "disabled"]);
    }
}

#[test]
fn a_recorded_config_opens_no_device_and_chooses_no_file_to_write() {
    let (folder, mut events) = (Folder::new(), with_go(|rig| _ = rig.run(DRIVE)));
    let theirs = folder.path().join("theirs.jsonl");
    edit_config(&mut events, |config| {
        (config["base"]["driver"], config["sim"]["trace"]) = (json!("ros"), json!(theirs));
    });
    assert_faithful(&events, &[]);
    assert!(!theirs.exists());
    assert!(traced(&log(&folder, &events), &[]).1.iter().any(wheels_turn));

    edit_config(&mut events, |config| config["sim"]["world"] = json!(folder.path().join("gone.yaml")));
    assert_fails(&report(&log(&folder, &events)), "--set sim.world=FILE");
    assert_eq!(counts(&report_of(&options(&log(&folder, &events), &["sim.world=default"]))), [1, 0, 0, 0]);
}

#[test]
fn a_bag_of_two_robots_plays_the_one_that_is_picked_with_its_own_config() {
    let mut messages = circling(3);
    for (config, commands, disabled) in
        [("/a/reins/config", "/a/commands", None), ("/b/reins/config", "/b/commands", Some("drive"))]
    {
        let mut events = with_go(|rig| _ = rig.run(DRIVE));
        edit_config(&mut events, |config| config["tools"]["disabled"] = json!(disabled));
        messages.push(sent(config, 0.0, &Text { data: serde_json::to_string(&event_record(&events[0])).unwrap() }));
        for event in &events[1..] {
            let record = serde_json::to_string(&event_record(event)).unwrap();
            messages.push(sent(commands, event.t.seconds(), &Command { record, ..Command::default() }));
        }
    }
    let folder = Folder::new();
    let path = folder.mcap("a.mcap", &messages);
    let picking = |topic: &str| report_of(&ReplayOptions { topics: vec![topic.into()], ..options(&path, &[]) });
    assert_fails(&report(&path), "Pick one with --topic: /a/commands");
    assert_eq!(counts(&picking("/a/commands")), [1, 0, 0, 0]);
    assert_fails(&picking("/b/commands"), "1 of 2 outcomes differ");
    assert_eq!(counts(&picking("/cmd_vel")), [3, 0, 0, 1]);
}

#[test]
fn the_stored_recordings_still_end_as_they_did() {
    let stored = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings")).unwrap();
    let reports: Vec<Value> = stored.map(|bag| report(&bag.unwrap().path())).collect();
    assert!(reports.len() >= 3);
    for report in reports {
        assert!(report["ok"] == true && report["compared"].as_u64() > Some(4), "{report}");
        assert_eq!(report["warnings"], json!([]));
    }
}
