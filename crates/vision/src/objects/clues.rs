//! What is known of the scene besides the picture.

use glam::{DAffine3, DVec3};
use reins_model::Object;

use super::view::Occluder;

pub const MAX_OBJECTS: usize = 32;

/// A marker that seems lower than this lies on the table.
pub const FLAT_MARKER: f64 = 0.009;

/// What is known of the scene besides the picture.
#[derive(Clone, Copy, Debug)]
pub struct Clues<'a> {
    /// The arm's boxes, with its base and what it holds.
    pub arm: &'a [Occluder],
    /// The markers that were seen face up, each with its id. Their direction is good and their distance poor.
    pub markers: &'a [(u16, DAffine3)],
    /// The side of most marked blocks.
    pub block_size: f64,
    /// What the scene believes so far. Each is tried, and none is proof.
    pub known: &'a [Object],
    /// The calibration sheet's origin, if the desk was measured. The sheet may have been taken away since.
    pub sheet: Option<DVec3>,
}
