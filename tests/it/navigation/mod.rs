//! `save_place`, `navigate_to`, `follow_line` and `drive_step`.

mod carrying;
mod goals;
mod lines;
mod nav2;
mod open_rooms;
mod places;
mod rooms;
mod steps;
mod trips;

use glam::DVec2;
use reins::model::Pose2;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::Rig;

/// Large markers in small pictures, which are quick to draw.
const SMALL_PICTURES: [&str; 3] = ["cameras.head.width=240", "cameras.head.height=180", "markers.room_size_m=0.24"];

/// A room as the simulator has it and as the config describes it, with one file of places for all its cars.
struct Floor {
    world: Value,
    room: Value,
    settings: Vec<&'static str>,
    folder: TempDir,
}

impl Floor {
    /// `corners` go counter-clockwise. Each wall has a marker for every 1.5 m or part of it.
    fn new(corners: &[[f64; 2]]) -> Self {
        let (mut walls, mut markers) = (Vec::new(), Vec::new());
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            walls.push(json!({"from_m": from, "to_m": to}));
            let (from, to) = (DVec2::from(from), DVec2::from(to));
            let count = (from.distance(to) / 1.5).ceil();
            for index in 0..count as u8 {
                let DVec2 { x, y } = from.lerp(to, (f64::from(index) + 0.5) / count);
                let yaw = (to - from).perp().to_angle().to_degrees();
                markers.push(json!({"id": markers.len(), "x_m": x, "y_m": y, "z_m": 0.2, "yaw_deg": yaw}));
            }
        }
        let car = json!({"slip_percent": 10, "steering_bias_deg": 2, "coast_s": 0.2, "max_echo_angle_deg": 20});
        let folder = tempfile::tempdir().unwrap();
        let room = json!({"outline_m": corners, "markers": markers, "places_file": folder.path().join("places.json")});
        let world = json!({"walls": walls, "markers": markers, "car": car});
        Self { world, room, settings: SMALL_PICTURES.into(), folder }
    }

    fn square(side: f64) -> Self {
        Self::new(&[[0.0, 0.0], [side, 0.0], [side, side], [0.0, side]])
    }

    /// Writes the file of places as a person might, with one place in the room's frame.
    fn knowing(self, name: &str, [x, y, yaw]: [f64; 3]) -> Self {
        let place = json!({"name": name, "x_m": x, "y_m": y, "yaw_deg": yaw, "frame": "room"});
        std::fs::write(self.places_file(), json!({"version": 1, "places": [place]}).to_string()).unwrap();
        self
    }

    fn places_file(&self) -> std::path::PathBuf {
        self.folder.path().join("places.json")
    }

    /// A new server with GO, and the car at x, y and degrees.
    fn rig(&self, [x, y, yaw]: [f64; 3]) -> Rig {
        let mut world = self.world.clone();
        for (key, value) in [("x_m", x), ("y_m", y), ("yaw_deg", yaw)] {
            world["car"][key] = value.into();
        }
        let room = format!("room={}", self.room);
        Rig::with(&[&["arm.driver=none", &room], &self.settings[..]].concat(), &world.to_string()).granted()
    }
}

/// Draws from a seed.
struct Dice(fastrand::Rng);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    fn between(&mut self, least: f64, most: f64) -> f64 {
        least + self.0.f64() * (most - least)
    }
}

/// A world whose walls are this far from its origin, with a car that has all the faults of a real one.
fn open_room(seed: u64, half_side: f64, car: Pose2) -> Value {
    let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].map(|corner| DVec2::from(corner) * half_side);
    let walls = [0, 1, 2, 3].map(|side| json!({"from_m": corners[side], "to_m": corners[(side + 1) % 4]}));
    let car = json!({
        "x_m": car.x, "y_m": car.y, "yaw_deg": car.yaw.to_degrees(), "slip_percent": 10, "coast_s": 0.2,
        "steering_bias_deg": if seed.is_multiple_of(2) { 2 } else { -2 }, "max_echo_angle_deg": 20,
    });
    json!({"seed": seed, "walls": walls, "car": car, "blocks": []})
}

/// Goes on as the answer says whenever a call's time has run out, and lets the car roll to a stand.
fn to_the_end(rig: &mut Rig, tool: &str, arguments: Value) -> Value {
    let mut answer = rig.tool(tool, arguments);
    for _ in 0..8 {
        if answer["code"] == "cancelled" {
            answer = rig.tool(tool, answer["suggestion"].clone());
        }
    }
    rig.pass(1000);
    answer
}

/// Does as the answers say: turns the head and saves again, until the place is sure.
fn save(rig: &mut Rig, name: &str) {
    for pan in [0, 45, -45, 90, -90] {
        rig.ok("head", json!({"pan": pan, "tilt": 10}));
        let answer = rig.tool("save_place", json!({"name": name}));
        if answer["ok"] == true && !answer["message"].as_str().unwrap().contains("save it again") {
            break;
        }
    }
}

/// From where the car truly is.
fn distance(rig: &Rig, [x, y, _]: [f64; 3]) -> f64 {
    let car = rig.truth().car;
    (car.x - x).hypot(car.y - y)
}
