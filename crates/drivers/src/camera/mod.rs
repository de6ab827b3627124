//! What takes pictures, and where it is on the robot.

mod freshness;
mod mount;
mod rpicam;
#[cfg(target_os = "linux")]
mod v4l2;

pub use freshness::Freshness;
pub use mount::{Mount, lens_of};
pub use rpicam::Rpicam;
#[cfg(target_os = "linux")]
pub use v4l2::{V4l2, usb_cameras};

use reins_config::CameraConfig;
use reins_vision::Picture;

use super::DeviceError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flips {
    pub horizontal: bool,
    pub vertical: bool,
}

impl Flips {
    /// The flips for a picture to measure in. One flip alone mirrors it, so a marker reads as none or as another.
    pub fn upright(camera: &CameraConfig) -> Self {
        Self { horizontal: camera.vflip, vertical: camera.vflip }
    }

    pub fn apply(self, picture: Picture) -> Picture {
        picture.flipped(self.horizontal, self.vertical)
    }
}

/// Something that takes pictures. It has a thread of its own, so it may block. Making one touches no device.
pub trait CameraDevice: Send {
    /// One try at a picture that is exposed after this call began.
    fn capture(&mut self, flips: Flips) -> Result<Picture, DeviceError>;
}
