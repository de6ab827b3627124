//! `follow_line`.

use glam::{DVec2, dvec2};
use reins::base::Curve;
use reins::model::Pose2;
use reins::sim::Mishaps;
use serde_json::{Value, json};

use super::{Dice, open_room, to_the_end};
use crate::rig::{Rig, assert_near};

const START: Pose2 = Pose2 { x: -1.0, y: 0.0, yaw: 0.0 };
const SETTINGS: [&str; 3] = ["arm.driver=none", "cameras.head.width=128", "cameras.head.height=96"];

/// Points 2 cm apart, from under the car's rear axle. Each piece is its length and its curvature.
fn course(pieces: &[(f64, f64)]) -> Vec<DVec2> {
    let steps = pieces
        .iter()
        .flat_map(|&(length, curvature)| vec![Curve { distance: 0.02, curvature }; (length / 0.02) as usize]);
    let poses = steps.scan(START, |pose, curve| Some(std::mem::replace(pose, curve.end(*pose))));
    poses.map(Pose2::position).collect()
}

fn car_on(seed: u64, points: &[DVec2], width: f64, more: Value) -> Rig {
    let mut world = open_room(seed, 2.0, START);
    world["lines"] = json!([{"points_m": points, "width_m": width}]);
    world.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    Rig::with(&SETTINGS, &world.to_string()).granted()
}

fn nose(car: Pose2) -> DVec2 {
    car.transform(DVec2::X * 0.15)
}

#[test]
fn the_car_follows_20_lines_with_bends_down_to_25_cm_to_their_ends() {
    for seed in 0..20 {
        let mut dice = Dice::new(seed);
        let side = if dice.0.bool() { 1.0 } else { -1.0 };
        let mut bend = |side: f64, radius: f64| (radius * dice.between(0.8, 2.4), side / radius);
        let bends = [bend(side, 0.25), bend(-side, 0.25), bend(side, 0.4)];
        let pieces =
            [(0.3, 0.0), bends[0], (dice.between(0.0, 0.3), 0.0), bends[1], bends[2], (dice.between(0.0, 0.3), 0.0)];
        let points = course(&pieces);
        let mut rig = car_on(seed, &points, dice.between(0.012, 0.03), json!({}));
        let answer = to_the_end(&mut rig, "follow_line", json!({}));
        let off_line = |at: DVec2| points.iter().map(|point| point.distance(at)).fold(f64::INFINITY, f64::min);
        let (trace, end) = (Vec::from_iter(rig.trace().iter().map(|line| nose(line.car))), points[points.len() - 1]);
        assert!(answer["ended"] == "line_end" && nose(rig.truth().car).distance(end) < 0.13, "line {seed}: {answer}");
        assert!(trace.iter().all(|&at| off_line(at) < 0.04 || at.distance(end) < 0.13), "line {seed}");
    }
}

#[test]
fn it_ends_at_the_distance_an_obstacle_a_drop_or_a_corner() {
    let straight = course(&[(1.5, 0.0)]);
    let mut rig = car_on(0, &straight, 0.02, json!({}));
    assert_eq!(to_the_end(&mut rig, "follow_line", json!({"distance_m": 0.5}))["ended"], "distance");
    assert_near(rig.truth().car.x, -0.5, 0.05);
    for kind in ["boxes", "cliffs"] {
        let mut rig = car_on(0, &straight, 0.02, json!({kind: [{"x_m": [0, 0.2], "y_m": [-0.2, 0.2]}]}));
        let answer = to_the_end(&mut rig, "follow_line", json!({}));
        assert!(answer["code"] == "obstacle" && answer["ended"] == "obstacle", "{answer}");
        assert_eq!(rig.sim.mishaps(), Mishaps::default());
    }
    let mut rig = car_on(0, &course(&[(0.4, 0.0), (0.14, 16.0), (0.5, 0.0)]), 0.02, json!({}));
    assert!(rig.refused("follow_line", json!({}), "not_found").contains("lost the line"));
}

#[test]
fn a_square_corner_is_not_the_end() {
    for (seed, side, width) in [(0, 0.5, 0.012), (1, 0.5, 0.02), (0, -0.5, 0.02), (1, -0.5, 0.03)] {
        let mut rig = car_on(seed, &[dvec2(-1.0, 0.0), dvec2(-0.5, 0.0), dvec2(-0.5, side)], width, json!({}));
        rig.refused("follow_line", json!({}), "not_found");
    }
}

#[test]
fn it_stops_before_a_box_anywhere_on_a_bend() {
    let points = course(&[(0.5, 0.0), (0.8, 4.0), (0.3, 0.0)]);
    for (seed, at) in points.iter().skip(30).step_by(6).enumerate() {
        let the_box = json!({"x_m": [at.x - 0.05, at.x + 0.05], "y_m": [at.y - 0.05, at.y + 0.05]});
        let mut rig = car_on(seed as u64, &points, 0.02, json!({"boxes": [the_box]}));
        let answer = to_the_end(&mut rig, "follow_line", json!({}));
        assert!(answer["ended"] == "obstacle" && rig.sim.mishaps() == Mishaps::default(), "{at}: {answer}");
    }
}

#[test]
fn with_no_line_under_its_nose_the_car_stays() {
    let mut rig = Rig::with(&SETTINGS, "").granted();
    assert!(rig.refused("follow_line", json!({}), "not_found").contains("No line"));
    rig.assert_nothing_moved();
    let mut rig = car_on(0, &course(&[(1.0, 0.0)]), 0.02, json!({})).restarted();
    rig.ok("follow_line", json!({"dry_run": true}));
    rig.refused("follow_line", json!({}), "no_go");
    rig.assert_nothing_moved();
}

#[test]
fn tape_is_no_obstacle_to_a_trip() {
    let mut world = open_room(0, 2.0, START);
    world["lines"] = json!([{"points_m": course(&[(0.5, 0.0), (1.0, 3.0)])}]);
    let mut rig = Rig::with(&["arm.driver=none"], &world.to_string()).granted();
    rig.ok("navigate_to", json!({"forward_m": 0.9}));
    assert_eq!(Vec::from_iter(rig.robot.navigator().obstacles().points()), []);
}
