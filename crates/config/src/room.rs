//! The `navigation` key, and the `room` and `nav2` sections.

use std::path::PathBuf;

use glam::DVec2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names::name_problem;
use super::{BaseDriver, Config, Problem};

/// The furthest that a room may reach from its origin, in metres.
const FARTHEST: f64 = 1000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Navigation {
    #[default]
    Reins,
    Nav2,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RoomConfig {
    /// The corners of the floor that the car may use, in order around it, each as `[x, y]` in metres.
    #[schemars(length(max = 256))]
    pub outline_m: Vec<[f64; 2]>,
    /// Furniture, stairs and whatever else inside the outline the car must stay off.
    #[schemars(length(max = 64))]
    pub keep_out: Vec<FloorArea>,
    /// The floor has rugs or patches of other colours, which the camera would take for obstacles. The car then uses
    /// only its ultrasonic sensor, and stops at obstacles instead of driving around them.
    pub patterned_floor: bool,
    /// Markers that hang upright at known places. The car works out its position from them.
    #[schemars(length(max = 256))]
    pub markers: Vec<RoomMarker>,
    /// In a room with no markers: where the middle of the rear axle is when the server starts, as `[x, y]`.
    pub start_m: [f64; 2],
    /// Which way the car then faces, counter-clockwise from the room's x axis.
    #[schemars(range(min = -360, max = 360))]
    pub start_yaw_deg: f64,
    /// Where saved places are kept. Unset, it is `places.json` in the state folder.
    pub places_file: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FloorArea {
    /// The least and the most x, in metres.
    pub x_m: [f64; 2],
    /// Likewise y.
    pub y_m: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoomMarker {
    /// The marker's id.
    #[schemars(range(min = 0, max = 999))]
    pub id: u16,
    /// The x of its centre, in metres.
    #[schemars(range(min = -1000, max = 1000))]
    pub x_m: f64,
    /// The y of its centre.
    #[schemars(range(min = -1000, max = 1000))]
    pub y_m: f64,
    /// The height of its centre, which tells the head how far to tilt. Unset, it is 0.15.
    #[serde(default = "RoomMarker::usual_height")]
    #[schemars(range(min = 0, max = 10))]
    pub z_m: f64,
    /// Where it faces, counter-clockwise from the room's x axis.
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: f64,
}

impl RoomMarker {
    fn usual_height() -> f64 {
        0.15
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Nav2Config {
    /// Nav2's `NavigateToPose` action.
    pub action: String,
    /// The frame in which places are saved and goals are sent.
    pub map_frame: String,
    /// The frame of the car's odometry. Its transform from `map_frame` says where the car is.
    pub odom_frame: String,
}

impl Default for Nav2Config {
    fn default() -> Self {
        Self { action: "navigate_to_pose".into(), map_frame: "map".into(), odom_frame: "odom".into() }
    }
}

impl Config {
    pub(super) fn navigation_problems(&self) -> Vec<Problem> {
        let mut problems = self.room.problems(self.markers.last_id());
        problems.extend(name_problem("nav2.action", Some(&self.nav2.action)));
        for (key, frame) in [("nav2.map_frame", &self.nav2.map_frame), ("nav2.odom_frame", &self.nav2.odom_frame)] {
            if frame.is_empty() || frame.contains(char::is_control) {
                problems.push(Problem::new(key, "is no frame's name"));
            }
        }
        if self.navigation == Navigation::Nav2 {
            if !self.ros.enabled {
                problems.push(Problem::new("ros.enabled", "must be true, because navigation: nav2 needs the node"));
            }
            if self.base_driver() == BaseDriver::None {
                problems.push(Problem::new("navigation", "nav2 needs a base to drive"));
            }
        }
        problems
    }
}

impl RoomConfig {
    fn problems(&self, last_id: u16) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut complain = |key: &str, message: String| problems.push(Problem::new(format!("room.{key}"), message));
        let too_far = |pair: &[f64; 2]| pair.iter().any(|metres| metres.abs() > FARTHEST);
        let far = || format!("is outside its range -{FARTHEST} to {FARTHEST}; the unit is metres");
        if too_far(&self.start_m) {
            complain("start_m", far());
        }
        if self.outline_m.iter().any(too_far) {
            complain("outline_m", far());
        } else if let Some(fault) = outline_fault(&self.outline_m) {
            complain("outline_m", fault.to_owned());
        }
        for (index, area) in self.keep_out.iter().enumerate() {
            for (axis, pair @ [least, most]) in [("x_m", area.x_m), ("y_m", area.y_m)] {
                let key = format!("keep_out.{index}.{axis}");
                if too_far(&pair) {
                    complain(&key, far());
                } else if least >= most {
                    complain(&key, format!("{least} is not below {most}; give the least first"));
                }
            }
        }
        for (index, RoomMarker { id, .. }) in self.markers.iter().enumerate() {
            let key = format!("markers.{index}.id");
            if *id > last_id {
                complain(&key, format!("{id} is not in markers.dictionary, whose ids end at {last_id}"));
            } else if self.markers[..index].iter().any(|earlier| earlier.id == *id) {
                complain(&key, format!("an earlier marker is also {id}; give each its own id"));
            }
        }
        problems
    }
}

fn outline_fault(corners: &[[f64; 2]]) -> Option<&'static str> {
    let corners: Vec<DVec2> = corners.iter().copied().map(DVec2::from).collect();
    let sides: Vec<_> = corners.iter().copied().zip(corners.iter().copied().cycle().skip(1)).collect();
    let parts =
        |(a, b): (DVec2, DVec2), (c, d): (DVec2, DVec2)| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
    if sides.iter().any(|&one| sides.iter().any(|&other| parts(one, other) && parts(other, one))) {
        return Some("two of its sides cross; give the corners in order around the room");
    }
    let area: f64 = sides.iter().map(|(from, to)| from.perp_dot(*to)).sum();
    (!corners.is_empty() && area.abs() < 1e-6).then_some("encloses no floor; give three corners or more")
}
