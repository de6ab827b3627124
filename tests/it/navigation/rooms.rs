//! Seeded rooms, and a car with all the faults of a real one, judged by the simulator's truth.

use glam::{DVec2, dvec2};
use reins::sim::{Mishaps, Truth};
use serde_json::{Value, json};

use super::{Dice, Floor, distance, save, to_the_end};
use crate::rig::Rig;

struct Layout {
    floor: Floor,
    /// Each as x, y and degrees.
    place: [f64; 3],
    start: [f64; 3],
}

/// Half of the rooms are L-shaped. The others have a cupboard or a stairwell in them.
fn layout(seed: u64) -> Layout {
    let mut dice = Dice::new(seed);
    let mut between = |least: f64, most: f64| dice.between(least, most);
    let (long, wide) = (between(2.4, 3.8), between(2.0, 3.0));
    let (x, y) = (long * between(0.45, 0.6), wide * between(0.45, 0.6));
    let (mut floor, hole) = if seed.is_multiple_of(2) {
        (Floor::new(&[[0.0, 0.0], [long, 0.0], [long, y], [x, y], [x, wide], [0.0, wide]]), [x, long, y, wide])
    } else {
        let half = between(0.15, 0.3);
        (Floor::new(&[[0.0, 0.0], [long, 0.0], [long, wide], [0.0, wide]]), [x - half, x + half, y - half, y + half])
    };
    let area = json!([{"x_m": hole[..2], "y_m": hole[2..]}]);
    if !seed.is_multiple_of(2) {
        floor.world[if seed % 4 == 1 { "boxes" } else { "cliffs" }] = area.clone();
        floor.room["keep_out"] = area;
    }
    floor.world["seed"] = seed.into();
    floor.world["car"]["steering_bias_deg"] = if seed.is_multiple_of(3) { -2 } else { 2 }.into();
    let mut spot = || loop {
        let at = dvec2(between(0.3, long - 0.3), between(0.3, wide - 0.3));
        if at.distance(at.clamp(dvec2(hole[0], hole[2]), dvec2(hole[1], hole[3]))) > 0.3 {
            return [at.x, at.y, between(-180.0, 180.0)];
        }
    };
    let place = spot();
    let start = std::iter::repeat_with(spot).find(|start| (start[0] - place[0]).hypot(start[1] - place[1]) > 1.0);
    Layout { floor, place, start: start.unwrap() }
}

impl Layout {
    /// The place is saved by one server, with the car on it. Another then finds the car elsewhere.
    fn with_place_saved(seed: u64) -> Self {
        let mut layout = layout(seed);
        // The camera and the markers have their usual sizes.
        layout.floor.settings.clear();
        save(&mut layout.floor.rig(layout.place), "there");
        layout
    }

    fn navigate(&self) -> (Rig, Value) {
        let mut rig = self.floor.rig(self.start);
        let answer = to_the_end(&mut rig, "navigate_to", json!({"name": "there"}));
        (rig, answer)
    }

    /// Likewise with a box of 24 cm that is not on the map.
    fn navigate_with_box_at(&mut self, DVec2 { x, y }: DVec2) -> (Rig, Value) {
        let (world, stranger) =
            (self.floor.world.clone(), json!({"x_m": [x - 0.12, x + 0.12], "y_m": [y - 0.12, y + 0.12]}));
        self.floor.world["boxes"] =
            world["boxes"].as_array().into_iter().flatten().cloned().chain([stranger]).collect();
        self.navigate()
    }
}

fn position(line: &Truth) -> DVec2 {
    dvec2(line.car.x, line.car.y)
}

/// The point of a trip that is furthest from both of its ends. It is often in a turn.
fn midway(trace: &[Truth]) -> DVec2 {
    let [start, end] = [&trace[0], &trace[trace.len() - 1]].map(position);
    let from_ends = |at: &DVec2| at.distance(start).min(at.distance(end));
    trace.iter().map(position).max_by(|a, b| from_ends(a).total_cmp(&from_ends(b))).unwrap()
}

#[test]
#[ignore = "renders hundreds of pictures"]
fn in_45_of_50_rooms_the_car_ends_within_10_cm_and_in_none_does_it_fall_or_touch_even_an_unmapped_box() {
    let (mut misses, mut honest, mut reversed, mut passed) = (Vec::new(), 0, 0, 0);
    for seed in 0..50 {
        let mut layout = Layout::with_place_saved(seed);
        let (rig, answer) = layout.navigate();
        assert_eq!(rig.sim.mishaps(), Mishaps::default(), "room {seed}: {answer}");
        let believed = ["x", "y", "yaw_deg"].map(|part| answer["pose"][part].as_f64().unwrap_or(f64::NAN));
        honest += usize::from(distance(&rig, believed) <= answer["uncertainty_m"].as_f64().unwrap_or(0.0));
        let trace = rig.trace();
        reversed += usize::from(trace.iter().any(|line| line.left < 0.0));
        if answer["ok"] == true {
            misses.push(distance(&rig, layout.place));
        } else {
            println!("room {seed}: {answer}");
        }
        let (rig, answer) = layout.navigate_with_box_at(midway(&trace));
        assert_eq!(rig.sim.mishaps(), Mishaps::default(), "room {seed} with a box: {answer}");
        assert!(
            answer["code"] == "obstacle" || distance(&rig, layout.place) <= 0.2,
            "room {seed} with a box: {answer}"
        );
        passed += usize::from(answer["ok"] == true);
    }
    misses.sort_by(f64::total_cmp);
    let arrived = misses.iter().filter(|&&miss| miss <= 0.1).count();
    let [median, worst] = [misses.len() / 2, misses.len() - 1].map(|rank| misses[rank] * 100.0);
    println!("{arrived} arrived, {median:.1} cm off in the median and {worst:.1} cm at most");
    println!("{honest} were within their uncertainty, and {reversed} reversed on the way");
    println!("{passed} got past a box midway, and the others stopped short of it");
    assert!(passed >= 25 && arrived >= 45 && honest >= 45 && reversed >= 10);
}
