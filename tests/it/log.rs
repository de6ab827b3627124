//! `reins log` on the events of a real core.

use std::path::Path;
use std::time::{Duration, SystemTime};

use reins::app::{LogFilter, LogOptions, show_log};
use reins::model::{ArmMotion, Event, Source};
use serde_json::{Value, json};

use crate::bags::Folder;
use crate::replay_logs::{lines, record, stream};
use crate::rig::Rig;

fn session() -> Vec<Event> {
    record(Rig::new(), |rig| {
        rig.refused("drive", json!({"speed": 30}), "no_go");
        rig.operator.go(&rig.call(), Some(5.0)).unwrap();
        rig.ok("drive", json!({"speed": 100, "seconds": 0.2}));
        rig.pass(10_000);
        rig.run(ArmMotion::Open { opening: 0.123456 });
        for _ in 0..20 {
            stream(rig, 0.2);
            rig.pass(100);
        }
        rig.pass(1000);
        rig.refused("fly", json!({}), "unknown_tool");
        rig.ok("stop", json!({"reason": "the cat"}));
    })
}

fn shown(path: &Path, options: LogOptions) -> String {
    let mut out = Vec::new();
    show_log(&LogOptions { path: path.to_owned(), ..options }, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn entries(path: &Path, filter: LogFilter, last: Option<usize>) -> Vec<Value> {
    let text = shown(path, LogOptions { filter, last, json: true, ..LogOptions::default() });
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_request_is_one_line_wherever_the_log_was_rotated() {
    let (folder, events) = (Folder::new(), session());
    let beginnings = [
        "-             reins       serve: reins test started",
        "no_go         mcp         [test] drive speed=30: ",
        "-             reins       safety: GO (GO was granted)",
        "ok            ros_action  [test] go seconds=300.0: GO for 5 min",
        "ok            mcp         [test] drive speed=100 seconds=0.2: drove forward at 60 percent",
        "ok            ros_action  [test] open opening=0.1235: done",
        "ok            ros_topic   [cmd_vel] stream speed=0.2 turn={\"yaw_rate\":0.0} (last of 19): done",
        "cancelled     ros_topic   [cmd_vel] stream speed=0.2 turn={\"yaw_rate\":0.0}: The stream went silent",
        "unknown_tool  mcp         [test] fly: This robot has no tool",
        "-             reins       safety: STOPPED by mcp (the cat)",
        "ok            mcp         [test] stop reason=\"the cat\": stopped",
    ];
    for cut in 0..=events.len() {
        folder.file("audit.jsonl.1", lines(&events[..cut]));
        let text = shown(&folder.file("audit.jsonl", lines(&events[cut..])), LogOptions::default());
        assert_eq!(text.lines().count(), beginnings.len(), "{text}");
        for (line, beginning) in text.lines().zip(beginnings) {
            assert!(line["1970-01-01T00:00:00.000Z  ".len()..].starts_with(beginning), "{line}");
        }
    }
}

#[test]
fn filters_combine_and_last_counts_what_matches() {
    let folder = Folder::new();
    let path = folder.file("audit.jsonl", lines(&session()));
    let names =
        |filter, last| -> Value { entries(&path, filter, last).iter().map(|each| each["cmd"].clone()).collect() };
    let all = LogFilter::default;
    let tool = |name: &str| LogFilter { tools: vec![name.into()], ..all() };
    let at = |seconds| Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds));
    assert_eq!(names(LogFilter { refused_only: true, ..all() }, None), json!(["drive", "stream", "fly"]));
    assert_eq!(names(LogFilter { refused_only: true, ..all() }, Some(1)), json!(["fly"]));
    assert_eq!(names(tool("open_gripper"), None), json!(["open"]));
    assert_eq!(names(tool("drive"), None), json!(["drive", "drive", "stream", "stream"]));
    assert_eq!(names(LogFilter { sources: vec![Source::Mcp], ..tool("drive") }, None), json!(["drive", "drive"]));
    assert_eq!(names(LogFilter { since: at(5), ..tool("drive") }, None), json!(["stream", "stream"]));
    assert_eq!(names(LogFilter { until: at(5), ..tool("drive") }, None), json!(["drive", "drive"]));
    assert_eq!(names(all(), Some(0)), json!([]));
}

#[test]
fn the_last_entries_of_a_long_log_are_those_of_a_whole_reading_and_its_beginning_is_not_read() {
    let (folder, events) = (Folder::new(), session());
    let run = lines(&events);
    let runs = run.repeat((1 << 20) / run.len());
    folder.file("audit.jsonl.1", &runs);
    let path = folder.file("audit.jsonl", format!("{runs}{}", lines(&events[..30])));
    let refused = || LogFilter { refused_only: true, ..LogFilter::default() };
    for filter in [LogFilter::default, refused] {
        let all = entries(&path, filter(), None);
        for last in [1, 7, 40, 300] {
            assert_eq!(entries(&path, filter(), Some(last)), all[all.len().saturating_sub(last)..]);
        }
    }
    // A line of 1 GiB, which takes no room on disk, and ends any reading of it with an error.
    std::fs::File::create(path.with_extension("jsonl.2")).unwrap().set_len(1 << 30).unwrap();
    assert_eq!(entries(&path, LogFilter::default(), Some(1)).len(), 1);
    assert!(show_log(&LogOptions { path, ..LogOptions::default() }, Vec::new()).is_err());
}

#[test]
fn a_command_that_a_crash_left_open_is_shown_and_takes_no_later_ending() {
    let (folder, events) = (Folder::new(), session());
    let text = format!("{}{{\"version\":1,\"t\n{}", lines(&events[..2]), lines(&events));
    let shown = entries(&folder.file("audit.jsonl", text), LogFilter::default(), None);
    assert_eq!([&shown[1]["cmd"], &shown[1]["ok"], &shown[2]["cmd"]], [&json!("drive"), &json!(null), &json!("serve")]);
    assert_eq!(shown.len(), 13);
}

#[test]
fn an_agents_text_reaches_the_terminal_as_plain_text() {
    const TEXT: &str = "a\u{1b}[2J\u{9b}2J\r\n\u{7}\u{7f}\u{202e}\u{2028}é";
    let events = record(Rig::new(), |rig| {
        rig.tool(TEXT, json!({TEXT: TEXT}));
        rig.ok("stop", json!({"reason": TEXT}));
    });
    let folder = Folder::new();
    let path = folder.file("audit.jsonl", lines(&events));
    for json in [false, true] {
        let text = shown(&path, LogOptions { json, ..LogOptions::default() });
        assert_eq!(text.lines().count(), 4);
        assert!(text.contains('é') && text.chars().all(|letter| matches!(letter, ' '..='~' | '\n' | 'é')), "{text:?}");
    }
    assert_eq!(entries(&path, LogFilter::default(), None)[1]["requested"], json!({TEXT: TEXT}));
}
