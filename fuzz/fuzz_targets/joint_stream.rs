//! A joint stream: whatever it asks for, the arm keeps off the table.
//!
//! Each line of an input is a message: the milliseconds since the last, and then pairs of a name and a number.
#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use reins::model::{Caller, JointTargets, Source};
use reins_fuzz::{Rig, seed};

const MAX_MESSAGES: usize = 16;
/// Each message is repeated so often, which gives the arm the time to get somewhere.
const REPEATS: usize = 12;
const SAMPLES: [&str; 3] = [
    "50 shoulder_pan 30 gripper 50\n16 shoulder_pan -60 wrist_roll 90",
    "200 shoulder_lift 40 elbow_flex 10 wrist_flex 40\n100 shoulder_pan 45\n16 shoulder_lift -90",
    "20 elbow_flex NaN\n900 elbow_flex 1e308\n20 wrist_flex -inf gripper 101\n20 elbow 1",
];

fn message(line: &str) -> Option<(Duration, JointTargets)> {
    let words = Vec::from_iter(line.split_whitespace());
    let (pause, pairs) = words.split_first()?;
    let mut targets = JointTargets { joints: Vec::new(), opening: None };
    for pair in pairs.chunks_exact(2) {
        match (pair[0], pair[1].parse::<f64>().ok()?) {
            ("gripper", percent) => targets.opening = Some(percent / 100.0),
            (name, degrees) => targets.joints.push((name.to_owned(), degrees.to_radians())),
        }
    }
    Some((Duration::from_millis(pause.parse::<u64>().ok()?.min(1000)), targets))
}

fuzz_target!(init: seed("joint_stream", SAMPLES), |input: &[u8]| {
    let (text, mut rig) = (String::from_utf8_lossy(input), Rig::start());
    for (pause, targets) in text.lines().filter_map(message).take(MAX_MESSAGES) {
        for _ in 0..REPEATS {
            rig.run_for(pause);
            let call = rig.robot.call(Caller::new(Source::Stream, "fuzz"));
            if let Err(refusal) = rig.robot.stream(call, Ok(targets.clone())) {
                assert!(!refusal.message.is_empty());
            }
        }
    }
});
