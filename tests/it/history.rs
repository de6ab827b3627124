//! What moved the robot, and each GO and stop, outlasts any flood.

use std::path::Path;

use reins::app::{LogOptions, show_log};
use reins::model::{BaseMotion, Caller, Clock, JointTrajectory, Source, Turn, Waypoint};
use reins::observers::audit_loop;
use reins::store::BoundedLog;
use serde_json::{Value, json};

use crate::rig::Rig;

const LOG_BYTES: u64 = 128 << 10;

fn entries(log: &Path) -> Vec<Value> {
    let mut shown = Vec::new();
    show_log(&LogOptions { path: log.to_owned(), json: true, ..LogOptions::default() }, &mut shown).unwrap();
    String::from_utf8(shown).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn send(rig: &mut Rig, speed: f64) {
    let call = rig.robot.call(Caller::new(Source::RosTopic, "cmd_vel"));
    let _unheard = rig.robot.submit(call, BaseMotion::Stream { speed, turn: Turn::YawRate(0.0) }.into());
    rig.pass(20);
}

#[test]
fn no_flood_pushes_a_motion_a_go_or_a_stop_out_of_the_log() {
    let floods: [fn(&mut Rig); 7] = [
        |rig| _ = rig.tool("drive", json!({"speed": "x".repeat(5000)})),
        |rig| _ = rig.tool("get_status", json!({})),
        |rig| _ = rig.tool("stop", json!({"reason": "again"})),
        |rig| _ = rig.tool("halt", json!({})),
        |rig| send(rig, 0.2),
        |rig| send(rig, 0.0),
        |rig| {
            let points = vec![Waypoint::new(1.0, &[0.0; 5], &[], &[]); 50];
            rig.run(JointTrajectory { points, ..JointTrajectory::default() });
        },
    ];
    for (index, flood) in floods.into_iter().enumerate() {
        let (folder, mut rig) = (tempfile::tempdir().unwrap(), Rig::with(&["cameras.head.backend=none"], ""));
        let log = folder.path().join("audit.jsonl");
        let mut audit = audit_loop(&rig.robot, BoundedLog::for_audit(log.clone(), LOG_BYTES)).task;
        rig = rig.granted();
        rig.ok("move_joints", json!({"shoulder_pan": 10}));
        rig.ok("drive", json!({"speed": 30}));
        rig.ok("stop", json!({"reason": "the first"}));
        for _ in 0..1500 {
            flood(&mut rig);
            audit.step(rig.clock.now());
        }
        let entries = entries(&log);
        let oldest: Vec<_> = entries.iter().take(7).map(|entry| entry["cmd"].as_str().unwrap()).collect();
        assert_eq!(oldest, ["safety", "go", "move_joints", "drive", "safety", "stop", "folded"], "flood {index}");
        let sizes = BoundedLog::parts(&log).into_iter().map(|part| part.metadata().unwrap().len());
        assert!(sizes.sum::<u64>() <= LOG_BYTES && folder.path().read_dir().unwrap().count() == 4);
    }
}

#[test]
fn when_motions_fill_the_archive_the_oldest_make_room() {
    let (folder, mut rig) = (tempfile::tempdir().unwrap(), Rig::ready());
    let log = folder.path().join("audit.jsonl");
    let mut audit = audit_loop(&rig.robot, BoundedLog::for_audit(log.clone(), LOG_BYTES)).task;
    for turn in 0..500 {
        rig.ok("steer", json!({"angle": f64::from(turn) / 100.0}));
        rig.pass(50);
        audit.step(rig.clock.now());
    }
    let angles: Vec<_> = entries(&log).iter().filter_map(|entry| entry["requested"]["angle"].as_f64()).collect();
    assert!(angles[0] > 1.0 && angles.windows(2).all(|pair| (pair[1] - pair[0] - 0.01).abs() < 1e-9), "{angles:?}");
    assert!((LOG_BYTES / 5..=LOG_BYTES / 4).contains(&BoundedLog::parts(&log)[3].metadata().unwrap().len()));
}

#[test]
fn a_log_that_cannot_be_written_is_a_fault_until_it_can() {
    let (folder, mut rig) = (tempfile::tempdir().unwrap(), Rig::new());
    let mut audit =
        audit_loop(&rig.robot, BoundedLog::for_audit(folder.path().join("gone/audit.jsonl"), LOG_BYTES)).task;
    let mut faults = || {
        rig.ok("get_status", json!({}));
        audit.step(rig.clock.now());
        rig.ok("get_status", json!({}))["faults"].to_string()
    };
    assert!(faults().contains("the audit log cannot be written"));
    std::fs::create_dir(folder.path().join("gone")).unwrap();
    assert_eq!(faults(), "[]");
}
