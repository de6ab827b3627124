//! Random and hostile targets: jumps, NaN, floods, silence and two senders.

use fastrand::Rng;
use reins::model::Joints;

use super::*;
use crate::rig::ms;

const BOXES: [&str; 2] = [
    "arm.keep_out=[{name: mug, x: [0.15, 0.25], y: [0.1, 0.2], z: [0, 0.12]}, {name: wire, x: [0.2, 0.202], y: [-0.2, -0.08], z: [0.2, 0.202]}]",
    "arm.fence={x: [-0.15, 0.36], y: [-0.25, 0.3], z: [0, 0.42]}",
];
const EPISODE_SECONDS: f64 = 60.0;

fn between(random: &mut Rng, least: f64, most: f64) -> f64 {
    least + random.f64() * (most - least)
}

fn any_targets(random: &mut Rng) -> JointTargets {
    let mut drawn = targets([130.0, 120.0, 120.0, 120.0, 200.0].map(|most| between(random, -most, most)));
    drawn.opening = random.bool().then(|| between(random, -0.3, 1.3));
    drawn
}

fn spoilt(random: &mut Rng, mut sound: JointTargets) -> JointTargets {
    let joint = random.usize(..5);
    match random.u8(..5) {
        0 => sound.joints[joint].1 = [f64::NAN, f64::INFINITY, f64::MAX, -1e300][random.usize(..4)],
        1 => sound.opening = Some(f64::NAN),
        2 => sound.joints[joint].0 = "knee".to_owned(),
        _ => sound.joints.truncate(joint),
    }
    sound
}

/// One stretch of one kind of sending.
fn send_stretch(rig: &mut Rig, random: &mut Rng) {
    let (kind, from, to) = (random.u8(..12), any_targets(random), any_targets(random));
    let (period, seconds) = (ms([5, 17, 17, 33, 100, 240][random.usize(..6)]), between(random, 0.2, 2.5));
    // A sender that is ignored tests little, and so does one that is still being approached slowly.
    if !rig.robot.state().moving || random.u8(..8) == 0 {
        rig.pass(270);
        let here = rig.truth().joints();
        let _refused_or_not = hold_at(rig, 0.05, std::array::from_fn(|joint| here[joint].to_degrees()));
    }
    let count = (seconds / period.as_secs_f64()).ceil();
    for frame in 0..count as u32 {
        let mut next = to.clone();
        match kind {
            0 => return rig.pass(random.u64(200..600)),
            1 => next = any_targets(random),
            2 if frame % 8 < 4 => next = from.clone(),
            3 if random.bool() => next = spoilt(random, next),
            4 => (0..20).for_each(|_| drop(send_as(rig, "leader", any_targets(random)))),
            5 => drop(send_as(rig, "other", from.clone())),
            6..9 => {
                let part = f64::from(frame) / count;
                next.joints.iter_mut().zip(&from.joints).for_each(|(at, from)| at.1 = from.1 + (at.1 - from.1) * part);
            }
            _ => {}
        }
        let _refused_or_not = send_as(rig, "leader", next);
        rig.stepper.run_for(period);
    }
}

/// Gives the poses that came within 5 mm of anything, one for each half second at most.
fn play(seed: u64) -> Vec<(Joints, f64)> {
    let (mut random, mut tight) = (Rng::with_seed(seed), Vec::new());
    let mut rig = arm(&BOXES, if seed.is_multiple_of(2) { HEAVY } else { BARE });
    let (scene, mut travel, mut last, mut noted) = (bare_scene(&rig), 0.0, rig.truth(), 0.0);
    while rig.truth().t < EPISODE_SECONDS {
        send_stretch(&mut rig, &mut random);
        for line in rig.trace() {
            let (joints, opening) = (line.joints(), line.gripper_percent / 100.0);
            assert!(line.touching.is_empty(), "seed {seed}: {line:?}");
            scene.check_clear(&joints, opening, 0.0).unwrap_or_else(|hit| panic!("seed {seed} at {} s: {hit}", line.t));
            if line.t > noted + 0.5 && !scene.is_clear(&joints, opening, 0.005) {
                noted = line.t;
                tight.push((joints, opening));
            }
            travel += joints.distance(&std::mem::replace(&mut last, line).joints()).to_degrees();
        }
    }
    assert!(rig.robot.state().safety.stop.is_none(), "seed {seed}: {:?}", rig.robot.state().safety.stop);
    assert!(travel > 15.0 * EPISODE_SECONDS, "seed {seed}: it turned only {travel:.0}°, so little was tested");
    tight
}

fn tight_poses(seeds: std::ops::Range<u64>) -> Vec<(Joints, f64)> {
    seeds.flat_map(play).collect()
}

#[test]
fn four_minutes_of_them_touch_nothing() {
    assert!(tight_poses(0..4).len() > 20, "it seldom came near anything");
}

#[test]
#[ignore = "needs ../shared"]
fn an_hour_of_them_touches_nothing_by_the_makers_meshes_too() {
    let first: u64 = std::env::var("REINS_CAMPAIGN_SEED").map_or(0, |seed| seed.parse().unwrap());
    let tight = tight_poses(first..first + 60);
    let judged = Vec::from_iter(tight.iter().copied().step_by(tight.len().div_ceil(500)));
    for (verdict, pose) in crate::arm_judge::judge(&judged).iter().zip(judged) {
        assert!(verdict.table_gap_mm > 0.0 && verdict.self_gap_mm > 0.0, "{verdict:?} {pose:?}");
    }
}
