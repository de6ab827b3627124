//! The way of the arm's tip in a plan or a refusal, and the way of a drive, for whoever draws it.

use std::f64::consts::TAU;

use crate::arm::{Configuration, Plan, Planner};
use crate::base::advance;
use crate::model::{
    ArmMotion, BaseLimits, BaseMotion, BaseState, Behaviour, CallPath, JointTrajectory, Joints, Motion, Mover, Point,
    Refusal, Segment, TipPose,
};
use crate::rules::{BaseOrder, clamp_base, with_others_held};

/// A target farther away than this many metres is a mistake that no picture explains.
const MAX_DISTANCE: f64 = 100.0;
/// About as many points of a refused trajectory are drawn.
const MAX_POINTS: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct PathPreview {
    /// At least two points in the arm's base frame. For a refused move, the direct way to its target.
    pub points: Vec<Point>,
    pub refusal: Option<Refusal>,
}

impl PathPreview {
    /// The preview, or `None` when there is nothing to draw, as for the gripper or an arm of unknown shape.
    pub fn new(
        planner: &Planner,
        start: &Configuration,
        motion: &ArmMotion,
        plan: Result<&Plan, &Refusal>,
    ) -> Option<Self> {
        let points = match plan {
            Ok(plan) => planner.tip_path(plan),
            Err(_) => refused_way(planner, start, motion)?,
        };
        (points.len() >= 2).then(|| Self { points, refusal: plan.err().cloned() })
    }
}

/// The arc of a drive, as it would be clamped. `None` for one that has to plan its way.
pub fn drive_path(limits: &BaseLimits, car: &BaseState, motion: &Motion) -> Option<CallPath> {
    const POINTS: u8 = 100;
    let leg = |&Segment { speed, steering, .. }| BaseMotion::Leg { speed, steering, seconds: 0.0 };
    let (asked, metres) = match motion {
        Motion::Base(drive) => (*drive, None),
        Motion::Behaviour(Behaviour::DriveDistance(segment)) => (leg(segment), Some(segment.distance)),
        Motion::Behaviour(Behaviour::DriveStep { segment, loops }) => {
            (leg(segment), Some(segment.distance * f64::from(*loops)))
        }
        _ => return None,
    };
    let BaseOrder::Drive { speed, steering, seconds } = clamp_base(limits, asked).ok()? else { return None };
    let steering = steering.unwrap_or(car.steering);
    let full_circle = (TAU * limits.wheelbase / steering.tan()).abs();
    let metres = metres.unwrap_or(speed.abs() * seconds).min(full_circle).min(MAX_DISTANCE).copysign(speed);
    let pose = |step| advance(car.pose, metres * f64::from(step) / f64::from(POINTS), steering, limits.wheelbase);
    CallPath::new(Mover::Car, &Vec::from_iter((0..=POINTS).map(|step| pose(step).position().extend(0.0))))
}

/// The direct way to a motion's target, which nothing has checked.
pub fn refused_way(planner: &Planner, start: &Configuration, motion: &ArmMotion) -> Option<Vec<Point>> {
    let towards = |goal: Joints| goal.iter().all(|angle| angle.abs() <= TAU).then(|| planner.direct_path(start, goal));
    match motion {
        &ArmMotion::Pose { target, tilt, roll, .. } if target.length() < MAX_DISTANCE => {
            match planner.solve(&start.joints, TipPose::new(target, tilt, roll)) {
                Ok(joints) => towards(joints),
                Err(_) => Some(vec![planner.tip(&start.joints)?, target]),
            }
        }
        ArmMotion::Line { target, .. } => Some(vec![planner.tip(&start.joints)?, *target]),
        ArmMotion::Joints { targets, .. } => towards(with_others_held(planner.limits(), start, targets)),
        ArmMotion::Trajectory(trajectory) => along(planner, trajectory),
        ArmMotion::Home => towards(planner.limits().home),
        _ => None,
    }
}

/// The tip at a trajectory's own points, unless one lacks a joint or has an angle that makes no sense.
fn along(planner: &Planner, JointTrajectory { names, points, .. }: &JointTrajectory) -> Option<Vec<Point>> {
    let places = planner.limits().joints.iter().map(|joint| names.iter().position(|name| *name == joint.name));
    let places: Vec<usize> = places.collect::<Option<_>>()?;
    let tips = points.iter().step_by(points.len() / MAX_POINTS + 1).chain(points.last()).map(|point| {
        let angles = places.iter().map(|&place| point.positions.get(place).copied().filter(|angle| angle.abs() <= TAU));
        planner.tip(&angles.collect::<Option<Joints>>()?)
    });
    tips.collect()
}
