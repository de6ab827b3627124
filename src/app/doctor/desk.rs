//! Whether the desk has been measured, with this arm as it is calibrated now.

use super::{Findings, Verdict};
use crate::app::desk::{DeskStatus, STALE, desk_status};
use crate::config::Config;
use crate::desk::{Desk, Desks};
use crate::drivers::feetech::{Calibration, Servo};
use crate::store::StateFolder;

pub fn examine(report: &mut Findings, config: &Config, folder: &StateFolder, stored: &Calibration) -> Option<Desk> {
    let desks = report.need("desk", Desks::load(folder))?;
    let margin = config.arm.limits().margin * 1000.0;
    match desk_status(&desks, &config.arm, stored) {
        DeskStatus::Measured(desk) => {
            report.add("desk", Verdict::Ok, format!("measured at {}, to {} mm", desk.measured, desk.error_mm));
            return Some(desk.clone());
        }
        DeskStatus::Stale => report.add("desk", Verdict::Warning, format!("stale: {STALE}")),
        DeskStatus::Unmeasured if config.arm.limits().zero_error.is_some() => {
            let risk =
                format!("the tip may be centimetres from where reins says, and paths keep {margin} mm from the table");
            report.add("desk", Verdict::Warning, format!("not measured, so {risk}. Run `reins calibrate desk`"));
        }
        DeskStatus::Unmeasured => {}
    }
    let short = Calibration::short_sweeps(&Servo::ALL.map(|servo| stored[servo]));
    if !short.is_empty() {
        let cure = "A short sweep shifts a joint's zero, so paths keep a wider margin. Run `reins calibrate desk` to \
            measure the zeros, or `reins calibrate arm` to sweep from stop to stop";
        report.add("arm sweep", Verdict::Warning, format!("{}. {cure}", short.join(", and ")));
    }
    None
}
