//! The arm's geometry against the maker's meshes, and its checks against a real arm's motion.

use std::io::{Seek, Write};
use std::process::Command;
use std::sync::Arc;

use reins::arm::{Configuration, Planner, PlanningScene};
use reins::config::ArmConfig;
use reins::model::{Code, Joints, Point, Waypoint};
use serde::Deserialize;

const SHARED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");

#[derive(Debug, Deserialize)]
pub struct Verdict {
    tip_m: Point,
    pub table_gap_mm: f64,
    pub self_gap_mm: f64,
}

fn planner(table_z: f64) -> Planner {
    Planner::new(ArmConfig { table_z, ..ArmConfig::default() }.limits())
}

fn scene(table_z: f64) -> Arc<PlanningScene> {
    PlanningScene::new(planner(table_z).limits()).into()
}

pub fn judge(poses: &[(Joints, f64)]) -> Vec<Verdict> {
    let mut input = tempfile::tempfile().unwrap();
    for (joints, opening) in poses {
        let degrees: Vec<String> = joints.iter().map(|angle| angle.to_degrees().to_string()).collect();
        writeln!(input, "{} {}", degrees.join(" "), opening * 100.0).unwrap();
    }
    input.rewind().unwrap();
    let output = Command::new("python3").arg(format!("{SHARED}/tools/arm_judge.py")).stdin(input).output().unwrap();
    assert!(output.status.success(), "the judge did not run: {}", String::from_utf8_lossy(&output.stderr));
    let verdicts = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let verdicts: Vec<Verdict> = verdicts.map(Result::unwrap).collect();
    assert_eq!(verdicts.len(), poses.len());
    verdicts
}

#[test]
#[ignore = "needs ../shared"]
fn the_makers_meshes_agree_on_2000_poses() {
    let (planner, table, mut random) = (planner(0.0), scene(0.0), fastrand::Rng::with_seed(2000));
    let mut any_pose = |_| {
        let ranges = planner.limits().joints.iter().map(|joint| joint.range);
        (ranges.map(|range| range.min + random.f64() * (range.max - range.min)).collect(), random.f64())
    };
    let poses: Vec<(Joints, f64)> = (0..2000).map(&mut any_pose).collect();
    let (mut worst_tip, mut colliding, mut clear, mut clear_and_accepted) = (0f64, 0, 0, 0);
    for ((joints, opening), verdict) in poses.iter().zip(judge(&poses)) {
        let accepted = planner.check_pose(&table, joints, *opening).is_ok();
        let gap_mm = verdict.table_gap_mm.min(verdict.self_gap_mm);
        assert!(!accepted || gap_mm >= 0.0, "accepted {joints:?} at opening {opening}: {verdict:?}");
        worst_tip = worst_tip.max(planner.tip(joints).unwrap().distance(verdict.tip_m));
        colliding += u32::from(gap_mm < 0.0);
        clear += u32::from(gap_mm >= 10.0);
        clear_and_accepted += u32::from(gap_mm >= 10.0 && accepted);
    }
    println!(
        "tip within {:.3} mm; {colliding} colliding; {clear_and_accepted} of {clear} clear accepted",
        worst_tip * 1e3
    );
    assert!(worst_tip <= 0.0005 && colliding > 100);
    assert!(f64::from(clear_and_accepted) >= 0.95 * f64::from(clear));
}

/// The rows of a recording, each as the numbers that it holds.
fn recorded(file: &str) -> Vec<Vec<f64>> {
    let text = std::fs::read_to_string(format!("{SHARED}/data/recordings/so101_pick_place/{file}")).unwrap();
    let numbers = |line: &str| line.split([',', '"', '[', ']', ' ']).filter_map(|word| word.parse().ok()).collect();
    text.lines().skip(1).map(numbers).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_arms_motion_is_refused_at_table_height_and_followed_over_a_lower_table() {
    let waypoint = |seconds, angles: &[f64]| Waypoint {
        seconds,
        positions: angles[..5].iter().copied().collect(),
        velocities: None,
        accelerations: None,
    };
    let commanded =
        recorded("pick_place.txt").into_iter().zip(0..).map(|(row, tick)| waypoint(f64::from(tick) / 50.0, &row));
    let measured = recorded("state_motor.csv").into_iter().map(|row| waypoint(row[0] / 1e6, &row[1..]));
    for waypoints in [commanded.collect::<Vec<_>>(), measured.collect()] {
        assert_eq!(waypoints.len(), 4840);
        let start = Configuration { joints: planner(0.0).limits().home, opening: 0.0, holding: false };
        let plan = planner(-0.06).through(&scene(-0.06), &start, &waypoints, None).unwrap();
        assert_eq!(plan.end().joints, waypoints[4839].positions);
        let refusal = planner(0.0).through(&scene(0.0), &start, &waypoints, None).unwrap_err();
        assert_eq!(refusal.code, Code::Collision);
        let names_all =
            [" s into the trajectory", "gripper", "table"].iter().all(|word| refusal.message.contains(word));
        assert!(names_all, "{refusal}");
    }
}
