//! A thing that stands on the table.

use glam::{DAffine3, DQuat, DVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::{Point, rounded};

/// The words for colours, each with a red, green and blue that is typical of it.
pub const COLOURS: [(&str, [u8; 3]); 11] = [
    ("red", [205, 55, 45]),
    ("orange", [245, 120, 20]),
    ("yellow", [240, 220, 40]),
    ("green", [60, 165, 80]),
    ("blue", [55, 100, 205]),
    ("purple", [150, 80, 185]),
    ("pink", [245, 130, 185]),
    ("brown", [110, 65, 30]),
    ("white", [240, 240, 240]),
    ("grey", [128, 128, 128]),
    ("black", [25, 25, 25]),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Shape {
    #[default]
    Box,
    /// A cylinder that stands on one end.
    Cylinder,
    Ball,
    /// A cylinder that is hollow, and open at the top.
    Cup,
}

/// An upright thing, in the arm's base frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    pub name: String,
    /// Its colour in one word, such as "red". Empty if no camera has seen it.
    pub colour: &'static str,
    /// The id of the marker on its top.
    pub marker: Option<u16>,
    pub shape: Shape,
    /// The middle of the box around it.
    pub centre: Point,
    /// The sides of that box, along its own axes.
    pub size: Point,
    pub yaw: f64,
    /// How much higher than it seems its top may be.
    pub height_error: f64,
    /// How well this shape explains the picture, from 0 to 1.
    pub confidence: f64,
}

impl Object {
    /// The thickness of a cup's wall and floor.
    pub const WALL: f64 = 0.003;
    const SURE: f64 = 0.5;
    /// A thing whose bottom is this near to another's top stands on it.
    const CONTACT: f64 = 0.008;

    pub fn name_of_marker(id: u16) -> String {
        format!("marker-{id}")
    }

    /// Whether its shape and its place can be relied on.
    pub fn is_sure(&self) -> bool {
        self.confidence >= Self::SURE
    }

    pub fn pose(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(DQuat::from_rotation_z(self.yaw), self.centre)
    }

    pub fn top(&self) -> f64 {
        self.centre.z + self.size.z / 2.0
    }

    pub fn bottom(&self) -> f64 {
        self.centre.z - self.size.z / 2.0
    }

    /// The height at which something that is put on it, or into it, comes to rest.
    pub fn surface(&self) -> f64 {
        if self.shape == Shape::Cup { self.bottom() + Self::WALL } else { self.top() }
    }

    /// Its width between two jaws that close along this level unit vector.
    pub fn width_along(&self, direction: DVec2) -> f64 {
        match self.shape {
            Shape::Box => DVec2::from_angle(-self.yaw).rotate(direction).abs().dot(self.size.xy()),
            _ => self.size.x,
        }
    }

    /// How far a point is outside its outline as seen from above. Negative inside.
    pub fn distance_from_above(&self, point: DVec2) -> f64 {
        let local = DVec2::from_angle(-self.yaw).rotate(point - self.centre.xy());
        if self.shape != Shape::Box {
            return local.length() - self.size.x / 2.0;
        }
        let beyond = local.abs() - self.size.xy() / 2.0;
        beyond.max(DVec2::ZERO).length() + beyond.max_element().min(0.0)
    }

    /// The name of the highest of these that it stands on or lies in, or else "table".
    pub fn support<'a>(&self, among: &'a [Self]) -> &'a str {
        let supports = among.iter().filter(|other| self.is_on(other));
        supports.max_by(|a, b| a.top().total_cmp(&b.top())).map_or("table", |on| &on.name)
    }

    /// Whether it stands on the other, or lies in it.
    pub fn is_on(&self, other: &Self) -> bool {
        let rests = match other.shape {
            Shape::Cup => self.size.x < other.size.x && self.bottom() < other.top() + Self::CONTACT,
            _ => self.centre.z > other.top() && (self.bottom() - other.top()).abs() < Self::CONTACT,
        };
        rests && self.centre.z > other.bottom() && other.distance_from_above(self.centre.xy()) < 0.0
    }
}

impl std::fmt::Display for Object {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} at x {}, y {}", self.name, rounded(self.centre.x, 3), rounded(self.centre.y, 3))
    }
}
