//! `reins replay` on other people's bags, whole and broken.

use std::fs;
use std::path::{Path, PathBuf};

use mcap::Compression;
use reins::app::ReplayOptions;
use reins::bag::messages::{
    AckermannDrive, AckermannDriveStamped, Duration, Header, JointTrajectory, JointTrajectoryPoint, Text, TwistStamped,
};
use serde_json::json;

use crate::bags::*;
use crate::rig::{assert_near, wheels_turn};

const TWENTY_AND_A_DEADMAN: [u64; 4] = [20, 0, 0, 1];

fn packed(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[test]
fn a_stream_that_ends_with_no_stop_is_stopped_one_lease_later() {
    let (report, trace) = traced(&Folder::new().mcap("a.mcap", &circling(20)), &[]);
    assert_eq!(counts(&report), TWENTY_AND_A_DEADMAN);
    assert_eq!((&report["cmd"], &report["topics"]), (&json!("replay"), &json!({"/cmd_vel": 20})));
    let last_turning = trace.iter().rposition(wheels_turn).unwrap();
    assert_near(trace[last_turning + 1].t, 1.9 + 0.5, 0.001);
    assert_near(trace.last().unwrap().car.yaw, 2.4, 0.25);
}

#[test]
fn a_gap_just_over_the_lease_trips_the_deadman_and_a_zero_does_not() {
    let at = |seconds, speed| sent("/cmd_vel", seconds, &twist(speed, 0.0));
    let messages = [at(0.0, 0.2), at(0.499, 0.2), at(1.0, 2.0), at(1.1, 0.0)];
    assert_eq!(counts(&report(&Folder::new().mcap("a.mcap", &messages))), [4, 1, 0, 1]);
}

#[test]
fn turning_on_the_spot_and_nan_move_nothing() {
    let messages = [sent("/cmd_vel", 0.0, &twist(0.0, 2.0)), sent("/cmd_vel", 1.0, &twist(f64::NAN, 0.0))];
    let (report, trace) = traced(&Folder::new().mcap("a.mcap", &messages), &[]);
    assert_eq!(counts(&report), [0, 0, 2, 0]);
    assert_eq!(report["refusals"], json!({"out_of_range": 1, "unreachable": 1}));
    assert!(trace.iter().all(|line| !wheels_turn(line) && line.steer_deg == 0.0));
}

#[test]
fn a_wall_cuts_one_message_short_and_refuses_the_rest() {
    let messages: Vec<_> = (0..100).map(|index| sent("/cmd_vel", f64::from(index) / 10.0, &twist(0.25, 0.0))).collect();
    let (report, trace) = traced(&Folder::new().mcap("a.mcap", &messages), &[]);
    assert_eq!(report["refusals"]["obstacle"], report["refused"]);
    assert!(counts(&report)[2] > 30 && (1.2..1.4).contains(&trace.last().unwrap().car.x), "{report}");
}

#[test]
fn every_type_of_drive_command_steers_left_for_a_positive_turn() {
    let drive = AckermannDrive { steering_angle: 0.25, speed: 0.2, ..AckermannDrive::default() };
    let header = Header { frame_id: "odd".into(), ..Header::default() };
    let twist = twist(0.2, 0.2 * 0.25f64.tan() / 0.095);
    for message in [
        sent("/a", 0.0, &twist),
        sent("/a", 0.0, &TwistStamped { header: header.clone(), twist: twist.clone() }),
        sent("/a", 0.0, &drive),
        sent("/a", 0.0, &AckermannDriveStamped { header: header.clone(), drive: drive.clone() }),
    ] {
        let (report, trace) = traced(&Folder::new().mcap("a.mcap", &[message]), &[]);
        assert_eq!(counts(&report), [1, 0, 0, 1]);
        assert_near(trace.last().unwrap().steer_deg, -14.3, 0.6);
    }
}

#[test]
fn a_trajectory_is_matched_by_name_checked_and_replaced_by_the_next() {
    let trajectory = |seconds, first: &str, pan: f64, lift: f64| {
        let joint_names = [first, "wrist_flex", "elbow_flex", "shoulder_lift", "shoulder_pan"].map(Into::into).into();
        let positions = [0.0, 50.0, 80.0, lift, pan].map(f64::to_radians).into();
        let time_from_start = Duration { sec: 5, nanosec: 500_000_000 };
        let points = vec![JointTrajectoryPoint { positions, time_from_start, ..JointTrajectoryPoint::default() }];
        sent("/arm/joint_trajectory", seconds, &JointTrajectory { joint_names, points, ..JointTrajectory::default() })
    };
    let messages = [
        trajectory(0.0, "wrist_roll", 60.0, -90.0),
        sent("/cmd_vel", 0.5, &twist(0.2, 0.0)),
        trajectory(1.0, "wrist_roll", -20.0, -90.0),
        trajectory(10.0, "elbow", 0.0, -90.0),
        trajectory(11.0, "wrist_roll", 0.0, 80.0),
    ];
    let (report, trace) = traced(&Folder::new().mcap("a.mcap", &messages), &[]);
    assert_eq!((counts(&report), &report["warnings"]), ([3, 0, 2, 1], &json!([])));
    assert_eq!(report["refusals"], json!({"unknown_parameter": 1, "collision": 1}));
    assert_eq!(report["cut_short"], json!({"cancelled": 1}));
    assert_near(trace.last().unwrap().joints_deg["shoulder_pan"], -20.0, 0.5);
}

#[test]
fn every_way_to_store_a_bag_gives_the_same_report() {
    let (folder, plain) = (Folder::new(), circling(20));
    let each_packed: Vec<_> = plain.iter().map(|each| Sent { bytes: packed(&each.bytes), ..each.clone() }).collect();
    let mut big_endian = plain.clone();
    for message in &mut big_endian {
        message.bytes[1] = 0;
        message.bytes[4..].chunks_mut(8).for_each(<[u8]>::reverse);
    }
    let (mcap, sqlite) = (folder.mcap("a.mcap", &plain), folder.sqlite("a.db3", &plain));
    for path in [
        folder.mcap_with("zstd.mcap", Some(Compression::Zstd), &plain),
        folder.mcap_with("lz4.mcap", Some(Compression::Lz4), &plain),
        folder.file("a.mcap.zstd", packed(&fs::read(&mcap).unwrap())),
        folder.file("a.db3.zstd", packed(&fs::read(&sqlite).unwrap())),
        folder.mcap("each.mcap", &each_packed),
        folder.sqlite("each.db3", &each_packed),
        folder.mcap("big-endian.mcap", &big_endian),
        folder.sqlite("reversed.db3", &plain.iter().rev().cloned().collect::<Vec<_>>()),
        sqlite,
    ] {
        let report = report(&path);
        assert_eq!((counts(&report), &report["warnings"]), (TWENTY_AND_A_DEADMAN, &json!([])), "{path:?}");
    }
}

#[test]
fn a_split_bag_plays_in_order_with_its_metadata_or_without() {
    let (folder, messages) = (Folder::new(), circling(20));
    folder.mcap("bag_9.mcap", &messages[..10]);
    folder.mcap("bag_10.mcap", &messages[10..]);
    for broken in [None, Some("rosbag2_bagfile_information: [")] {
        broken.map(|text| folder.file("metadata.yaml", text));
        let report = report(folder.path());
        assert_eq!((counts(&report), &report["seconds"]), (TWENTY_AND_A_DEADMAN, &json!(1.9)));
        assert_warns(&report, "metadata.yaml cannot be used");
    }
    let metadata = folder.metadata(&["old-name/bag_9.mcap", "bag_10.mcap"]);
    folder.file("metadata.yaml", format!("\u{feff}{}", fs::read_to_string(&metadata).unwrap().replace('\n', "\r\n")));
    for path in [folder.path(), &metadata] {
        let report = report(path);
        assert_eq!((counts(&report), &report["warnings"]), (TWENTY_AND_A_DEADMAN, &json!([])));
    }
    assert_warns(&report(&folder.metadata(&["bag_10.mcap", "bag_9.mcap"])), "times go backward");
    assert_fails(&report(&folder.metadata(&["bag_9.mcap", "bag_11.mcap"])), "bag_11.mcap: No such file");
}

#[test]
fn a_bag_that_is_cut_off_plays_up_to_the_cut() {
    let (folder, messages) = (Folder::new(), circling(200));
    for whole in [
        folder.mcap("a.mcap", &messages),
        folder.mcap_with("b.mcap", Some(Compression::Zstd), &messages),
        folder.sqlite("c.db3", &messages),
    ] {
        let bytes = fs::read(&whole).unwrap();
        let report = report(&folder.file("cut", &bytes[..bytes.len() * 2 / 3]));
        assert!((20..200).contains(&counts(&report)[0]), "{whole:?}: {report}");
        assert_warns(&report, "is cut off");
        for length in [0, 5, 40] {
            let report = self::report(&folder.file("cut", &bytes[..length]));
            assert!(report["ok"] == false && report.to_string().contains("is cut off"), "{report}");
        }
    }
}

#[test]
fn damage_anywhere_gives_a_report() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(3));
    let messages = circling(3);
    let mut failures = 0;
    for whole in [
        folder.mcap("a.mcap", &messages),
        folder.mcap_with("b.mcap", Some(Compression::Zstd), &messages),
        folder.mcap_with("c.mcap", Some(Compression::Lz4), &messages),
        folder.sqlite("d.db3", &messages),
    ] {
        let bytes = fs::read(whole).unwrap();
        let used: Vec<usize> = (8..bytes.len()).filter(|&index| bytes[index - 8..index] != [0; 8]).collect();
        for _ in 0..100 {
            let mut bytes = bytes.clone();
            bytes[used[random.usize(..used.len())]] = random.u8(..);
            let report = report(&folder.file("damaged", bytes));
            failures += usize::from(report["error"].as_str().is_some_and(|error| error.contains("damaged")));
        }
    }
    assert!(failures > 50, "{failures}");
}

#[test]
fn a_record_that_claims_a_huge_length_is_refused() {
    let folder = Folder::new();
    let huge_record = [mcap::MAGIC, &[5], &(1u64 << 40).to_le_bytes()].concat();
    assert_fails(&report(&folder.file("a.mcap", huge_record)), "larger than the limit of 64 MiB");
    let huge_name = [mcap::MAGIC, &[3], &6u64.to_le_bytes(), &[1, 0, 255, 255, 255, 255]].concat();
    assert_fails(&report(&folder.file("b.mcap", huge_name)), "it is damaged");
}

#[test]
fn malformed_messages_are_counted_and_the_rest_play() {
    let mut messages = circling(20);
    messages[3].bytes.truncate(20);
    messages[7].bytes = b"{\"linear\": 1}".to_vec();
    messages[11].bytes = packed(&vec![0; (64 << 20) + 1]);
    let report = report(&Folder::new().mcap("a.mcap", &messages));
    assert_eq!((counts(&report), &report["unreadable"]), ([17, 0, 0, 1], &json!(3)));
    assert_warns(&report, "a geometry_msgs/msg/Twist on /cmd_vel cannot be read");
}

#[test]
fn what_is_no_bag_is_named() {
    let folder = Folder::new();
    assert_fails(&report(folder.path()), "holds no .mcap or .db3 file");
    assert_fails(&report(&folder.path().join("absent")), "No such file");
    assert_fails(&report(&folder.file("old.bag", "#ROSBAG V2.0\n....")), "ROS 1 bag");
    assert_fails(&report(&folder.file("notes.mcap", "version 1 of some text")), "neither MCAP nor sqlite3");
    let other = folder.path().join("other.db3");
    rusqlite::Connection::open(&other).unwrap().execute_batch("CREATE TABLE pets(name)").unwrap();
    assert_fails(&report(&other), "no such table: topics");
}

#[test]
fn topic_picks_among_commands_and_unknown_types_are_passed_over() {
    let folder = Folder::new();
    let strange = Sent { topic: "/odd", kind: "acme/msg/Odd", seconds: 0.0, bytes: vec![9; 5] };
    let chatter = [strange, sent("/chat", 0.0, &Text::default())];
    let silent = report(&folder.mcap("silent.mcap", &chatter));
    assert_fails(&silent, "holds no commands. Its topics: /chat (std_msgs/msg/String), /odd (acme/msg/Odd).");

    let path =
        folder.mcap("a.mcap", &[&chatter[..], &circling(20), &[sent("/joy_vel", 1.95, &twist(0.2, 0.0))]].concat());
    let picking = |topic: &str| report_of(&ReplayOptions { topics: vec![topic.into()], ..options(&path, &[]) });
    assert_eq!(report(&path)["refusals"], json!({"busy": 1}));
    assert_warns(&report(&path), "--topic picks one");
    assert_eq!(counts(&picking("cmd_vel")), TWENTY_AND_A_DEADMAN);
    assert_eq!(counts(&picking("/joy_vel")), [1, 0, 0, 1]);
    assert_fails(&picking("/odd"), "/odd is of type acme/msg/Odd");
    assert_fails(&picking("/cmd"), "no topic /cmd. Topics that replay: /cmd_vel");
}

#[test]
fn years_of_silence_take_no_time() {
    let messages = [sent("/cmd_vel", 0.0, &twist(0.2, 0.0)), sent("/cmd_vel", 1e9, &twist(0.2, 0.0))];
    assert_eq!(counts(&report(&Folder::new().mcap("a.mcap", &messages))), [2, 0, 0, 2]);
}

fn shared(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/recordings").join(name)
}

#[test]
#[ignore = "needs ../shared"]
fn real_bags_replay_and_leave_the_wheels_at_zero() {
    for (name, messages) in [("jazzy_turtlesim_mcap", 18), ("turtlebot3_walker_db3", 99)] {
        let (report, trace) = traced(&shared(name), &[]);
        let [accepted, clamped, refused, _] = counts(&report);
        assert_eq!((accepted + refused, clamped), (messages, accepted), "{report}");
        assert!(trace.iter().any(wheels_turn) && !wheels_turn(trace.last().unwrap()));
        // Both go straight or turn on the spot, so any turn of the car would be from the second.
        // The two motors are written one after the other, at the same instant.
        let mut instants = trace.chunk_by(|a, b| a.t == b.t).filter_map(<[_]>::last);
        assert!(instants.all(|line| line.car.yaw == 0.0 && line.left == line.right));
    }
    assert_eq!(report(&shared("turtlebot3_walker_db3"))["refusals"]["unreachable"], 24);
    assert_fails(&report(&shared("rosbag2_cdr_test_mcap")), "holds no commands");
}
