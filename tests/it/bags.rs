//! Writes bags of every make for `reins replay` to read.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use mcap::records::MessageHeader;
use mcap::{Compression, WriteOptions};
use reins::app::{ReplayOptions, replay};
use reins::bag::messages::{Twist, Vector3};
use reins::bag::{Message, encode};
use reins::sim::Truth;
use serde_json::Value;

#[derive(Clone)]
pub struct Sent {
    pub topic: &'static str,
    pub kind: &'static str,
    pub seconds: f64,
    pub bytes: Vec<u8>,
}

impl Sent {
    fn nanoseconds(&self) -> u64 {
        1_700_000_000_000_000_000 + (self.seconds * 1e9) as u64
    }
}

pub fn sent<M: Message>(topic: &'static str, seconds: f64, message: &M) -> Sent {
    Sent { topic, kind: M::SCHEMA.name, seconds, bytes: encode(message) }
}

pub fn twist(speed: f64, yaw_rate: f64) -> Twist {
    Twist { linear: Vector3 { x: speed, y: 0.0, z: 0.0 }, angular: Vector3 { x: 0.0, y: 0.0, z: yaw_rate } }
}

/// A circle at 10 Hz, well inside the room.
pub fn circling(count: usize) -> Vec<Sent> {
    (0..count).map(|index| sent("/cmd_vel", index as f64 / 10.0, &twist(0.2, 1.0))).collect()
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn metadata(&self, files: &[&str]) -> PathBuf {
        let text = format!("rosbag2_bagfile_information:\n  version: 9\n  relative_file_paths: {files:?}\n");
        self.file("metadata.yaml", text)
    }

    pub fn mcap(&self, name: &str, messages: &[Sent]) -> PathBuf {
        self.mcap_with(name, None, messages)
    }

    pub fn mcap_with(&self, name: &str, compression: Option<Compression>, messages: &[Sent]) -> PathBuf {
        let path = self.path().join(name);
        let options = WriteOptions::new().profile("ros2").compression(compression).chunk_size(Some(1024));
        let mut writer = options.create(File::create(&path).unwrap()).unwrap();
        for message in messages {
            let schema = writer.add_schema(message.kind, "ros2msg", b"").unwrap();
            let channel_id = writer.add_channel(schema, message.topic, "cdr", &BTreeMap::new()).unwrap();
            let time = message.nanoseconds();
            let header = MessageHeader { channel_id, sequence: 0, log_time: time, publish_time: time };
            writer.write_to_known_channel(&header, &message.bytes).unwrap();
        }
        writer.finish().unwrap();
        path
    }

    pub fn sqlite(&self, name: &str, messages: &[Sent]) -> PathBuf {
        let path = self.path().join(name);
        let database = rusqlite::Connection::open(&path).unwrap();
        let tables = "BEGIN;
            CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT UNIQUE, type TEXT);
            CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
            CREATE INDEX timestamp_idx ON messages (timestamp ASC);";
        database.execute_batch(tables).unwrap();
        for each in messages {
            database.execute("INSERT OR IGNORE INTO topics VALUES (NULL, ?, ?)", (each.topic, each.kind)).unwrap();
            let insert = "INSERT INTO messages SELECT NULL, id, ?, ? FROM topics WHERE name = ?";
            database.execute(insert, (each.nanoseconds() as i64, &each.bytes, each.topic)).unwrap();
        }
        database.execute_batch("COMMIT").unwrap();
        path
    }
}

pub fn options(path: &Path, settings: &[&str]) -> ReplayOptions {
    let overrides = settings.iter().map(|setting| setting.parse().unwrap()).collect();
    ReplayOptions { path: path.to_owned(), overrides, ..ReplayOptions::default() }
}

pub fn report_of(options: &ReplayOptions) -> Value {
    replay(options).into_answer().into_json()
}

pub fn report(path: &Path) -> Value {
    report_of(&options(path, &[]))
}

/// The report, and what the simulator saw.
pub fn traced(path: &Path, settings: &[&str]) -> (Value, Vec<Truth>) {
    let folder = Folder::new();
    let trace = folder.path().join("trace.jsonl");
    let report = report_of(&options(path, &[settings, &[&format!("sim.trace={}", trace.display())]].concat()));
    let lines = fs::read_to_string(trace).unwrap_or_else(|_| panic!("no trace: {report}"));
    (report, lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// `accepted`, `clamped`, `refused` and `deadman_stops` of a report that is ok.
#[track_caller]
pub fn counts(report: &Value) -> [u64; 4] {
    assert_eq!(report["ok"], true, "{report}");
    ["accepted", "clamped", "refused", "deadman_stops"].map(|name| report[name].as_u64().unwrap())
}

#[track_caller]
pub fn assert_fails(report: &Value, cause: &str) {
    assert!(report["ok"] == false && report["error"].as_str().unwrap().contains(cause), "{report}");
}

#[track_caller]
pub fn assert_warns(report: &Value, cause: &str) {
    assert!(report["warnings"].to_string().contains(cause), "{report}");
}
