//! The rules for a trajectory that someone else planned: its joints, and its sender's tolerances.

use reins_model::{
    ArmLimits, ArmState, Code, JointTrajectory, Joints, Range, Refusal, Tolerance, Tolerances, Waypoint, rounded,
};

use super::joint_names::{check_joint_names, refuse_joints};
use super::{Arrival, JointWatch, all_pass, check_range};
use crate::arm::check_form;

const NOT_NEGATIVE: Range = Range::new(0.0, f64::INFINITY);
const NO_LIMIT: f64 = -1.0;

pub(super) fn check_trajectory(limits: &ArmLimits, trajectory: &JointTrajectory) -> Result<(), Refusal> {
    let JointTrajectory { names, points, tolerances: Tolerances { path, goal, goal_seconds } } = trajectory;
    check_joint_names(limits, names.iter())?;
    if let Some(missing) = limits.joints.iter().find(|joint| !names.contains(&joint.name)) {
        let problem = format!("The trajectory leaves out {}, and must name every joint.", missing.name);
        return refuse_joints(limits, Code::MissingParameter, &problem);
    }
    for demands in [path, goal].into_iter().filter(|demands| !demands.is_empty()) {
        check_joint_names(limits, demands.iter().map(|demand| &demand.joint))?;
    }
    let bounds = path.iter().chain(goal).flat_map(|demand| [demand.position, demand.velocity]);
    let bounds = bounds.filter(|&bound| bound != NO_LIMIT);
    let bounds = bounds.map(|bound| check_range("A tolerance", bound, NOT_NEGATIVE, "or -1 for none"));
    let goal_time = check_range("goal_time_tolerance", *goal_seconds, NOT_NEGATIVE, "seconds");
    all_pass(bounds.chain([goal_time, check_form(names, points)]))
}

/// The points of a checked trajectory, with their lists in the order of the arm's joints.
pub(super) fn in_arm_order(limits: &ArmLimits, trajectory: &JointTrajectory) -> Vec<Waypoint> {
    let places: Vec<usize> =
        limits.joints.iter().filter_map(|joint| trajectory.names.iter().position(|name| *name == joint.name)).collect();
    let sorted = |list: Joints| places.iter().filter_map(|&place| list.get(place).copied()).collect();
    let point = |point: &Waypoint| Waypoint {
        seconds: point.seconds,
        positions: sorted(point.positions),
        velocities: point.velocities.map(sorted),
        accelerations: point.accelerations.map(sorted),
    };
    trajectory.points.iter().map(point).collect()
}

/// Holds the arm's own verdict to the sender's tolerances. `overdue` counts the seconds since the last point.
pub fn within_tolerances(
    limits: &ArmLimits,
    tolerances: &Tolerances,
    verdict: Arrival,
    (wanted, state): (&Waypoint, &ArmState),
    overdue: Option<f64>,
) -> Arrival {
    let (kind, demands) = if overdue.is_some() { ("goal", &tolerances.goal) } else { ("path", &tolerances.path) };
    let Some(miss) = demands.iter().find_map(|demand| miss(limits, demand, wanted, state)) else { return verdict };
    let timeout = Some(tolerances.goal_seconds).filter(|&given| given > 0.0);
    let timeout = timeout.unwrap_or(JointWatch::SETTLING.as_secs_f64());
    match verdict {
        Arrival::Blocked(_) => verdict,
        _ if overdue.is_some_and(|overdue| overdue < timeout) => Arrival::UnderWay,
        _ => Arrival::Astray(format!(
            "At {} s into the trajectory, {miss} of its {kind} tolerance. The arm holds. Allow more, or go slower.",
            rounded(wanted.seconds, 2)
        )),
    }
}

fn miss(limits: &ArmLimits, demand: &Tolerance, wanted: &Waypoint, state: &ArmState) -> Option<String> {
    let index = limits.index_of(&demand.joint)?;
    let checks = [
        (demand.position, Some(wanted.positions), state.joints, "rad"),
        (demand.velocity, wanted.velocities, state.velocities, "rad/s"),
    ];
    checks.into_iter().find_map(|(bound, wanted, measured, unit)| {
        let error = (wanted?.get(index)? - measured.get(index)?).abs();
        let words = || format!("{} is {} {unit} off, outside the range 0 to {bound}", demand.joint, rounded(error, 6));
        (bound > 0.0 && error > bound).then(words)
    })
}
