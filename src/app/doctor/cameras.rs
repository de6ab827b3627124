//! Takes one picture with each real camera.

use glam::DAffine3;

use super::{Findings, Verdict};
use crate::app::cameras::camera_parts;
use crate::config::{CameraConfig, Config};
use crate::desk::{Desk, MeasuredCamera, View, has_moved};
use crate::drivers::camera::{Flips, Mount};
use crate::vision::{Intrinsics, Picture};

const MEASURE_AGAIN: &str = "put the sheet back and run `reins calibrate desk --cameras-only`";

/// Checks each real camera. A robot works without its camera, so one that gives no picture is only a warning.
pub fn examine(report: &mut Findings, config: &mut Config, desk: Option<&Desk>) {
    let placed = desk.map(|desk| desk.apply(config)).unwrap_or_default();
    for (name, camera) in config.cameras().into_iter().filter(|(_, camera)| !camera.is_drawn_here()) {
        let (check, measured) = (format!("camera {name}"), placed.iter().find(|(placed, _)| *placed == name).zip(desk));
        let Some(mut parts) = report.need(&check, camera_parts(name, camera, None)) else { continue };
        let (verdict, message) = match parts.device.capture(Flips::upright(&parts.config)) {
            Err(error) => (Verdict::Warning, format!("no picture: {error}")),
            Ok(picture) => {
                let size = format!("{} by {} pixels", picture.width(), picture.height());
                match (parts.lens.map(|lens| lens.scaled_to(picture.width(), picture.height())), measured) {
                    (Some(Err(error)), _) => (Verdict::Warning, format!("{size}, but {error}")),
                    (Some(Ok(lens)), Some(((_, measured), desk))) => {
                        let (verdict, words) = examine_place(&parts.config, &picture, &lens, measured, desk);
                        (verdict, format!("{size}{words}"))
                    }
                    (Some(Ok(_)), None) if parts.config.position_m.is_some() => (Verdict::Ok, size),
                    _ => (
                        Verdict::Ok,
                        format!("{size}. For markers, see `reins calibrate desk` or `reins calibrate camera`"),
                    ),
                }
            }
        };
        report.add(&check, verdict, message);
    }
}

fn examine_place(
    camera: &CameraConfig,
    picture: &Picture,
    lens: &Intrinsics,
    measured: &MeasuredCamera,
    desk: &Desk,
) -> (Verdict, String) {
    let pose = Mount::of(camera).map(|mount| mount.optical(DAffine3::IDENTITY, 0.0, 0.0)).unwrap_or_default();
    match has_moved(&measured.landmarks, picture, lens, pose, desk.sheet_origin_m.into()) {
        View::Same => (Verdict::Ok, ", from where it was measured".to_owned()),
        View::Moved => {
            (Verdict::Failure, format!(", but it has moved since the desk was measured. To cure that, {MEASURE_AGAIN}"))
        }
        View::Unknown => {
            let problem = "but it recognises neither the arm's base nor the background";
            (Verdict::Warning, format!(", {problem}. If it has been moved, {MEASURE_AGAIN}"))
        }
    }
}
