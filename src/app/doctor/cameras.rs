//! Takes one picture with each real camera.

use glam::DAffine3;

use super::{Findings, Verdict};
use crate::app::cameras::camera_parts;
use crate::config::Config;
use crate::desk::{Desk, MeasuredCamera, View, has_moved};
use crate::drivers::camera::{Flips, Mount};
use crate::robot::CameraParts;

const MEASURE_AGAIN: &str = "put the sheet back and run `reins calibrate desk --cameras-only`";

/// Checks each real camera. A robot works without its camera, so one that gives no picture is only a warning.
pub fn examine(report: &mut Findings, config: &mut Config, desk: Option<&Desk>) {
    let placed = desk.map(|desk| desk.apply(config)).unwrap_or_default();
    for (name, camera) in config.cameras().into_iter().filter(|(_, camera)| !camera.is_drawn_here()) {
        let check = format!("camera {name}");
        let measured = placed.iter().find(|(placed, _)| *placed == name).map(|&(_, measured)| measured).zip(desk);
        let Some(parts) = report.need(&check, camera_parts(name, camera, None)) else { continue };
        let (verdict, message) = examine_camera(parts, measured);
        report.add(&check, verdict, message);
    }
}

fn examine_camera(mut parts: CameraParts, measured: Option<(&MeasuredCamera, &Desk)>) -> (Verdict, String) {
    let picture = match parts.device.capture(Flips::upright(&parts.config)) {
        Ok(picture) => picture,
        Err(error) => return (Verdict::Warning, format!("no picture: {error}")),
    };
    let (verdict, remark) = match (parts.lens.map(|lens| lens.scaled_to(picture.width(), picture.height())), measured) {
        (Some(Err(error)), _) => (Verdict::Warning, format!(", but {error}")),
        (Some(Ok(lens)), Some((measured, desk))) => {
            let pose =
                Mount::of(&parts.config).map(|mount| mount.optical(DAffine3::IDENTITY, 0.0, 0.0)).unwrap_or_default();
            judge_view(has_moved(&measured.landmarks, &picture, &lens, pose, desk.sheet_origin_m.into()))
        }
        (Some(Ok(_)), None) if parts.config.position_m.is_some() => (Verdict::Ok, String::new()),
        _ => (Verdict::Ok, ". For markers, see `reins calibrate desk` or `reins calibrate camera`".to_owned()),
    };
    (verdict, format!("{} by {} pixels{remark}", picture.width(), picture.height()))
}

fn judge_view(view: View) -> (Verdict, String) {
    match view {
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
