//! Pictures, lenses and ArUco markers, and a renderer for the simulator's cameras.
//!
//! The conventions are those of OpenCV and ROS. Pixel centres have whole coordinates, from the top left.
//! A camera's optical frame has x right, y down and z forward. A marker's frame has its origin in the
//! middle, x right, y up and z out of its face, and its size is the side of the black square.

mod aruco;
mod camera_info;
mod change;
mod distortion;
mod floor;
mod intrinsics;
mod objects;
mod picture;
mod pose;
mod raw;
pub mod render;
pub mod sheet;

pub use aruco::{Detection, Dictionary, Marker, MarkerError, detect};
pub use camera_info::CameraInfoError;
pub use change::{STILL_BELOW, change, has_features};
pub use distortion::Distortion;
pub use floor::{FloorTexture, FloorView, scan_floor, scan_taped_floor};
pub use intrinsics::{Intrinsics, LensError, looking_at, optical_frame};
pub use objects::{Clues, Occluder, Viewpoint, find_objects};
pub use picture::{Picture, PictureError, Pixels};
pub use pose::{Fit, Known, MarkerPose, marker_corners, marker_pose};
pub use raw::Encoding;
