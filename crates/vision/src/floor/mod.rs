//! The floor in pictures that a car has taken from one spot: where it ends, and how far the car has come over it.

mod colour;
mod scan;
#[cfg(test)]
mod tests;
mod texture;
mod view;

pub use scan::{scan_floor, scan_taped_floor};
pub use texture::FloorTexture;
pub use view::FloorView;
