//! Seeded rooms, and a car with all the faults of a real one, judged by the simulator's truth.

use glam::{DVec2, dvec2};
use reins::sim::Mishaps;
use serde_json::{Value, json};

use super::{Floor, distance, save};
use crate::rig::Rig;

struct Layout {
    floor: Floor,
    /// Each as x, y and degrees.
    place: [f64; 3],
    start: [f64; 3],
}

/// Half of the rooms are L-shaped. The others have a cupboard or a stairwell in them.
fn layout(seed: u64) -> Layout {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut between = |least: f64, most: f64| least + random.f64() * (most - least);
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
        if std::env::var_os("SMALL").is_none() {
            layout.floor.settings.clear();
        }
        save(&mut layout.floor.rig(layout.place), "there");
        layout
    }
}

/// Calls again when a call's time has run out, as its answer asks.
fn navigate(rig: &mut Rig) -> Value {
    let mut calls = (0..4).map(|_| rig.tool("navigate_to", json!({"name": "there"})));
    calls.find(|answer| answer["code"] != "cancelled").unwrap()
}

fn seeds() -> std::ops::Range<u64> {
    let var = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    var("FROM", 0)..var("TO", 50)
}

#[test]
#[ignore = "renders hundreds of pictures"]
fn in_45_of_50_rooms_the_car_ends_within_10_cm_and_in_none_does_it_touch_or_fall() {
    let (mut misses, mut honest) = (Vec::new(), 0);
    for seed in seeds() {
        let layout = Layout::with_place_saved(seed);
        let mut rig = layout.floor.rig(layout.start);
        let answer = navigate(&mut rig);
        rig.pass(1500);
        let miss = distance(&rig, layout.place);
        println!(
            "room {seed}: {miss:.3} m off after {:.0} s: {} {}",
            rig.truth().t,
            answer["message"],
            answer["error"]
        );
        assert_eq!(rig.sim.mishaps(), Mishaps::default(), "room {seed}: {answer}");
        let believed = ["x", "y", "yaw_deg"].map(|part| answer["pose"][part].as_f64().unwrap_or(f64::NAN));
        honest += usize::from(distance(&rig, believed) <= answer["uncertainty_m"].as_f64().unwrap_or(0.0));
        misses.push(if answer["ok"] == true { miss } else { f64::INFINITY });
    }
    misses.sort_by(f64::total_cmp);
    let arrived = misses.iter().filter(|&&miss| miss <= 0.1).count();
    println!(
        "{arrived} arrived, with a median miss of {:.3} m; {honest} were within their uncertainty",
        misses[misses.len() / 2]
    );
    assert!(arrived >= 45 && honest >= 45);
}

#[test]
#[ignore = "renders hundreds of pictures"]
fn in_each_room_the_car_stops_for_a_box_that_is_put_on_its_way() {
    let mut stopped = 0;
    for seed in seeds() {
        let mut layout = Layout::with_place_saved(seed);
        let mut rig = layout.floor.rig(layout.start);
        navigate(&mut rig);
        let ends = [layout.start, layout.place].map(|[x, y, _]| dvec2(x, y));
        let way: Vec<DVec2> = rig.trace().iter().map(|line| dvec2(line.car.x, line.car.y)).collect();
        let from_ends = |at: &&DVec2| at.distance(ends[0]).min(at.distance(ends[1]));
        let middle = way.iter().max_by(|a, b| from_ends(a).total_cmp(&from_ends(b))).unwrap();
        let stranger = json!({"x_m": [middle.x - 0.12, middle.x + 0.12], "y_m": [middle.y - 0.12, middle.y + 0.12]});
        let known = layout.floor.world["boxes"].as_array().cloned().unwrap_or_default();
        layout.floor.world["boxes"] = known.into_iter().chain([stranger]).collect();

        let mut rig = layout.floor.rig(layout.start);
        let answer = navigate(&mut rig);
        rig.pass(1500);
        println!(
            "room {seed}: {:?} {:?} {middle} {} {}",
            rig.sim.mishaps(),
            rig.truth().car,
            answer["code"],
            answer["error"]
        );
        stopped += usize::from(answer["code"] == "obstacle" && rig.sim.mishaps() == Mishaps::default());
    }
    assert_eq!(stopped, 50);
}
