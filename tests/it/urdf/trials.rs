//! Puts public arms to Pinocchio and OptIK. The benchmark `arms` uses this too, for the times.

use std::io::Seek;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use glam::{DAffine3, DQuat};
use reins::arm::{Configuration, Planner, PlanningScene};
use reins::config::{Config, Override};
use reins::model::{ArmLimits, Convex, Form, Joints, Point};
use serde_json::{Value, json};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const POSES: usize = 1000;
/// Each arm's URDF and SRDF in `example-robot-data`.
pub const ARMS: [[&str; 2]; 3] = [
    ["panda_description/urdf/panda.urdf", "panda_description/srdf/panda.srdf"],
    ["ur_description/urdf/ur5_robot.urdf", "ur_description/srdf/ur5.srdf"],
    ["xarm_description/urdf/xarm7.urdf", "xarm_description/srdf/xarm7.srdf"],
];

pub fn judge(command: &str, task: &Value) -> Value {
    let mut input = tempfile::tempfile().unwrap();
    serde_json::to_writer(std::io::BufWriter::new(&input), task).unwrap();
    input.rewind().unwrap();
    let mut python = Command::new(format!("{ROOT}/.reins/arms/bin/python"));
    python
        .args([&format!("{ROOT}/tests/outside/arms_judge.py"), command])
        .env_remove("PYTHONPATH")
        .env_remove("LD_LIBRARY_PATH");
    let output = python.stdin(input).output().expect("the judge is not installed; .ci/run does that");
    assert!(output.status.success(), "the judge did not run: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn public(files: [&str; 2]) -> [String; 2] {
    let robots = judge("robots", &Value::Null);
    files.map(|file| format!("{}/{file}", robots.as_str().unwrap()))
}

pub fn limits_of(urdf: &str, srdf: Option<&str>) -> ArmLimits {
    let overrides = [Override::new("arm.urdf", urdf), Override::new("arm.srdf", srdf)];
    Config::load(Path::new("sim"), &overrides).unwrap().arm.limits()
}

pub fn any_joints(limits: &ArmLimits, random: &mut Rng) -> Joints {
    limits.joints.iter().map(|joint| joint.range.min + random.f64() * joint.range.span()).collect()
}

#[derive(Debug, Default)]
pub struct Agreement {
    pub worst_tip_m: f64,
    pub colliding: u32,
    pub colliding_accepted: u32,
    pub clear: u32,
    pub clear_accepted: u32,
}

/// With the SRDF, and without. Then the links that it lists must not collide either, though they may come near.
pub fn compare_poses([urdf, srdf]: &[String; 2]) -> [Agreement; 2] {
    let (limits, mut random) = (limits_of(urdf, Some(srdf)), Rng::with_seed(1));
    let poses = Vec::from_iter((0..POSES).map(|_| (any_joints(&limits, &mut random), random.f64())));
    let whole = poses
        .iter()
        .map(|(joints, opening)| Vec::from_iter(joints.iter().copied().chain(limits.model.finger_positions(*opening))));
    let tip = &limits.model.chain.tree[limits.model.chain.tip_link].name;
    let verdicts = judge("poses", &json!({"urdf": urdf, "srdf": srdf, "tip": tip, "poses": Vec::from_iter(whole)}));
    [(limits, "collides"), (limits_of(urdf, None), "collides_without_srdf")].map(|(limits, also)| {
        let (scene, planner) = (PlanningScene::new(&limits), Planner::new(limits.clone()));
        let mut tally = Agreement::default();
        for (index, (joints, opening)) in poses.iter().enumerate() {
            let accepted = planner.check_pose(&scene, joints, *opening).is_ok();
            let says = |key: &str| verdicts[key][index] == true;
            let (collides, is_near) = (says("collides") || says(also), says("is_near") || says(also));
            let tip: Point = serde_json::from_value(verdicts["tips"][index].clone()).unwrap();
            tally.worst_tip_m = tally.worst_tip_m.max(tip.distance(limits.model.tip(joints)));
            tally.colliding += u32::from(collides);
            tally.colliding_accepted += u32::from(collides && accepted);
            tally.clear += u32::from(!is_near);
            tally.clear_accepted += u32::from(!is_near && accepted);
        }
        tally
    })
}

/// Solves the tip's poses at random joints, from other random joints. Gives the judge's verdict, with reins' `mean_us`.
pub fn solve_poses([urdf, srdf]: &[String; 2]) -> Value {
    let (limits, mut random) = (limits_of(urdf, Some(srdf)), Rng::with_seed(2));
    let [goals, starts] = [(); 2].map(|()| Vec::from_iter((0..POSES).map(|_| any_joints(&limits, &mut random))));
    let (planner, chain) = (Planner::new(limits.clone()), &limits.model.chain);
    let targets = Vec::from_iter(goals.iter().map(|goal| planner.tip_pose(goal).unwrap()));
    let began = Instant::now();
    let solutions =
        Vec::from_iter(starts.iter().zip(targets).map(|(start, pose)| planner.solve(start, pose).ok().map(Vec::from)));
    let mean_us = began.elapsed().as_secs_f64() * 1e6 / POSES as f64;
    let [goals, starts] = [goals, starts].map(|all| Vec::from_iter(all.into_iter().map(Vec::from)));
    let (base, tip) = (&chain.links[0], &chain.tree[chain.tip_link].name);
    let task =
        json!({"urdf": urdf, "base": base, "tip": tip, "goals": goals, "starts": starts, "solutions": solutions});
    let mut verdict = judge("ik", &task);
    verdict["mean_us"] = mean_us.into();
    verdict
}

pub struct Planned {
    /// The time of each valid problem, shortest first.
    pub times: Vec<Duration>,
    pub unsolved: Vec<String>,
    /// Those whose path the judge does not confirm.
    pub refuted: Vec<String>,
}

fn obstacle(given: &Value) -> (String, Convex) {
    let numbers = |key: &str| serde_json::from_value::<Vec<f64>>(given[key].clone()).unwrap();
    let pose = DAffine3::from_rotation_translation(
        DQuat::from_slice(&numbers("orientation")).normalize(),
        Point::from_slice(&numbers("position")),
    );
    let shape = match numbers("dimensions")[..] {
        [height, radius] => {
            Convex { pose, half_extents: Point::new(radius, radius, height / 2.0), form: Form::Cylinder }
        }
        ref sides => Convex::cuboid(pose, Point::from_slice(sides) / 2.0),
    };
    (given["type"].as_str().unwrap().to_owned(), shape)
}

/// Plans MotionBenchMaker's problems as they are set: with no margin, and no table but their own.
pub fn plan_problems() -> Planned {
    let [urdf, srdf] =
        ["panda_spherized.urdf", "panda.srdf"].map(|file| format!("{ROOT}/../shared/data/planning/{file}"));
    let limits = ArmLimits { margin: 0.0, table_z: -10.0, ..limits_of(&urdf, Some(&srdf)) };
    let (planner, empty) = (Planner::new(limits.clone()), PlanningScene::new(&limits));
    let (mut planned, mut paths) =
        (Planned { times: Vec::new(), unsolved: Vec::new(), refuted: Vec::new() }, Vec::new());
    for mut problem in serde_json::from_value::<Vec<Value>>(judge("problems", &Value::Null)).unwrap() {
        let [start, goal] = ["start", "goal"]
            .map(|key| Joints::from(serde_json::from_value::<Vec<f64>>(problem[key].clone()).unwrap()));
        let mut scene = empty.clone();
        scene.keep_out_of(problem["obstacles"].as_array().unwrap().iter().map(obstacle));
        let (scene, began) = (Arc::new(scene), Instant::now());
        let plan = planner.to_joints(
            &scene,
            &Configuration { joints: start, opening: 0.0, holding: false },
            goal,
            limits.default_speed,
        );
        planned.times.push(began.elapsed());
        match plan {
            Err(refusal) => planned.unsolved.push(format!("{}: {refusal}", problem["name"])),
            Ok(plan) => {
                // No joint turns by more than half a degree between two poses.
                let poses = plan.trajectories().flat_map(|path| {
                    let count = (path.seconds() * limits.default_speed.to_degrees() * 2.0).ceil().max(1.0);
                    (0..=count as usize).map(move |index| Vec::from(path.at(path.seconds() * index as f64 / count)))
                });
                problem["poses"] = poses.collect();
                paths.push(problem);
            }
        }
    }
    let verdicts = judge("paths", &paths.clone().into());
    let refuted = paths.iter().enumerate().filter(|(index, _)| verdicts[index] != true);
    planned.refuted = refuted.map(|(_, path)| path["name"].to_string()).collect();
    planned.times.sort();
    planned
}
