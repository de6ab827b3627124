use reins_model::{ArmMotion, ArmState, JointTrajectory, Joints, Tolerance, Tolerances, Waypoint};

use super::*;
use crate::arm::{Configuration, Planner};
use crate::rules::{Arrival, check_arm_arguments, plan_arm, within_tolerances};

/// Its joints are named from the wrist inward.
fn trajectory() -> JointTrajectory {
    let names = arm().joint_names().into_iter().rev().collect();
    let end = Joints::from_degrees(&[5.0, 50.0, 80.0, -90.0, -10.0]);
    JointTrajectory { names, points: vec![Waypoint::new(2.0, &end, &[0.0; 5], &[])], ..JointTrajectory::default() }
}

fn check(change: impl FnOnce(&mut JointTrajectory)) -> Result<(), Refusal> {
    let mut trajectory = trajectory();
    change(&mut trajectory);
    check_arm_arguments(&arm(), &ArmMotion::Trajectory(trajectory.into()))
}

fn elbow(position: f64, velocity: f64) -> Vec<Tolerance> {
    vec![Tolerance { joint: "elbow_flex".into(), position, velocity }]
}

/// The joints should be at 1 rad and move at 2 rad/s, and are off by so much.
fn judged(tolerances: &Tolerances, verdict: Arrival, [position, velocity]: [f64; 2], overdue: Option<f64>) -> Arrival {
    let wanted = Waypoint::new(1.25, &[1.0; 5], &[2.0; 5], &[]);
    let [joints, velocities] = [1.0 + position, 2.0 + velocity].map(|value| vec![value; 5].into());
    let state = ArmState { joints, velocities, ..ArmState::default() };
    within_tolerances(&arm(), tolerances, verdict, (&wanted, &state), overdue)
}

fn is_astray(arrival: &Arrival, words: &str) -> bool {
    matches!(arrival, Arrival::Astray(message) if message.contains(words))
}

#[test]
fn a_course_names_every_joint_and_is_well_formed() {
    assert_eq!(check(|_| {}), Ok(()));
    assert_refused(check(|it| it.names.truncate(4)), Code::MissingParameter, "leaves out shoulder_pan");
    assert_refused(check(|it| it.names.push("knee".into())), Code::UnknownParameter, "knee");
    assert_refused(check(|it| it.points.clear()), Code::OutOfRange, "0 points");
    assert_refused(check(|it| it.points[0].positions[1] = f64::NAN), Code::OutOfRange, "finite");
}

#[test]
fn a_tolerance_is_of_a_known_joint_and_not_negative_unless_it_is_minus_one() {
    for (bound, is_valid) in [(0.0, true), (-1.0, true), (-0.001, false), (-1.001, false), (f64::NAN, false)] {
        assert_eq!(check(|it| it.tolerances.path = elbow(bound, 0.0)).is_ok(), is_valid);
        assert_eq!(check(|it| it.tolerances.goal = elbow(0.0, bound)).is_ok(), is_valid);
    }
    let knee = Tolerance { joint: "knee".into(), position: 0.1, velocity: 0.1 };
    assert_refused(check(|it| it.tolerances.goal.push(knee)), Code::UnknownParameter, "knee");
    assert_refused(check(|it| it.tolerances.goal_seconds = -0.001), Code::OutOfRange, "goal_time_tolerance");
}

#[test]
fn a_plan_matches_joints_by_name_and_carries_the_tolerances() {
    let tolerances = Tolerances { goal: elbow(0.1, 0.0), ..Tolerances::default() };
    let motion = ArmMotion::Trajectory(JointTrajectory { tolerances: tolerances.clone(), ..trajectory() }.into());
    let start = Configuration { joints: arm().home, opening: 0.0, holding: false };
    let plan = plan_arm(&Planner::new(arm()), &scene(), &start, &motion, None).unwrap();
    assert_eq!(
        (plan.end().joints, plan.tolerances().clone()),
        (Joints::from_degrees(&[-10.0, -90.0, 80.0, 50.0, 5.0]), tolerances)
    );
}

#[test]
fn a_path_tolerance_is_missed_just_past_its_bound() {
    let tolerances = Tolerances { path: elbow(0.25, 0.5), goal: elbow(0.01, 0.01), goal_seconds: 0.0 };
    let off_by = |errors| judged(&tolerances, Arrival::UnderWay, errors, None);
    assert_eq!([[0.25, 0.5], [-0.25, -0.5]].map(off_by), [Arrival::UnderWay, Arrival::UnderWay]);
    let words = "At 1.25 s into the trajectory, elbow_flex is 0.251 rad off, outside the range 0 to 0.25 of its path";
    assert!(is_astray(&off_by([-0.251, 0.0]), words));
    assert!(is_astray(&off_by([0.0, 0.501]), "0.501 rad/s off"));
}

#[test]
fn zero_and_minus_one_demand_nothing() {
    let tolerances = Tolerances { path: elbow(0.0, -1.0), ..Tolerances::default() };
    assert_eq!(judged(&tolerances, Arrival::UnderWay, [9.0, 9.0], None), Arrival::UnderWay);
}

#[test]
fn a_goal_tolerance_must_be_met_in_its_time_or_else_in_one_and_a_half_seconds() {
    for (goal_seconds, timeout) in [(0.0, 1.5), (0.25, 0.25), (4.0, 4.0)] {
        let tolerances = Tolerances { goal: elbow(0.125, 0.0), goal_seconds, ..Tolerances::default() };
        let after = |seconds, error| judged(&tolerances, Arrival::Arrived, [error, 0.0], Some(seconds));
        assert_eq!([after(0.0, 0.125), after(timeout - 0.001, 0.126)], [Arrival::Arrived, Arrival::UnderWay]);
        assert!(is_astray(&after(timeout, 0.126), "of its goal tolerance"));
    }
}

#[test]
fn no_tolerance_hides_a_blocked_joint() {
    let tolerances = Tolerances { path: elbow(0.1, 0.0), goal: elbow(0.1, 0.0), goal_seconds: 60.0 };
    let blocked = Arrival::Blocked("elbow_flex is blocked".into());
    for (error, overdue) in [(0.0, None), (1.0, None), (1.0, Some(0.0))] {
        assert_eq!(judged(&tolerances, blocked.clone(), [error, 0.0], overdue), blocked);
    }
}
