//! What a bag holds, from its bytes to the core's checks and plan. An input's first byte says what the rest is.
#![no_main]

use std::collections::BTreeMap;
use std::fs;
use std::io::Cursor;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use reins::bag::messages::{self, AckermannDriveStamped, JointTrajectory, JointTrajectoryPoint, TwistStamped};
use reins::bag::{Bag, Message, decode, encode};
use reins::model::{self, BaseMotion, Command, EventKind, Joints, Motion, Turn, Waypoint};
use reins::observers::Folding;
use reins::store::parse_event;
use reins_fuzz::{CONFIG, Rig, seed};
use tempfile::NamedTempFile;

const TWIST: u8 = 0;
const ACKERMANN: u8 = 1;
const TRAJECTORY: u8 = 2;
const COMMAND: u8 = 3;
/// A command's `record`, which is also a line of the audit log.
const EVENT: u8 = 4;
const MCAP_FILE: u8 = 5;

thread_local!(static RIG: Rig = Rig::start());
static FILE: LazyLock<NamedTempFile> =
    LazyLock::new(|| NamedTempFile::new_in(env!("CARGO_MANIFEST_DIR").to_owned() + "/corpus").unwrap());

fn read(kind: u8, bytes: &[u8]) -> Option<()> {
    let motion: Motion = match kind {
        TWIST => {
            let twist = decode::<TwistStamped>(bytes).ok()?.twist;
            BaseMotion::Stream { speed: twist.linear.x, turn: Turn::YawRate(twist.angular.z) }.into()
        }
        ACKERMANN => {
            let drive = decode::<AckermannDriveStamped>(bytes).ok()?.drive;
            BaseMotion::Stream { speed: drive.speed.into(), turn: Turn::Steering(drive.steering_angle.into()) }.into()
        }
        TRAJECTORY => {
            let JointTrajectory { joint_names, points, .. } = decode(bytes).ok()?;
            let waypoint = |point: &JointTrajectoryPoint| {
                let seconds = f64::from(point.time_from_start.sec) + f64::from(point.time_from_start.nanosec) / 1e9;
                Waypoint::new(seconds, &point.positions, &point.velocities, &point.accelerations)
            };
            model::JointTrajectory {
                names: joint_names,
                points: points.iter().map(waypoint).collect(),
                ..Default::default()
            }
            .into()
        }
        COMMAND => return read(EVENT, decode::<messages::Command>(bytes).ok()?.record.as_bytes()),
        EVENT => {
            let (event, mut folding) = (parse_event(bytes).ok()??, Folding::default());
            folding.on_event(event.clone());
            folding.end_run();
            assert!(folding.take_ready().iter().all(|entry| !entry.to_string().is_empty()));
            let EventKind::Command { command: Command::Motion(motion), .. } = event.what else { return None };
            motion
        }
        MCAP_FILE => return read_file(bytes),
        _ => return None,
    };
    let applied = RIG.with(|rig| rig.robot.dry_run(&rig.call().dry_run(), &motion)).ok()?;
    let applied = format!("{applied:?}");
    assert!(!applied.contains("NaN") && !applied.contains("inf"), "{motion:?} was accepted as {applied}");
    Some(())
}

fn read_file(bytes: &[u8]) -> Option<()> {
    fs::write(FILE.path(), bytes).unwrap();
    let mut bag = Bag::open(FILE.path()).ok()?;
    let topics = Vec::from_iter(bag.topics().ok()?);
    bag.read(&topics, |entry| Ok(_ = read(TWIST, &entry.payload()?))).ok()
}

fn trajectory(with_rates: bool) -> JointTrajectory {
    let point = |(sec, pan)| JointTrajectoryPoint {
        positions: Joints::from_degrees(&[pan, -90.0, 80.0, 50.0, 0.0]).to_vec(),
        velocities: vec![0.0; 5 * usize::from(with_rates)],
        accelerations: vec![0.0; 5 * usize::from(with_rates)],
        time_from_start: messages::Duration { sec, nanosec: 0 },
        ..Default::default()
    };
    let (joint_names, points) = (CONFIG.arm.limits().joint_names(), [(1, 5.0), (2, 10.0), (4, 0.0)].map(point).into());
    JointTrajectory { joint_names, points, ..Default::default() }
}

fn mcap_file(options: mcap::WriteOptions, payload: &[u8]) -> Vec<u8> {
    let mut writer = options.calculate_chunk_crcs(false).create(Cursor::new(Vec::new())).unwrap();
    let schema = writer.add_schema(TwistStamped::SCHEMA.name, "ros2msg", b"").unwrap();
    let channel_id = writer.add_channel(schema, "/cmd_vel", "cdr", &BTreeMap::new()).unwrap();
    let header = mcap::records::MessageHeader { channel_id, sequence: 0, log_time: 1, publish_time: 1 };
    writer.write_to_known_channel(&header, payload).unwrap();
    writer.finish().unwrap();
    writer.into_inner().into_inner()
}

fn samples() -> Vec<Vec<u8>> {
    let (mut twist, mut ackermann) = (TwistStamped::default(), AckermannDriveStamped::default());
    (twist.twist.linear.x, twist.twist.angular.z, ackermann.drive.speed) = (0.2, 1.0, 0.2);
    let mut samples = vec![(TWIST, encode(&twist)), (ACKERMANN, encode(&ackermann))];
    samples.extend([false, true].map(|with_rates| (TRAJECTORY, encode(&trajectory(with_rates)))));
    let plain = mcap::WriteOptions::new().compression(None);
    for options in [plain.clone().use_chunks(false), plain, mcap::WriteOptions::new().compression_threads(0)] {
        samples.push((MCAP_FILE, mcap_file(options, &encode(&twist))));
    }
    for (kind, sample) in &samples {
        read(*kind, sample).expect("a sample is valid");
    }
    for recording in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings")).unwrap() {
        let mut bag = Bag::open(&recording.unwrap().path()).unwrap();
        let topics = bag.topics().unwrap().into_iter().filter(|topic| topic.kind == messages::Command::SCHEMA.name);
        let keep = |entry: reins::bag::BagMessage| {
            let payload = entry.payload()?;
            samples.extend([(EVENT, decode::<messages::Command>(&payload)?.record.into()), (COMMAND, payload)]);
            Ok(())
        };
        bag.read(&Vec::from_iter(topics), keep).unwrap();
    }
    samples.into_iter().map(|(kind, sample)| [vec![kind], sample].concat()).collect()
}

fuzz_target!(
    init: {
        // libFuzzer's hook would abort on a panic of the mcap crate, which reins catches. Any other still aborts.
        drop(std::panic::take_hook());
        seed("bag_payloads", samples());
    },
    |input: &[u8]| {
        if let [kind, bytes @ ..] = input {
            read(*kind, bytes);
        }
    }
);
