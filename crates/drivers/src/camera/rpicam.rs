//! A Raspberry Pi's camera, through one run of `rpicam-still` for each picture.

use std::time::Duration;

use reins_config::CameraConfig;
use reins_vision::Picture;

use super::{CameraDevice, Flips};
use crate::DeviceError;
use crate::process::{self, Bounds};

const MAX_JPEG_BYTES: usize = 32 << 20;

pub struct Rpicam(pub CameraConfig);

impl Rpicam {
    fn arguments(&self, flips: Flips) -> Vec<String> {
        let CameraConfig { width, height, index, zsl, .. } = self.0;
        // To `rpicam-still`, a time of 0 means for ever.
        let warm_up = self.0.warm_up().as_millis().max(1);
        let fixed = format!(
            "--nopreview --camera {index} --timeout {warm_up} --width {width} --height {height} \
             --encoding jpg --thumb none --output -"
        );
        let switches = [("--hflip", flips.horizontal), ("--vflip", flips.vertical), ("--zsl", zsl)];
        let switches = switches.into_iter().filter_map(|(switch, on)| on.then_some(switch));
        fixed.split(' ').chain(switches).map(str::to_owned).collect()
    }
}

impl CameraDevice for Rpicam {
    fn capture(&mut self, flips: Flips) -> Result<Picture, DeviceError> {
        let bounds = Bounds { time: Duration::from_secs_f64(self.0.timeout_s), output_bytes: MAX_JPEG_BYTES };
        let jpeg = process::run(&self.0.program, self.arguments(flips), bounds)
            .map_err(|error| DeviceError::Failed(error.to_string()))?;
        Picture::decode(&jpeg).map_err(|error| DeviceError::Failed(format!("what {} wrote is {error}", self.0.program)))
    }
}
