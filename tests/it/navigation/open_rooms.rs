//! Seeded rooms that no config describes, judged by the simulator's truth.

use glam::{DVec2, dvec2};
use reins::model::{Pose2, wrapped};
use reins::sim::Mishaps;
use serde_json::{Value, json};

use super::{Dice, open_room, to_the_end};
use crate::rig::Rig;

/// An ok from further off than this is false, in metres.
const ARRIVED: f64 = 0.15;

fn seeds(count: u64) -> std::ops::Range<u64> {
    let first = std::env::var("REINS_CAMPAIGN_SEED").map_or(0, |seed| seed.parse().unwrap());
    first..first + count
}

fn car_in(world: &Value) -> Rig {
    Rig::with(&["arm.driver=none"], &world.to_string()).granted()
}

/// Prints the median and the worst of some errors.
fn summarise(what: &str, mut errors: Vec<f64>) {
    errors.sort_by(f64::total_cmp);
    println!(
        "{} {what}: {:.1} in the median, {:.1} at most",
        errors.len(),
        errors[errors.len() / 2],
        errors[errors.len() - 1]
    );
}

/// A room with a box between the car and the goal 1.5 m ahead of it, and in every other room a second near the way.
fn room_with_boxes(seed: u64) -> (Value, DVec2) {
    let mut dice = Dice::new(seed);
    let yaw = if seed % 4 < 2 { dice.between(-0.1, 0.1) } else { dice.between(-3.1, 3.1) };
    let start = Pose2 { x: 0.0, y: 0.0, yaw }.compose(Pose2 { x: -0.75, y: dice.between(-0.2, 0.2), yaw: 0.0 });
    let (mut world, goal) = (open_room(seed, dice.between(1.5, 2.2), start), start.transform(DVec2::X * 1.5));
    let mut any_box = |aside: f64| loop {
        let at = start.transform(dvec2(dice.between(0.55, 1.05), dice.between(-aside, aside)));
        let half = dvec2(dice.between(0.06, 0.16), dice.between(0.06, 0.16));
        if [start.transform(DVec2::X * 0.1), goal]
            .iter()
            .all(|end| end.distance(end.clamp(at - half, at + half)) > 0.28)
        {
            return json!({"x_m": [at.x - half.x, at.x + half.x], "y_m": [at.y - half.y, at.y + half.y]});
        }
    };
    world["boxes"] = [any_box(0.1)].into_iter().chain((seed % 2 == 1).then(|| any_box(0.6))).collect();
    (world, goal)
}

#[test]
#[ignore = "renders thousands of pictures"]
fn the_car_gets_past_unmapped_boxes_in_45_of_50_rooms_touches_none_and_never_says_ok_from_afar() {
    let (mut misses, mut seconds) = (Vec::new(), Vec::new());
    for seed in seeds(50) {
        let (world, goal) = room_with_boxes(seed);
        let mut rig = car_in(&world);
        let answer = to_the_end(&mut rig, "navigate_to", json!({"forward_m": 1.5}));
        let miss = rig.truth().car.position().distance(goal);
        assert_eq!(rig.sim.mishaps(), Mishaps::default(), "room {seed}: {answer}");
        if answer["ok"] == true {
            assert!(miss <= ARRIVED, "room {seed}, {miss} m off: {answer}");
            misses.push(miss * 100.0);
            seconds.push(rig.truth().t - 1.0);
        } else {
            println!("room {seed}: {}", answer["error"]);
        }
    }
    let arrived = misses.len();
    summarise("arrived, off by cm", misses);
    summarise("took seconds", seconds);
    assert!(arrived >= 45);
}

#[test]
#[ignore = "renders thousands of pictures"]
fn the_car_stops_within_5_cm_of_the_gap_to_a_marker_in_48_of_50_rooms() {
    let mut errors = Vec::new();
    for seed in seeds(50) {
        let mut dice = Dice::new(seed);
        let start = Pose2 { x: dice.between(-0.5, 0.7), y: dice.between(-0.5, 0.5), yaw: dice.between(-1.0, 1.0) };
        let (mut world, marker) = (open_room(seed, 1.65, start), dvec2(1.65, dice.between(-0.8, 0.8)));
        world["markers"] =
            json!([{"id": 7, "x_m": marker.x, "y_m": marker.y, "z_m": dice.between(0.1, 0.3), "yaw_deg": 180}]);
        let (mut rig, gap) = (car_in(&world), dice.between(0.15, 0.5));
        let answer = to_the_end(&mut rig, "navigate_to", json!({"marker": 7, "gap_m": gap}));
        let error = (rig.truth().car.transform(DVec2::X * 0.15).distance(marker) - gap).abs();
        assert_eq!(rig.sim.mishaps(), Mishaps::default(), "room {seed}: {answer}");
        if answer["ok"] == true && error <= 0.05 {
            errors.push(error * 100.0);
        } else {
            assert!(answer["ok"] == false || error <= ARRIVED, "room {seed}: {answer}");
            println!("room {seed}, {error} m off: {} {}", answer["message"], answer["error"]);
        }
    }
    let within = errors.len();
    summarise("were within 5 cm, off by cm", errors);
    assert!(within >= 48);
}

#[test]
#[ignore = "renders hundreds of pictures"]
fn the_car_turns_to_within_10_degrees_in_the_open_and_in_corridors() {
    let mut errors = Vec::new();
    for seed in seeds(20) {
        let (mut dice, mut world) = (Dice::new(seed), open_room(seed, 1.65, Pose2::default()));
        let degrees = [180.0, -180.0, dice.between(-170.0, 170.0)][seed as usize % 3];
        if seed % 4 < 2 {
            let half = dice.between(0.33, 0.5);
            let sides = [-half, half].map(|y| json!({"from_m": [-1.65, y], "to_m": [1.65, y]}));
            world["walls"].as_array_mut().unwrap().extend(sides);
        }
        let mut rig = car_in(&world);
        let answer = to_the_end(&mut rig, "navigate_to", json!({"turn_deg": degrees}));
        let (car, mishaps) = (rig.truth().car, rig.sim.mishaps());
        let error = wrapped(car.yaw - degrees.to_radians()).abs().to_degrees();
        let has_turned = answer["ok"] == true && error <= 10.0 && car.position().length() < 0.4;
        assert!(has_turned && mishaps == Mishaps::default(), "room {seed}, {degrees}: {car:?} {mishaps:?} {answer}");
        errors.push(error);
    }
    summarise("turned, off by degrees", errors);
}
