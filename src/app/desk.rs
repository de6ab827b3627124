//! Brings what `reins calibrate desk` has measured into a config.

use anyhow::Context;

use super::hardware::open_servos;
use crate::config::{ArmConfig, ArmDriver, Config};
use crate::desk::{Desk, Desks, Landmarks};
use crate::drivers::feetech::Calibration;
use crate::model::Point;
use crate::store::StateFolder;

pub const STALE: &str = "the desk was measured with another arm, or before this one was calibrated again, so the \
    measurement is not used. Run `reins calibrate desk`";

pub enum DeskStatus<'a> {
    Measured(&'a Desk),
    Stale,
    Unmeasured,
}

pub fn desk_status<'a>(desks: &'a Desks, arm: &ArmConfig, stored: &Calibration) -> DeskStatus<'a> {
    match desks.of(arm).find(|desk| desk.servos == stored.fingerprint()) {
        Some(desk) => DeskStatus::Measured(desk),
        None if desks.of(arm).next().is_some() => DeskStatus::Stale,
        None => DeskStatus::Unmeasured,
    }
}

/// Applies the measured desk to `config`, and returns each camera that it placed, with its landmarks and the sheet's
/// origin. It reads the servos, and moves nothing.
pub fn load(config: &mut Config, folder: &StateFolder) -> anyhow::Result<Vec<(String, (Landmarks, Point))>> {
    let desks = if config.arm_driver() == ArmDriver::Feetech { Desks::load(folder)? } else { Desks::default() };
    if desks.of(&config.arm).next().is_none() {
        return Ok(Vec::new());
    }
    let arm = open_servos(&config.arm).context("cannot open the arm")?;
    let DeskStatus::Measured(desk) = desk_status(&desks, &config.arm, arm.calibration()) else {
        tracing::warn!("{STALE}");
        return Ok(Vec::new());
    };
    tracing::info!("the desk was measured at {}, to {} mm", desk.measured, desk.error_mm);
    let placed = desk.apply(config).into_iter();
    Ok(placed.map(|(name, camera)| (name.to_owned(), (camera.landmarks.clone(), desk.sheet_origin_m.into()))).collect())
}
