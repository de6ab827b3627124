//! The kinds of marker that reins draws in rviz.

use glam::{DAffine3, DVec3};

use super::text;
use crate::bag::messages::{Color, Header, Marker, Time};
use crate::model::Point;

pub const CUBE: i32 = 1;
pub const SPHERE: i32 = 2;
pub const CYLINDER: i32 = 3;
pub const LINE_STRIP: i32 = 4;
pub const LINE_LIST: i32 = 5;
const TEXT: i32 = 9;
pub const DELETE: i32 = 2;
pub const DELETE_ALL: i32 = 3;

pub fn shape(r#type: i32, at: Point, scale: DVec3, color: Color) -> Marker {
    Marker { r#type, pose: DAffine3::from_translation(at).into(), scale: scale.into(), color, ..Marker::default() }
}

pub fn line(r#type: i32, points: impl IntoIterator<Item = Point>, width: f64, color: Color) -> Marker {
    let points = points.into_iter().map(Into::into).collect();
    Marker { points, ..shape(r#type, Point::ZERO, DVec3::X * width, color) }
}

pub fn label(above: Point, words: &str, color: Color) -> Marker {
    Marker { text: text(words), ..shape(TEXT, above + DVec3::Z * 0.02, DVec3::Z * 0.015, color) }
}

/// Puts markers into a frame and a namespace, and numbers them.
pub fn numbered(frame: &str, ns: &str, markers: impl IntoIterator<Item = Marker>) -> impl Iterator<Item = Marker> {
    // With no stamp and a locked frame, rviz draws a marker wherever its frame is now.
    let header = Header::new(Time::default(), frame);
    let name =
        move |(id, marker)| Marker { header: header.clone(), ns: ns.to_owned(), id, frame_locked: true, ..marker };
    (0..).zip(markers).map(name)
}
