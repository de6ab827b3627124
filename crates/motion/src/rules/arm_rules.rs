//! The rules for an arm's motions. Its targets are refused, never rounded: a nearby point is a different point.

use std::sync::Arc;
use std::time::Duration;

use reins_model::{ArmLimits, ArmMotion, Code, JointLimit, Joints, Point, Range, Refusal, TipPose, rounded};

use super::joint_names::check_joint_names;
use super::trajectory_rules::{check_trajectory, in_arm_order};
use super::{all_pass, check_range};
use crate::arm::{Configuration, Plan, Planner, PlanningScene};

/// A line that ends no more than this below its start is level.
const LEVEL: f64 = 0.001;

/// The checks that need to know nothing of where the arm is.
pub fn check_arm_arguments(limits: &ArmLimits, motion: &ArmMotion) -> Result<(), Refusal> {
    let check_speed = |speed: &Option<f64>| {
        speed.map_or(Ok(()), |speed| check_angle("speed", speed, limits.speed, "degrees a second"))
    };
    match motion {
        ArmMotion::Pose { target, tilt, roll, speed } => {
            let axes = ArmLimits::AXES.iter().zip(target.to_array()).zip(limits.workspace.ranges());
            let position = axes.map(|(((name, meaning), value), range)| check_range(name, value, range, meaning));
            all_pass(position.chain([
                check_angle("tilt", *tilt, ArmLimits::TILT, "degrees from straight down"),
                check_angle("roll", *roll, limits.roll(), "degrees"),
                check_speed(speed),
            ]))
        }
        ArmMotion::Joints { targets, speed } => {
            let angles = targets.iter().filter_map(|(name, angle)| {
                Some(check_angle(name, *angle, limits.joints[limits.index_of(name)?].range, "degrees"))
            });
            check_joint_names(limits, targets.iter().map(|(name, _)| name))?;
            all_pass(angles.chain([check_speed(speed)]))
        }
        ArmMotion::Open { opening } => check_range("opening", *opening, ArmLimits::OPENING, "0 is shut, 1 fully open"),
        ArmMotion::Trajectory(trajectory) => check_trajectory(limits, trajectory),
        ArmMotion::Line { speed, .. } => check_speed(speed),
        ArmMotion::Close | ArmMotion::Home | ArmMotion::Park | ArmMotion::JointStream => Ok(()),
    }
}

/// Applies the table rules, and plans a path that is checked from end to end and fits in `time`.
pub fn plan_arm(
    planner: &Planner,
    scene: &Arc<PlanningScene>,
    start: &Configuration,
    motion: &ArmMotion,
    time: Option<Duration>,
) -> Result<Plan, Refusal> {
    plan_moving_arm(planner, scene, start, None, motion, time)
}

/// Like [`plan_arm`]. `moving` is the arm's velocity, when this is to replace a running trajectory.
pub fn plan_moving_arm(
    planner: &Planner,
    scene: &Arc<PlanningScene>,
    start: &Configuration,
    moving: Option<Joints>,
    motion: &ArmMotion,
    time: Option<Duration>,
) -> Result<Plan, Refusal> {
    let limits = planner.limits();
    let plan = scene.plan_from(start, |scene| match motion {
        ArmMotion::Pose { target, tilt, roll, speed } => {
            check_low_target(limits, start, Some(*target))?;
            planner.to_pose(scene, start, *target, *tilt, *roll, speed.unwrap_or(limits.default_speed))
        }
        &ArmMotion::Line { target, tilt, roll, speed, ref touch } => {
            // A push needs a low, shut gripper, and must be able to back away afterwards.
            let descends = planner.tip(&start.joints).is_some_and(|tip| target.z < tip.z - LEVEL);
            check_low_target(limits, start, Some(target).filter(|_| touch.is_none() && descends))?;
            let scene = scene.touching(touch.as_ref().and_then(|name| scene.index_of(name)).as_slice());
            let sway = planner.tip_pose(&start.joints).map_or(0.0, |pose| pose.sway);
            planner.along_line(
                &scene,
                start,
                TipPose { at: target, tilt, sway, roll },
                speed.unwrap_or(limits.default_speed),
            )
        }
        ArmMotion::Joints { targets, speed } => {
            let target = with_others_held(limits, start, targets);
            check_low_target(limits, start, planner.tip(&target))?;
            planner.to_joints(scene, start, target, speed.unwrap_or(limits.default_speed))
        }
        ArmMotion::Open { opening } => planner.open(scene, start, *opening),
        ArmMotion::Close => planner.close(scene, start),
        ArmMotion::Home => planner.home(scene, start),
        ArmMotion::Park => planner.park(scene, start),
        ArmMotion::JointStream => Err(Refusal::new(Code::Rule, "A stream cannot be planned ahead.")),
        ArmMotion::Trajectory(trajectory) => {
            let points = in_arm_order(limits, trajectory);
            check_low_target(limits, start, points.last().and_then(|last| planner.tip(&last.positions)))?;
            let ends = [Some(&start.joints), points.last().map(|last| &last.positions)];
            let plan =
                planner.through(&scene.touching_at(ends.into_iter().flatten(), *start), start, &points, moving)?;
            Ok(plan.with_tolerances(trajectory.tolerances.clone()))
        }
    })?;
    match time.map(|time| time.as_secs_f64()) {
        Some(allowed) if plan.seconds() > allowed => {
            let [needed, allowed] = [plan.seconds(), allowed].map(|seconds| rounded(seconds, 1));
            let message = format!(
                "This move would take {needed} s, outside the range 0 to {allowed} that one call has for moving. \
                 Raise speed_dps, or go there in shorter moves."
            );
            Err(Refusal::new(Code::OutOfRange, message))
        }
        _ => Ok(plan),
    }
}

fn check_angle(name: &str, radians: f64, range: Range, meaning: &str) -> Result<(), Refusal> {
    check_range(name, radians.to_degrees(), range.to_degrees(), meaning)
}

pub fn with_others_held(limits: &ArmLimits, start: &Configuration, targets: &[(String, f64)]) -> Joints {
    let angle = |(joint, &present): (&JointLimit, &f64)| {
        targets.iter().find(|(name, _)| *name == joint.name).map_or(present, |&(_, angle)| angle)
    };
    limits.joints.iter().zip(start.joints.iter()).map(angle).collect()
}

fn check_low_target(limits: &ArmLimits, start: &Configuration, tip: Option<Point>) -> Result<(), Refusal> {
    let allowed = Range::new(limits.lowest_target(start.opening, start.holding), f64::INFINITY);
    let Some(tip) = tip.filter(|tip| !allowed.contains(tip.z)) else { return Ok(()) };
    let message = format!(
        "The tip would end at z = {}, and it may not go below z = {} while the gripper is empty and under {} percent \
         open. Call open_gripper first, or stay higher.",
        rounded(tip.z, 4),
        rounded(allowed.min, 4),
        ArmLimits::NEARLY_SHUT * 100.0,
    );
    Err(Refusal::new(Code::Rule, message))
}
