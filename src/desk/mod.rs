//! Measuring the desk: the printed sheet, and what touching and seeing it tell of an arm and its cameras.

mod camera;
mod landmarks;
mod least_squares;
mod print;
mod record;
#[cfg(test)]
mod tests;
mod zeros;

pub use camera::{CameraFit, CameraProblem, fit_camera};
pub use landmarks::{Landmarks, View, has_moved};
pub use print::Format;
pub use record::{Desk, Desks, Found, MeasuredCamera};
pub use zeros::{Touch, Verdict, ZeroFit, fit_zeros};
