use reins_core::testing::permit;
use reins_model::{Joints, Time, Waypoint};
use reins_motion::arm::Trajectory;

use super::{at, names, small_arm};
use crate::ArmDevice;
use crate::ros::slice::Slice;
use crate::ros::{ArmGoal, Controller, GoalStatus, Gripper, JawGoal, JointFeed, RosArm, Shared};

struct Script<Goal> {
    goals: Vec<Goal>,
    status: GoalStatus,
    cancelled: bool,
}

/// What a script keeps of a goal.
trait Kept<Goal>: Send {
    fn of(goal: Goal) -> Self;
}

impl Kept<ArmGoal> for Vec<Waypoint> {
    fn of(goal: ArmGoal) -> Self {
        goal.waypoints
    }
}

impl Kept<JawGoal> for f64 {
    fn of(goal: JawGoal) -> Self {
        goal.position
    }
}

impl<Goal, Part: Kept<Goal>> Controller<Goal> for Shared<Script<Part>> {
    fn name(&self) -> &str {
        "/controller"
    }

    fn is_there(&mut self, _now: Time) -> bool {
        true
    }

    fn send(&mut self, goal: Goal) {
        self.lock().goals.push(Part::of(goal));
    }

    fn status(&mut self) -> GoalStatus {
        self.lock().status.clone()
    }

    fn cancel(&mut self) {
        let mut script = self.lock();
        script.cancelled |= script.status == GoalStatus::Running;
    }
}

fn script<Goal>() -> Shared<Script<Goal>> {
    Shared::new(Script { goals: Vec::new(), status: GoalStatus::Running, cancelled: false }.into())
}

struct Bench {
    arm: RosArm,
    feed: Shared<JointFeed>,
    paths: Shared<Script<Vec<Waypoint>>>,
    grips: Shared<Script<f64>>,
}

impl Bench {
    fn new() -> Self {
        let config = small_arm().arm;
        let feed = Shared::new(JointFeed::new("/joint_states", &config.limits()).into());
        let (paths, grips) = (script(), script());
        let gripper = Gripper::new(Box::new(grips.clone()), Shared::default(), config.limits().gripper_joint());
        let arm = RosArm::new(feed.clone(), Box::new(paths.clone()), Some(gripper), config.limits());
        Self { arm, feed, paths, grips }
    }

    fn report(&self, milliseconds: u64, a: f64) {
        self.feed.lock().on_message(at(milliseconds), 0, &names(&["a", "B_joint", "gripper"]), &[a, 0.0, 0.01]);
    }

    fn follow(&mut self, milliseconds: u64) -> Result<(), String> {
        self.arm
            .follow(permit(at(milliseconds)), &path(), milliseconds as f64 / 1000.0)
            .map_err(|error| error.to_string())
    }
}

/// Joint `a` goes twice as far as `b`, in 1.875 s.
fn path() -> Trajectory {
    let ends = [[0.0, 0.0], [90.0, 45.0]].map(|degrees| Joints::from_degrees(&degrees));
    Trajectory::between(ends[0], ends[1], 60f64.to_radians(), 240f64.to_radians())
}

#[test]
fn every_slice_lasts_half_a_second_at_most_ends_at_rest_and_stays_on_the_path() {
    let path = path();
    for from in (0..2100).map(|milliseconds| f64::from(milliseconds) / 1000.0) {
        let points = Slice::new(&path, from).waypoints();
        let (first, last) = (points[0], points[points.len() - 1]);
        assert_eq!((first.seconds, first.positions), (0.0, path.at(from)));
        assert_eq!(first.velocities, Some(path.velocity_at(from)));
        assert!(last.seconds <= 0.5 && last.velocities.unwrap().iter().all(|&velocity| velocity == 0.0));
        for pair in points.windows(2) {
            let (span, step) = (pair[1].seconds - pair[0].seconds, pair[1].positions[0] - pair[0].positions[0]);
            let [before, after] = [0, 1].map(|index| pair[index].velocities.unwrap()[0]);
            assert!(span > 0.0 && (step / span - (before + after) / 2.0).abs() < 0.01);
            assert!((0.0..60.001).contains(&(step / span).to_degrees()));
            assert!((pair[1].positions[0] - 2.0 * pair[1].positions[1]).abs() < 1e-12);
        }
    }
}

#[test]
fn slices_are_renewed_ten_times_a_second_until_one_reaches_the_end() {
    let mut bench = Bench::new();
    (0..150).for_each(|period| bench.follow(20 * period).unwrap());
    let goals = &bench.paths.lock().goals;
    assert_eq!(goals.len(), 15);
    assert_eq!(goals[14].last().unwrap().positions, path().end());
}

#[test]
fn after_a_hiccup_the_next_slice_begins_where_the_controller_is() {
    let mut bench = Bench::new();
    bench.follow(0).unwrap();
    bench.arm.follow(permit(at(190)), &path(), 0.04).unwrap();
    assert_eq!(bench.paths.lock().goals[1][0].positions, path().at(0.19));
}

#[test]
fn a_controller_that_fails_or_is_silent_gets_no_further_slice() {
    let mut bench = Bench::new();
    bench.paths.lock().status = GoalStatus::Unanswered;
    assert_eq!([bench.follow(0), bench.follow(150)], [Ok(()), Ok(())]);
    assert_eq!(bench.follow(151).unwrap_err(), "/controller does not answer");
    bench.paths.lock().status = GoalStatus::Failed("rejected the goal".to_owned());
    assert_eq!(bench.follow(160).unwrap_err(), "/controller rejected the goal");
    assert_eq!(bench.paths.lock().goals.len(), 1);
}

#[test]
fn a_hold_is_sent_once_on_the_path_and_confirmed_only_by_later_feedback_at_rest() {
    let mut bench = Bench::new();
    (0..=10).for_each(|tick| bench.follow(100 * tick).unwrap());
    bench.report(950, 0.7);
    assert!(bench.arm.hold(at(1000)).is_err());
    let confirmed = [1050, 1150, 1250].map(|time| {
        bench.report(time, 0.8);
        bench.arm.hold(at(time)).is_ok()
    });
    assert_eq!(confirmed, [false, false, true]);
    let goals = &bench.paths.lock().goals;
    assert_eq!((goals.len(), goals[11].len()), (12, 1));
    assert!(goals[11][0].positions.distance(&path().at(1.0)) < 1e-9);
}

#[test]
fn a_hold_that_is_rejected_is_confirmed_only_after_the_last_slice_has_run_out() {
    let mut bench = Bench::new();
    bench.follow(0).unwrap();
    bench.paths.lock().status = GoalStatus::Failed("rejected the goal".to_owned());
    let confirmed = [0, 200, 499, 500].map(|time| {
        bench.report(time, 0.0);
        bench.arm.hold(at(time)).is_ok()
    });
    assert_eq!(confirmed, [false, false, false, true]);
}

#[test]
fn a_hold_stops_pushing_a_blocked_joint() {
    let mut bench = Bench::new();
    for tick in 0..=5 {
        bench.report(100 * tick, 0.01);
        bench.follow(100 * tick).unwrap();
    }
    let _unconfirmed = bench.arm.hold(at(500));
    assert_eq!(*bench.paths.lock().goals.last().unwrap()[0].positions, [0.01, 0.0]);
}

#[test]
fn an_idle_arm_gets_a_hold_only_if_something_else_moves_it() {
    for (later, goals) in [(0.0, 0), (0.1, 1)] {
        let mut bench = Bench::new();
        bench.report(0, 0.0);
        bench.report(200, later);
        assert_eq!(bench.arm.hold(at(200)).is_ok(), goals == 0);
        assert_eq!(bench.paths.lock().goals.len(), goals);
    }
}

#[test]
fn a_hold_is_sent_again_each_second_to_an_arm_that_goes_on_but_not_to_one_that_trembles() {
    for (turns_back_every, goals) in [(100, 3), (2, 1)] {
        let mut bench = Bench::new();
        bench.report(0, 0.0);
        for tick in 1..=25 {
            bench.report(100 * tick, 0.02 * (tick % turns_back_every) as f64);
            assert!(bench.arm.hold(at(100 * tick)).is_err());
        }
        assert_eq!(bench.paths.lock().goals.len(), goals);
        assert!(!bench.arm.is_settling(at(2500)));
    }
}

#[test]
fn a_gripper_gets_one_goal_for_each_motion_and_a_stall_is_contact() {
    let mut bench = Bench::new();
    bench.report(0, 0.0);
    for period in 0..5 {
        assert!(!bench.arm.sense(at(20 * period)).unwrap().squeezing);
        bench.arm.grip(permit(at(20 * period)), 0.0).unwrap();
    }
    assert!(bench.arm.is_gripping(at(100)));
    assert_eq!(bench.grips.lock().goals, [0.04]);

    bench.grips.lock().status = GoalStatus::Stalled;
    let reading = bench.arm.sense(at(100)).unwrap();
    assert!(reading.squeezing && reading.opening == 0.75 && !bench.arm.is_gripping(at(100)));
    let _unconfirmed = bench.arm.hold(at(100));
    assert!(!bench.grips.lock().cancelled);

    bench.arm.grip(permit(at(120)), 0.0).unwrap();
    assert_eq!(bench.grips.lock().goals, [0.04, 0.04]);
}

#[test]
fn a_gripper_goal_that_never_ends_fails_after_eight_seconds_and_a_hold_cancels_it() {
    let mut bench = Bench::new();
    assert!(bench.arm.grip(permit(at(0)), 1.0).is_ok() && bench.arm.grip(permit(at(8000)), 1.0).is_ok());
    assert_eq!(
        bench.arm.grip(permit(at(8001)), 1.0).unwrap_err().to_string(),
        "/controller has not finished after 8 s"
    );
    let _unconfirmed = bench.arm.hold(at(8001));
    assert!(bench.grips.lock().cancelled);
}
