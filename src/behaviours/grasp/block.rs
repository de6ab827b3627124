//! From a marker in a picture to the cube that wears it.

use std::fmt;

use crate::model::{Code, Point, Range, Refusal, Region, rounded};
use crate::robot::{MarkerDetections, SeenMarker};

/// The sides of the cubes that the gripper can take.
const SIZES: Range = Range::new(0.015, 0.055);
/// A marker that is seen this near to the top of a usual block, or of a stack of them, is on it.
const HEIGHT_ERROR: f64 = 0.004;

/// A cube with a marker on top, whose edges run along the cube's.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub id: u16,
    /// The middle of its top face.
    pub top: Point,
    pub yaw: f64,
    pub size: f64,
}

impl Block {
    /// The blocks in view: whatever wears a marker and stands up from the table. `usual` is the side of most blocks.
    pub fn all_in(view: &MarkerDetections, table_z: f64, usual: f64) -> impl Iterator<Item = Self> {
        let blocks = view.markers.iter().map(move |marker| Self::under(marker, view, table_z, usual));
        blocks.filter(|block| block.size > SIZES.min / 2.0)
    }

    pub fn wearing(id: u16, view: &MarkerDetections, table_z: f64, usual: f64) -> Result<Self, Refusal> {
        let asked: Vec<&SeenMarker> = view.markers.iter().filter(|marker| marker.id == id).collect();
        let [marker] = asked[..] else {
            let places: Vec<String> = asked.iter().map(|marker| place(marker.pose.translation)).collect();
            let message = format!(
                "Marker {id} is in view {} times, at {}, so it names no one block. Ask the user to take all but one \
                 away, or go to one with move_to_pose.",
                asked.len(),
                places.join(" and at "),
            );
            return Err(Refusal::new(Code::NotFound, message));
        };
        let asked = Self::under(marker, view, table_z, usual);
        let problem = if !marker.faces_up() {
            "does not face up".to_owned()
        } else if !SIZES.contains(asked.size) {
            format!("is {} m above the table, outside the {SIZES} of a block's side", rounded(asked.size, 3))
        } else {
            return Ok(asked);
        };
        let advice = "Ask the user to check that it is on top of a block, and printed at the size that is set.";
        Err(Refusal::new(Code::NotFound, format!("Marker {id} {problem}. {advice}")))
    }

    /// The block under a marker. A picture gives direction far better than distance, so a known height corrects that.
    fn under(marker: &SeenMarker, view: &MarkerDetections, table_z: f64, usual: f64) -> Self {
        let (seen, lens) = (marker.pose.translation, view.frame.pose.unwrap_or_default().translation);
        let height = seen.z - table_z;
        let stacked = (height / usual).round().max(1.0) * usual;
        let (top, size) = match (height - stacked).abs() <= HEIGHT_ERROR {
            true => (lens.lerp(seen, (table_z + stacked - lens.z) / (seen.z - lens.z)), usual),
            false => (seen, height),
        };
        Self { id: marker.id, top, yaw: marker.yaw(), size }
    }

    /// The box along the axes that holds it, down to the table.
    pub fn bounds(&self, table_z: f64) -> Region {
        let half = self.size.min(SIZES.max) / 2.0 * (self.yaw.sin().abs() + self.yaw.cos().abs());
        let corner = Point::new(half, half, 0.0);
        Region { name: self.to_string(), min: (self.top - corner).with_z(table_z), max: self.top + corner }
    }
}

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "block {} at {}", self.id, place(self.top))
    }
}

fn place(point: Point) -> String {
    format!("x {}, y {}", rounded(point.x, 3), rounded(point.y, 3))
}
