//! The planner and the filter, on geometry alone.

use std::f64::consts::PI;
use std::path::Path as FilePath;
use std::task::Poll;

use glam::{DVec2, dvec2, dvec3};
use reins_config::Config;
use reins_model::{BaseState, FloorRay, FloorScan, Time};

use super::*;

fn config(room: &str) -> Config {
    Config::load(FilePath::new("sim"), &[format!("room={room}").parse().unwrap()]).unwrap()
}

fn pose(x: f64, y: f64, degrees: f64) -> Pose2 {
    Pose2 { x, y, yaw: degrees.to_radians() }
}

fn apart(a: Pose2, b: Pose2) -> f64 {
    a.position().distance(b.position()) + wrapped(a.yaw - b.yaw).abs()
}

fn plan(config: &Config, start: Pose2, goal: Pose2, blind_left: f64) -> Option<Path> {
    with_context(config, blind_left, |context| {
        let mut search = Search::new(context, start, context.approach_near(goal)?.staging());
        loop {
            if let Poll::Ready(path) = search.advance() {
                return path;
            }
        }
    })
}

fn with_context<T>(config: &Config, blind_left: f64, act: impl FnOnce(PlanningContext) -> T) -> T {
    let (room, limits, obstacles) = (&Room::new(&config.room), &config.base.limits(), &Obstacles::default());
    let body = &Footprint::new(limits, None);
    act(PlanningContext {
        room,
        obstacles,
        body,
        limits,
        uncertainty: 0.0,
        blind_left,
        minds_echoes: room.has_outline(),
    })
}

#[test]
fn a_quarter_circle_to_the_left_ends_one_radius_ahead_and_aside() {
    let end = advance(Pose2::default(), 0.1 * PI / 2.0, PI / 4.0, 0.1);
    assert!(apart(end, pose(0.1, 0.1, 90.0)) < 1e-12);
}

#[test]
fn reversing_retraces_an_arc() {
    let end = advance(advance(Pose2::default(), 0.3, 0.4, 0.1), -0.3, 0.4, 0.1);
    assert!(apart(end, Pose2::default()) < 1e-12);
}

#[test]
fn reversing_flips_the_steering_for_a_yaw_rate() {
    assert_eq!(steering_for(0.1, 1.0, 0.1), PI / 4.0);
    assert_eq!(steering_for(-0.1, 1.0, 0.1), -PI / 4.0);
}

#[test]
fn three_curves_join_any_two_poses_in_either_gear() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut any = || pose(random.f64(), random.f64(), random.f64() * 360.0);
    for gear in [1.0, -1.0].repeat(200) {
        let (from, to) = (any(), any());
        let curves = Curve::joining(from, to, 0.25, gear).unwrap();
        assert!(apart(curves.iter().fold(from, |pose, curve| curve.end(pose)), to) < 1e-6);
        assert!(curves.iter().all(|curve| curve.distance * gear >= 0.0));
    }
}

#[test]
fn the_car_goes_straight_when_it_can_and_reverses_only_as_far_as_it_may() {
    let (open, start) = (config("{}"), pose(0.0, 0.0, 0.0));
    assert!((plan(&open, start, pose(2.0, 0.0, 0.0), 1.0).unwrap().length() - 2.0).abs() < 1e-6);
    assert!((plan(&open, start, pose(-0.3, 0.0, 0.0), 1.0).unwrap().length_in_reverse() - 0.3).abs() < 1e-6);
    let forward_first = plan(&open, start, pose(-0.3, 0.0, 0.0), 0.0).unwrap();
    assert_eq!(forward_first.legs[0].gear(), 1.0);
}

#[test]
fn a_corridor_too_narrow_for_a_u_turn_takes_a_three_point_turn_inside_it() {
    let corridor = config("{outline_m: [[0, 0], [2, 0], [2, 0.7], [0, 0.7]]}");
    let goal = pose(0.8, 0.35, 180.0);
    let path = plan(&corridor, pose(0.8, 0.35, 0.0), goal, 1.0).unwrap();
    assert!(path.legs.len() > 1 && apart(path.poses(0.01).last().unwrap(), goal) < 1e-6);
    for pose in path.poses(0.01) {
        for corner in [dvec2(0.15, 0.07), dvec2(0.15, -0.07), dvec2(-0.04, 0.07), dvec2(-0.04, -0.07)] {
            let y = pose.y + DVec2::from_angle(pose.yaw).rotate(corner).y;
            assert!((0.05..0.65).contains(&y), "{pose:?}");
        }
    }
    assert_eq!(plan(&corridor, pose(1.72, 0.35, 0.0), goal, 0.0), None, "it faces the wall, and may not reverse");
}

#[test]
fn a_turn_has_three_points_in_the_open_and_more_in_a_corridor() {
    let turn =
        |room, degrees: f64| with_context(&config(room), 1.0, |it| it.turn(pose(1.0, 0.3, 0.0), degrees.to_radians()));
    for degrees in [180.0, 90.0, -45.0, -180.0] {
        let path = turn("{}", degrees).unwrap();
        assert!(path.legs.len() == 3 && apart(path.poses(0.01).last().unwrap(), pose(1.0, 0.3, degrees)) < 1e-6);
    }
    let path = turn("{outline_m: [[0, 0], [2, 0], [2, 0.6], [0, 0.6]]}", 180.0).unwrap();
    assert!(path.legs.len() > 3 && wrapped(path.poses(0.01).last().unwrap().yaw - PI).abs() < 0.04);
    assert!(path.poses(0.01).all(|pose| (0.05..0.55).contains(&point(pose, 0.15).y)));
    assert_eq!(turn("{outline_m: [[0, 0.17], [2, 0.17], [2, 0.43], [0, 0.43]]}", 180.0), None);
}

/// A scan that shows an obstacle at this distance between two bearings, and else a metre of floor.
fn scan(distance: f64, degrees: std::ops::Range<i32>) -> FloorScan {
    let ray = |bearing| match degrees.contains(&bearing) {
        true => FloorRay { clear: Range::new(0.1, distance), obstacle: Some(f64::INFINITY) },
        false => FloorRay { clear: Range::new(0.1, 1.0), obstacle: None },
    };
    FloorScan { origin: DVec2::ZERO, rays: (-90..=90).map(ray).map(Some).collect() }
}

#[test]
fn an_obstacle_is_remembered_until_it_is_seen_to_be_gone_or_the_car_has_drifted() {
    let body = Footprint::new(&config("{}").base.limits(), None);
    let after = |car: Pose2, drift: f64| {
        let mut obstacles = Obstacles::default();
        obstacles.see(scan(0.5, -10..10), (Pose2::default(), 0.0), &body, |_| false);
        obstacles.see(scan(0.5, 0..0), (car, drift), &body, |_| false);
        obstacles.distance(dvec2(0.5, 0.0)) < 0.02
    };
    let (facing, away) = (pose(0.1, 0.0, 0.0), pose(0.1, 0.0, 180.0));
    assert_eq!([after(away, 0.27), after(away, 0.29), after(facing, 0.01)], [true, false, false]);
}

#[test]
fn an_echo_outlives_a_look_but_not_silence_from_the_same_direction() {
    let (body, mut obstacles, car) =
        (Footprint::new(&config("{}").base.limits(), None), Obstacles::default(), Pose2::default());
    obstacles.hear(Some(0.35), (car, 0.0), &body);
    obstacles.see(scan(0.5, 0..0), (car, 0.0), &body, |_| false);
    obstacles.hear(None, (pose(0.0, 0.0, 40.0), 0.0), &body);
    assert!(obstacles.distance(dvec2(0.5, 0.2)) < 0.02);
    obstacles.hear(None, (car, 0.0), &body);
    assert_eq!(obstacles.points().count(), 0);
}

#[test]
fn the_filter_learns_from_the_floor_and_knows_how_sure_it_is_of_the_way_since_an_anchor() {
    let mut estimate = Ekf::new(Pose2::default(), &config("{}").base);
    estimate.widen(1.0);
    estimate.set_anchor(Anchor::TripStart);
    let moved = advance(Pose2::default(), 0.3 * 0.9, -2f64.to_radians(), 0.095);
    for _ in 0..4 {
        estimate.set_anchor(Anchor::LastLook);
        (0..15).for_each(|_| estimate.travel(0.02, 0.0));
        let wedged = estimate.moved_by(Pose2::default());
        assert!(wedged.since(Anchor::LastLook).pose.x < 0.01 && (wedged.odometry_for(0.9) - 1.0).abs() < 0.11);
        let mut stopped = estimate;
        stopped.coast(0.2, 0.0);
        assert!(stopped.moved_by(pose(0.22, 0.0, 0.0)).coasting_distance(0.2) >= 0.0);
        estimate = estimate.moved_by(moved);
    }
    assert!((estimate.steering_for(0.0).to_degrees() - 2.0).abs() < 0.2, "{estimate:?}");
    assert!((estimate.odometry_for(0.9) - 1.0).abs() < 0.02, "{estimate:?}");
    assert!(estimate.since(Anchor::TripStart).uncertainty < 0.04 && estimate.uncertainty() >= 1.0);
}

#[test]
fn a_line_that_stops_has_ended_and_one_that_slips_away_sideways_is_lost() {
    for (last, ending) in [([0.0, 1.0, 0.3], LineStep::Ended), ([0.0, 0.0, 1.0], LineStep::Lost)] {
        let mut follower = LineFollower::default();
        assert!(matches!(follower.step(last, 0.01), LineStep::Steer(share) if share < 0.0));
        let steps = Vec::from_iter((0..20).map(|_| follower.step([0.0; 3], 0.01)));
        assert!(matches!(steps[6], LineStep::Steer(_)) && steps[19] == ending, "{steps:?}");
    }
}

#[test]
fn a_long_way_keeps_a_wall_square_enough_for_an_echo() {
    let mut square = config("{outline_m: [[0, 0], [3, 0], [3, 3], [0, 3]]}");
    square.base.blind_m = 0.4;
    let path = plan(&square, pose(0.4, 0.4, 45.0), pose(2.5, 2.5, 45.0), 0.4).unwrap();
    let slanted = path.poses(0.01).filter(|pose| (pose.yaw.to_degrees().rem_euclid(90.0) - 45.0).abs() < 9.0);
    assert!(slanted.count() < 60);
}

#[test]
fn a_place_against_a_wall_has_a_berth_short_of_it() {
    let square = config("{outline_m: [[0, 0], [2, 0], [2, 2], [0, 2]]}");
    let end = plan(&square, pose(0.5, 1.0, 0.0), pose(1.72, 1.0, 0.0), 1.0).unwrap().poses(1.0).last().unwrap();
    assert!((1.65..1.68).contains(&end.x) && (end.y - 1.0).abs() < 1e-6, "{end:?}");
    assert_eq!(plan(&square, pose(0.5, 1.0, 0.0), pose(2.5, 1.0, 0.0), 1.0), None);
}

#[test]
fn the_steering_brings_a_car_onto_its_leg_in_either_gear() {
    for gear in [1.0, -1.0] {
        let curves = [0.0, 4.0, -4.0].map(|curvature| Curve { distance: gear * 0.3, curvature });
        let leg = &Path::new(Pose2::default(), curves).legs[0];
        let (mut car, mut along) = (pose(0.0, 0.04, 10.0), 0.0);
        while along < 0.88 {
            car = Curve { distance: gear * 0.02, curvature: leg.curvature_for(along, car, 0.02, 0.12) }.end(car);
            along = leg.progress(along, car);
        }
        assert!(apart(car, leg.pose_at(along)) < 0.01, "{car:?}");
    }
}

/// Two markers on the wall x = 2, as a car at `car` sees them.
fn sightings(car: Pose2) -> Vec<Observation> {
    let sighted = |(id, y)| Observation {
        landmark: Landmark { id, position: dvec3(2.0, y, 0.15), facing: PI },
        lens: dvec2(0.13, 0.0),
        position: DVec2::from_angle(-car.yaw).rotate(dvec2(2.0, y) - car.position()),
        facing: PI - car.yaw,
        ambiguous: true,
        pixels: 40.0,
    };
    [(0, -0.6), (1, 0.9)].map(sighted).into()
}

#[test]
fn the_filter_learns_the_slip_and_the_steering_bias_from_markers() {
    let (mut car, base) = (Pose2::default(), config("{}").base);
    let mut estimate = Ekf::new(car, &base);
    for _ in 0..4 {
        for _ in 0..15 {
            car = advance(car, 0.02 * 0.9, -2f64.to_radians(), 0.095);
            estimate.travel(0.02, 0.0);
        }
        estimate = estimate.corrected(&sightings(car)).unwrap();
    }
    assert!((estimate.steering_for(0.0).to_degrees() - 2.0).abs() < 0.2, "{estimate:?}");
    assert!((estimate.odometry_for(0.9) - 1.0).abs() < 0.02 && apart(estimate.pose(), car) < 0.01, "{estimate:?}");
}

#[test]
fn a_car_that_is_carried_off_finds_itself_again() {
    let mut localiser = Localiser::new(&config("{markers: [{id: 0, x_m: 2, y_m: -0.6, yaw_deg: 180}]}"));
    assert_eq!(localiser.estimate(), None);
    let (here, there) = (pose(0.3, 0.2, 10.0), pose(1.0, -0.5, 40.0));
    assert_eq!(localiser.see(&sightings(here)[..1]), Fix::Refined);
    let by_one = localiser.estimate().unwrap().uncertainty();
    assert_eq!(localiser.see(&sightings(here)[1..]), Fix::Refined);
    assert!(localiser.estimate().unwrap().uncertainty() < by_one / 3.0);
    assert_eq!(localiser.see(&sightings(there)), Fix::Jumped);
    assert!(apart(localiser.estimate().unwrap().pose(), there) < 0.02);
    let mut too_far_apart = sightings(there);
    too_far_apart[1].position.y += 0.3;
    assert_eq!(localiser.see(&too_far_apart), Fix::Contradictory);
    assert!(apart(localiser.estimate().unwrap().pose(), there) < 0.02);
}

#[test]
fn a_push_that_began_and_ended_unseen_is_followed_by_its_coasting_too() {
    let mut localiser = Localiser::new(&config("{}"));
    for x in [0.0, 0.004] {
        localiser.follow(
            Time::ZERO,
            &BaseState { pose: pose(x, 0.0, 0.0), pose_estimated: true, last_speed: 0.2, ..BaseState::default() },
        );
    }
    assert!(localiser.since_last_look().deviation.x > 0.029);
}

#[test]
fn odometry_that_leaps_has_lost_its_origin_but_its_first_report_has_not() {
    let mut localiser = Localiser::new(&config("{}"));
    localiser.follow(Time::ZERO, &BaseState { pose_estimated: true, ..BaseState::default() });
    for (x, restarts) in [(7.0, 0), (7.1, 0), (0.0, 1)] {
        localiser.follow(Time::ZERO, &BaseState { pose: pose(x, 0.0, 0.0), ..BaseState::default() });
        assert_eq!(localiser.restarts, restarts);
    }
    assert!(apart(localiser.estimate().unwrap().pose(), pose(0.1, 0.0, 0.0)) < 1e-9);
}
