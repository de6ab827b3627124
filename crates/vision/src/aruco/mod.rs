//! Finds ArUco markers: dark blobs, then the four-sided ones among them, then their cells.
//!
//! Loops over all pixels use `while` and plain indices, here and in the renderer, because iterators
//! make them several times slower in the unoptimised build that the tests run.

mod blobs;
mod cells;
mod dictionary;
mod print;
mod quad;
#[cfg(test)]
mod tests;

use glam::DVec2;

pub use self::dictionary::{Dictionary, Marker, MarkerError};
pub(super) use self::quad::Quad;
use super::Picture;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detection {
    pub id: u16,
    /// Its corners in pixels, clockwise from the marker's own top left.
    pub corners: [DVec2; 4],
}

/// Every marker that is wholly in the picture, by id. One that is there twice is listed twice.
pub fn detect(picture: &Picture, dictionary: Dictionary) -> Vec<Detection> {
    let (grey, size) = (picture.grey(), dictionary.cells());
    let mut outlines: Vec<Quad> = blobs::dark_outlines(&grey).into_iter().filter_map(Quad::within).collect();
    outlines.sort_by(|a, b| b.area().total_cmp(&a.area()));
    let mut found: Vec<Detection> = Vec::new();
    for outline in outlines {
        // What lies inside a marker is a part of its pattern, or the same marker again.
        if found.iter().any(|marker| Quad(marker.corners).contains(outline.middle())) {
            continue;
        }
        if !cells::has_dark_border(&grey, &outline, size) || !cells::has_pattern(&grey, &outline, size) {
            continue;
        }
        let Some(quad) = outline.snapped_to_edges(&grey, size) else { continue };
        if let Some((id, turns)) = cells::read(&grey, &quad, size).and_then(|code| dictionary.identify(code)) {
            let Quad(mut corners) = quad;
            corners.rotate_left(turns);
            found.push(Detection { id, corners });
        }
    }
    found.sort_by_key(|marker| marker.id);
    found
}
