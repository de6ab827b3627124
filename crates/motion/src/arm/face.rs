//! One side of a fence.

use glam::{DAffine3, DMat3};
use reins_model::{Code, Point, Region};

use super::solid::Solid;

/// A plane that the gripper stays on one side of.
#[derive(Clone, Debug)]
pub struct Face {
    /// The name of its zone. `None` for the arm's own fence.
    pub zone: Option<String>,
    axis: usize,
    /// 1 if the inside lies towards the axis's larger values, and -1 if not.
    inward: f64,
    at: f64,
    /// How far it has been moved out, for a gripper that starts beyond it.
    pub given: f64,
}

impl Face {
    /// The sides of a box. The table stands in for a floor that is no higher, since things must be put down on it.
    pub fn all_of(region: &Region, is_zone: bool, table_z: f64) -> impl Iterator<Item = Self> {
        let zone = is_zone.then(|| region.name.clone());
        let sides = (0..3).flat_map(|axis| [(axis, 1.0, region.min[axis]), (axis, -1.0, region.max[axis])]);
        let counts = move |&(axis, inward, at): &(usize, f64, f64)| {
            at.is_finite() && !(axis == 2 && inward > 0.0 && at <= table_z)
        };
        sides.filter(counts).map(move |(axis, inward, at)| Self { zone: zone.clone(), axis, inward, at, given: 0.0 })
    }

    /// How far inside it a point is.
    pub fn width_of(&self, point: Point) -> f64 {
        (point[self.axis] - self.at) * self.inward
    }

    /// How far inside it all of a solid is.
    pub fn width_to(&self, solid: &Solid, frame: &DAffine3) -> f64 {
        let onto_z = DMat3::from_cols(Point::ZERO, Point::ZERO, Point::AXES[self.axis] * self.inward).transpose();
        solid.lowest(&(DAffine3::from_mat3(onto_z) * *frame)) - self.at * self.inward + self.given
    }

    /// A zone is a matter of GO, which a person can widen.
    pub fn code(&self) -> Code {
        if self.zone.is_some() { Code::NoGo } else { Code::Collision }
    }
}

impl std::fmt::Display for Face {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = self.zone.as_ref().map_or("the fence".to_owned(), |zone| format!("the zone {zone}"));
        let side = if self.inward > 0.0 { "begins" } else { "ends" };
        write!(formatter, "{name} (which {side} at {} = {} m)", ["x", "y", "z"][self.axis], self.at)
    }
}
