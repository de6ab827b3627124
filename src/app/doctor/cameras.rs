//! Takes one picture with each real camera.

use super::{Report, Verdict};
use crate::app::cameras::camera_parts;
use crate::config::{CameraBackend, Config};
use crate::drivers::camera::Flips;

/// A robot works without its camera, so one that gives no picture is only a warning.
pub fn examine(report: &mut Report, config: &Config) {
    for (name, camera) in config.cameras() {
        if camera.backend == Some(CameraBackend::Sim) {
            continue;
        }
        let check = format!("camera {name}");
        let Some(mut parts) = report.need(&check, camera_parts(name, camera, None)) else { continue };
        let (verdict, message) = match parts.device.capture(Flips::default()) {
            Err(error) => (Verdict::Warning, format!("no picture: {error}")),
            Ok(picture) => {
                let size = format!("{} by {} pixels", picture.width(), picture.height());
                match parts.lens.map(|lens| lens.scaled_to(picture.width(), picture.height())) {
                    Some(Err(error)) => (Verdict::Warning, format!("{size}, but {error}")),
                    Some(Ok(_)) if parts.config.position_m.is_some() => (Verdict::Ok, size),
                    _ => (Verdict::Ok, format!("{size}. For markers, see `reins calibrate camera`")),
                }
            }
        };
        report.add(&check, verdict, message);
    }
}
