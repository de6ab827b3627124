//! Trajectories that someone else planned.

use reins_model::{Code, Refusal, Waypoint};

use super::*;

/// Home, with the pan at an angle. `rates` gives the pan's velocity, and then its acceleration.
fn pan(seconds: f64, degrees: f64, rates: &[f64]) -> Waypoint {
    let rate = |order: usize| rates.get(order).map(|&rate| Joints::from_degrees(&[rate, 0.0, 0.0, 0.0, 0.0]));
    let positions = Joints::from_degrees(&[degrees, -90.0, 80.0, 50.0, 0.0]);
    Waypoint { seconds, positions, velocities: rate(0), accelerations: rate(1) }
}

fn from_home(waypoints: &[Waypoint]) -> Result<Plan, Refusal> {
    planner().through(&configuration(HOME, 0.0), waypoints, None)
}

#[track_caller]
fn assert_refused(result: Result<Plan, Refusal>, code: Code, words: &[&str]) {
    let refusal = result.unwrap_err();
    assert!(refusal.code == code && words.iter().all(|word| refusal.message.contains(word)), "{refusal:?}");
}

#[test]
fn waypoints_are_joined_by_lines_cubics_or_quintics() {
    // t, t³ and t⁵ from 1 s to 2 s.
    let joined: [(&[f64], f64, &[f64], i32); 3] =
        [(&[], 2.0, &[], 1), (&[3.0], 8.0, &[12.0], 3), (&[5.0, 20.0], 32.0, &[80.0, 160.0], 5)];
    for (leaving, end, arriving, power) in joined {
        let trajectory = Trajectory::through([pan(1.0, 1.0, leaving), pan(2.0, end, arriving)]).unwrap();
        assert!((trajectory.at(1.3)[0].to_degrees() - 1.3f64.powi(power)).abs() < 1e-9);
        assert!((trajectory.velocity_at(1.3)[0].to_degrees() - f64::from(power) * 1.3f64.powi(power - 1)).abs() < 1e-9);
        assert_eq!(trajectory.at(0.5), pan(0.0, 1.0, &[]).positions);
        assert_eq!([0.5, 2.5].map(|seconds| trajectory.velocity_at(seconds)[0]), [0.0, 0.0]);
    }
}

#[test]
fn speed_holds_just_inside_and_just_outside() {
    assert!(from_home(&[pan(1.0, 59.9, &[])]).is_ok());
    assert_refused(from_home(&[pan(1.0, 60.1, &[])]), Code::OutOfRange, &["shoulder_pan", "60.1", "range -60 to 60"]);
    // A cubic from rest to rest peaks between its waypoints, at 1.5 times its mean speed.
    let cubic = |degrees| from_home(&[pan(0.0, 0.0, &[0.0]), pan(2.0, degrees, &[0.0])]);
    assert!(cubic(79.9).is_ok());
    assert_refused(cubic(80.1), Code::OutOfRange, &["At 1 s", "shoulder_pan"]);
}

#[test]
fn acceleration_holds_just_inside_and_just_outside() {
    let cubic = |degrees| from_home(&[pan(0.0, 0.0, &[0.0]), pan(0.5, degrees, &[0.0])]);
    assert!(cubic(9.99).is_ok());
    assert_refused(cubic(10.01), Code::OutOfRange, &["shoulder_pan would accelerate", "range -240 to 240"]);
    let there_and_back = |degrees| from_home(&[pan(1.0, degrees, &[]), pan(2.0, 0.0, &[])]);
    assert!(there_and_back(29.9).is_ok());
    assert_refused(there_and_back(30.1), Code::OutOfRange, &["At 1 s", "shoulder_pan", "too suddenly"]);
}

#[test]
fn a_sharp_turn_is_not_hidden_by_spreading_it_over_dense_points() {
    let mut angle = 0.0;
    let mut point = |tick: i32| {
        angle += f64::from(110 - tick).clamp(-10.0, 10.0) * 5.0 * 0.001;
        pan(f64::from(tick) * 0.001, angle, &[])
    };
    assert_refused(from_home(&(1..200).map(&mut point).collect::<Vec<_>>()), Code::OutOfRange, &["too suddenly"]);
}

#[test]
fn an_overshoot_between_waypoints_breaks_a_joint_limit() {
    let swing = |speed| {
        from_home(&[
            pan(0.0, 105.0, &[0.0]),
            pan(1.0, 109.0, &[speed]),
            pan(2.0, 109.0, &[-speed]),
            pan(3.0, 105.0, &[0.0]),
        ])
    };
    assert!(swing(3.9).is_ok());
    assert_refused(swing(4.1), Code::OutOfRange, &["At 1.5 s", "shoulder_pan", "range -110 to 110"]);
}

#[test]
fn a_collision_names_its_time_and_its_link() {
    let keep_out = vec![region("post", [0.15, -0.1001, 0.0], [0.2, -0.1, 0.1])];
    let plan = Planner::new(ArmLimits { keep_out, ..limits() }).through(
        &configuration(HOME, 0.0),
        &[pan(0.0, 0.0, &[]), pan(9.0, 90.0, &[])],
        None,
    );
    assert_refused(plan, Code::Collision, &["At 2.", "gripper", "\"post\""]);
}

#[test]
fn a_trajectory_that_starts_elsewhere_gets_a_lead_in() {
    for first in [0.0, 0.02] {
        let plan = from_home(&[pan(first, 40.0, &[]), pan(first + 1.0, 50.0, &[])]).unwrap();
        assert_keeps_its_promise(&planner(), &plan);
        let [lead_in, given] = plan.trajectories().collect::<Vec<_>>()[..] else { panic!("{plan:?}") };
        assert!(peaks(lead_in).0 < 30.001 && (given.seconds() - 1.0).abs() < 1e-9);
    }
    assert_eq!(from_home(&[pan(0.0, 0.1, &[]), pan(1.0, 10.0, &[])]).unwrap().steps.len(), 1);
}

#[test]
fn a_start_just_beyond_an_arm_that_is_at_or_outside_its_limit_is_followed_and_goes_no_further_out() {
    for (arm, beyond) in [(112.0, 0.002), (112.0, 0.49), (110.05, 0.002), (109.99, 0.09)] {
        let start = configuration([arm, -90.0, 80.0, 50.0, 0.0], 0.0);
        let sampled = |tick: i32| {
            let (seconds, from) = (f64::from(tick) * 0.05, arm + beyond);
            let (gone, sense) = if tick < 10 { (seconds, 1.0) } else { (1.0 - seconds, -1.0) };
            let degrees = if tick < 10 { from - 30.0 * gone * gone } else { from - 15.0 + 30.0 * gone * gone };
            pan(seconds, degrees, &[-60.0 * gone, -60.0 * sense])
        };
        let sparse = vec![pan(0.0, arm + beyond, &[0.0]), pan(1.0, arm + beyond - 15.0, &[0.0])];
        for points in [(0..=20).map(sampled).collect(), sparse] {
            let plan = planner().through(&start, &points, None).unwrap();
            let [path] = plan.trajectories().collect::<Vec<_>>()[..] else { panic!("{plan:?}") };
            assert!((0..1000).all(|ms| path.at(f64::from(ms) / 1e3)[0].to_degrees() <= arm.max(110.0) + 1e-9));
            assert_eq!(path.end(), points[points.len() - 1].positions);
        }
    }
    let far_beyond = [pan(0.0, 112.6, &[]), pan(1.0, 100.0, &[])];
    let start = configuration([112.0, -90.0, 80.0, 50.0, 0.0], 0.0);
    assert_refused(planner().through(&start, &far_beyond, None), Code::OutOfRange, &["begins", "112.6"]);
}

#[test]
fn a_moveit_plan_whose_last_gap_is_under_a_millisecond_is_followed() {
    let [half, top] = [0.600181132 / 2.0, 120.0];
    let point =
        |seconds: f64, radians: f64, speed: f64| pan(seconds, radians.to_degrees(), &[speed.to_degrees(), -top]);
    let rising = |seconds: f64| pan(seconds, top * seconds * seconds / 2.0, &[top * seconds, top]);
    let ending = [point(0.5, 0.166291883, 0.20944), point(0.6, 0.176801819, 0.0), point(2.0 * half, 0.176801853, 0.0)];
    let middle = [pan(0.3, 5.07, &[27.0, 0.0]), pan(0.4, 7.73, &[24.0, -top])];
    let points = [&[0.0, 0.1, 0.2].map(rising)[..], &middle, &ending].concat();
    assert_eq!(from_home(&points).unwrap().end.joints, ending[2].positions);
    // A short gap hides neither a leap nor a run of sharp turns.
    let leap = [pan(0.0, 0.0, &[0.0]), pan(0.1, 0.0, &[0.0]), pan(0.101, 0.1, &[0.0])];
    assert_refused(from_home(&leap), Code::OutOfRange, &["would move at"]);
    let shaking: Vec<_> =
        (0..9).map(|tick| pan(0.1 + f64::from(tick) / 1e3, f64::from(tick % 2) / 100.0, &[0.0])).collect();
    assert_refused(from_home(&shaking), Code::OutOfRange, &["would accelerate"]);
}

#[test]
fn a_replacement_takes_over_at_the_present_velocity() {
    let moving = pan(0.0, 0.0, &[50.0]).velocities;
    for waypoints in [[pan(1.0, 30.0, &[0.0])], [pan(0.0, -30.0, &[0.0])]] {
        let plan = planner().through(&configuration(HOME, 0.0), &waypoints, moving).unwrap();
        assert_keeps_its_promise(&planner(), &plan);
        assert!(plan.trajectories().next().unwrap().velocity_at(0.0).distance(&moving.unwrap()) < 1e-9);
    }
}

#[test]
fn a_trajectory_may_not_drag_a_held_object() {
    let start = pointing_down_at([0.2, 0.0, 0.02], 0.3);
    let aside = Waypoint { positions: pointing_down_at([0.2, 0.05, 0.02], 0.3).joints, ..pan(2.0, 0.0, &[]) };
    assert!(planner().through(&start, &[aside], None).is_ok());
    assert_refused(
        planner().through(&Configuration { holding: true, ..start }, &[aside], None),
        Code::Rule,
        &["dragged"],
    );
}

#[test]
fn a_malformed_trajectory_is_refused_with_its_cause() {
    let short = Waypoint { positions: Joints::from_degrees(&[0.0]), ..pan(1.0, 0.0, &[]) };
    let cases: [(&[Waypoint], &str); 8] = [
        (&[], "0 points"),
        (&[pan(1.0, 0.0, &[]), pan(1.0, 1.0, &[])], "no later"),
        (&[pan(-0.1, 0.0, &[])], "range 0 to 86400"),
        (&[pan(f64::NAN, 0.0, &[])], "range 0 to 86400"),
        (&[pan(1.0, 0.0, &[f64::INFINITY])], "velocities of point 0"),
        (&[short], "positions of point 0"),
        (&[pan(1.0, 5.0, &[5.0])], "must end at rest"),
        (&[pan(9e3, 0.0, &[1e308, -1e308]), pan(2e4, 0.0, &[0.0])], "shoulder_pan"),
    ];
    for (waypoints, cause) in cases {
        assert_refused(from_home(waypoints), Code::OutOfRange, &[cause]);
    }
}

#[test]
fn the_count_of_points_holds_just_inside_and_just_outside() {
    let points: Vec<_> = (0..=100_000).map(|tick| pan(f64::from(tick) * 0.001, f64::from(tick) * 0.001, &[])).collect();
    assert!(from_home(&points[..100_000]).is_ok());
    assert_refused(from_home(&points), Code::OutOfRange, &["100001 points"]);
}
