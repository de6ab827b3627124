//! What earlier releases stored must open whole. A sample in `tests/stored` never changes once it is released.

use std::fs;
use std::path::{Path, PathBuf};

use glam::dvec2;
use reins::app::{LogOptions, show_log};
use reins::bag::messages::{Command, Text};
use reins::bag::{Bag, decode};
use reins::config::{Config, SwitchName, ToolName};
use reins::desk::Desks;
use reins::drivers::feetech::{Servo, calibration_file};
use reins::drivers::robot_hat::CarCalibration;
use reins::drivers::robot_hat::calibration_file::CarFile;
use reins::model::{Source, Stop};
use reins::skills::{Library, Origin};
use reins::store::{FrameId, LatchStore, Place, Places, StateFolder, Versioned, event_record, parse_event};
use reins::vision::Intrinsics;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bags::{Folder, assert_warns, counts, report, sent};

const ONLY_CODES: &str = "the recording does not say where things ended, so only codes were compared";

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/0.1").join(name)
}

fn state() -> StateFolder {
    StateFolder::locate(Some(&sample("state"))).unwrap()
}

/// Every field that was stored was read, with its value. A later release may add more.
#[track_caller]
fn assert_holds(read: &Value, stored: &Value) {
    match stored {
        Value::Object(fields) if read.is_object() => {
            for (name, value) in fields {
                assert_holds(read.get(name).unwrap_or_else(|| panic!("{name} is lost from {read}")), value);
            }
        }
        Value::Array(items) if read.as_array().is_some_and(|read| read.len() == items.len()) => {
            items.iter().enumerate().for_each(|(index, item)| assert_holds(&read[index], item));
        }
        _ => assert_eq!(read, stored),
    }
}

#[track_caller]
fn assert_opens_whole(line: &str) {
    let event = parse_event(line.as_bytes()).unwrap().unwrap();
    assert_holds(&json!(event_record(&event)), &line.parse().unwrap());
}

#[test]
fn the_latch_the_switches_the_key_and_the_picture_folder_open() {
    let stop = Stop::new(1_798_275_204_118, "a child came near", Source::Cli);
    assert_eq!(state().latch().load(), Some(stop));
    assert_eq!(state().switched_off().unwrap(), [ToolName::Park, ToolName::DriveStep].map(SwitchName::Tool).into());
    assert_eq!(state().operator_key().unwrap(), format!("{:064}", 1));
    assert_eq!(state().pictures().unwrap(), Path::new("shared/pictures"));
}

#[test]
fn the_last_servers_address_and_every_setting_open() {
    let server = state().read_last_server().unwrap().unwrap();
    assert_eq!((server.url.as_str(), server.listening), ("http://127.0.0.1:39009/mcp", "127.0.0.1:39009".parse().ok()));
    assert_eq!(server.token.unwrap(), "a-sample-token-of-no-use-anywhere");
    assert_eq!(server.config["notices"]["channel"], "telegram");
    assert_holds(&json!(Config::deserialize(&server.config).unwrap()), &server.config);
}

#[test]
fn places_of_every_frame_open() {
    let place =
        |name: &str, [x_m, y_m, yaw_deg]: [f64; 3], frame| Place { name: name.into(), x_m, y_m, yaw_deg, frame };
    let places = [
        place("dock", [0.0; 3], FrameId::Odometry { origin: "6965fd1f56d715be-0".into() }),
        place("Küche", [1.25, -0.5, 90.0], FrameId::Room),
        place("hall", [-3.0, 2.5, -45.0], FrameId::Map),
    ];
    assert_eq!(Places::File(state().places()).load().unwrap(), places);
}

#[test]
fn a_saved_skill_opens() {
    let (library, findings) = Library::open(&[], Some(state().saved_skills()));
    assert_eq!(findings, []);
    let skill = library.get("nod").unwrap();
    assert_eq!((skill.summary.as_str(), skill.body.as_str(), skill.origin), ("Nod.", "Tilt\n", Origin::Saved));
    assert_eq!(skill.cap_groups, ["base", "vision"]);
}

#[test]
fn every_kind_of_event_and_command_opens() {
    for (name, lines) in [("state/audit.jsonl", 76), ("rare-events.jsonl", 11)] {
        assert_eq!(
            fs::read_to_string(sample(name)).unwrap().lines().inspect(|line| assert_opens_whole(line)).count(),
            lines
        );
    }
}

#[test]
fn the_audit_log_is_shown_and_replays() {
    let mut shown = Vec::new();
    show_log(&LogOptions { path: state().audit_log(), json: true, ..LogOptions::default() }, &mut shown).unwrap();
    let entries: Vec<Value> = String::from_utf8(shown).unwrap().lines().map(|line| line.parse().unwrap()).collect();
    let steer = entries.iter().find(|entry| entry["cmd"] == "steer").unwrap();
    assert_holds(steer, &json!({"source": "cli", "ok": true, "requested": {"angle": 45}, "applied": {"angle": 30}}));

    let report = report(&state().audit_log());
    assert_eq!(counts(&report), [9, 2, 4, 0]);
    assert_holds(&report, &json!({"compared": 22, "unreadable": 0, "warnings": [ONLY_CODES]}));
}

#[test]
fn a_recording_opens_and_replays() {
    let mut bag = Bag::open(&sample("recording")).unwrap();
    let ours = |name: &str| name == "/commands" || name.starts_with("/reins/");
    let topics: Vec<_> = bag.topics().unwrap().into_iter().filter(|topic| ours(&topic.name)).collect();
    let mut lines = Vec::new();
    let read = bag.read(&topics, |entry| {
        let payload = entry.payload()?;
        let is_command = entry.topic.name == "/commands";
        lines.push(if is_command { decode::<Command>(&payload)?.record } else { decode::<Text>(&payload)?.data });
        Ok(())
    });
    read.unwrap();
    // 13 on /commands, the config, and 4 calls.
    assert_eq!(lines.iter().inspect(|line| assert_opens_whole(line)).count(), 18);

    let report = report(&sample("recording"));
    assert_eq!(counts(&report), [2, 1, 1, 0]);
    assert_holds(&report, &json!({"compared": 6, "unreadable": 0, "warnings": [ONLY_CODES]}));
}

#[test]
fn a_recording_in_a_later_format_is_named_as_such() {
    let later = r#"{"version":2,"ts":"","t":0,"event":"serve","release":"9","config":{},"stop":null}"#;
    let config = sent("/reins/config", 0.0, &Text { data: later.into() });
    let command = sent("/commands", 0.1, &Command { record: later.into(), ..Command::default() });
    let report = report(&Folder::new().mcap("a.mcap", &[config, command]));
    assert_holds(&report, &json!({"ok": false, "unreadable": 2}));
    assert_warns(&report, "version 2, which needs a later reins");
}

#[test]
fn an_arms_calibration_opens() {
    let calibration = calibration_file::load(&sample("calibration/arm.json")).unwrap();
    let servos = Servo::ALL.map(|servo| calibration[servo]);
    assert_eq!(servos.map(|servo| servo.homing_offset), [-1400, 1200, -900, 1500, 600, -300]);
    assert_eq!(servos.map(|servo| servo.range_min), [788, 848, 928, 868, 0, 2030]);
    assert_eq!(servos.map(|servo| servo.range_max), [3308, 3248, 3168, 3228, 4095, 3280]);
}

#[test]
fn a_cars_calibration_opens() {
    let calibration = CarCalibration {
        steering_trim: -7.6,
        pan_trim: 2.0,
        tilt_trim: -1.5,
        reversed: [false, true],
        sides_swapped: true,
        cliff_levels: Some([28.0, 33.5, 346.0]),
        line_levels: Some([370.0, 213.0, 909.0]),
    };
    let file = CarFile::load(&sample("calibration/picar-x.conf")).unwrap();
    assert_eq!(file, CarFile { calibration, speeds: Some([0.12, 0.4]) });
}

#[test]
fn a_cameras_place_and_lens_open() {
    let camera = &Config::load(&sample("calibration/camera.yaml"), &[]).unwrap().cameras["table"];
    let place = json!({"fixed_to": "arm_base", "position_m": [0.2013, -0.004, 0.45], "rpy_deg": [0.35, 88.2, -1.5]});
    assert_holds(&json!(camera), &place);
    let distortion = reins::vision::Distortion::standard(&[-0.3, 0.1, 0.002, -0.001, 0.0, 0.0, 0.0, 0.0]);
    let lens = Intrinsics::new(640, 480, dvec2(520.5, 525.0), dvec2(315.25, 244.0), distortion).unwrap();
    assert_eq!(Intrinsics::load(camera.camera_info.as_ref().unwrap()).unwrap(), lens);
}

#[test]
fn a_measured_desk_opens_and_enters_the_config() {
    let folder = sample("../0.2/state");
    let desks = Desks::load(&StateFolder::locate(Some(&folder)).unwrap()).unwrap();
    let stored: Value = fs::read_to_string(folder.join("desk.json")).unwrap().parse().unwrap();
    assert_holds(&json!(Versioned::first(&desks)), &stored);
    let mut config = Config::load(Path::new("so101"), &[]).unwrap();
    let desk = desks.of(&config.arm).next().unwrap();
    assert_eq!(desk.apply(&mut config).len(), 1);
    assert_eq!((config.arm.zero_deg, config.arm.limits().margin), (Some(desk.zero_deg), 0.003));
    assert_eq!(config.cameras["table"].device.as_deref(), Some(Path::new("/dev/video2")));
}
