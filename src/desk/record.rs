//! What has been measured, as the state folder keeps it, and how it enters the config.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::Landmarks;
use crate::config::{ArmConfig, CameraBackend, CameraConfig, Carrier, Config};
use crate::store::{StateFolder, Versioned, read_record};

const FILE: &str = "desk.json";
/// How many measurements are kept: one for each arm, and for a rehearsal. Beyond that, the oldest is dropped.
const MAX_DESKS: usize = 8;

/// Every stored measurement, the newest last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Desks {
    desks: Vec<Desk>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Desk {
    /// When it was measured, in RFC 3339.
    pub measured: String,
    /// Each servo's homing offset and range. The zeros hold only while the servos store these.
    pub servos: [[i32; 3]; 6],
    pub rehearsed: bool,
    pub zero_deg: [f64; 5],
    pub error_mm: f64,
    pub sheet_origin_m: [f64; 3],
    pub cameras: BTreeMap<String, MeasuredCamera>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeasuredCamera {
    /// How reins found the camera, if the config does not have it.
    pub found: Option<Found>,
    /// The size that the config asked for, and that of the pictures. A picture of another shape is cropped otherwise.
    pub asked_px: [usize; 2],
    pub size_px: [usize; 2],
    pub upside_down: bool,
    /// The measured field of view, or `None` if the config gave the lens.
    pub fov_deg: Option<f64>,
    pub radial_distortion: f64,
    pub position_m: [f64; 3],
    pub rpy_deg: [f64; 3],
    pub error_px: f64,
    pub landmarks: Landmarks,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Found {
    Usb(PathBuf),
    Simulated,
}

impl Found {
    pub fn config(&self, arm: &ArmConfig) -> CameraConfig {
        let (backend, device) = match self {
            Self::Usb(device) => (CameraBackend::V4l2, Some(device.clone())),
            Self::Simulated => (CameraBackend::Sim, arm.rehearsal.clone()),
        };
        CameraConfig { backend: Some(backend), device, fixed_to: Some(Carrier::ArmBase), ..CameraConfig::default() }
    }
}

impl Desks {
    pub fn load(folder: &StateFolder) -> anyhow::Result<Self> {
        let path = folder.path().join(FILE);
        let cannot = || format!("cannot read {}; move it away, then run `reins calibrate desk`", path.display());
        Ok(read_record(&path).with_context(cannot)?.unwrap_or_default())
    }

    /// Stores a measurement. It replaces the one made with the same servos, and keeps the rest.
    pub fn save(&mut self, folder: &StateFolder, desk: Desk) -> anyhow::Result<()> {
        self.desks.retain(|other| (other.servos, other.rehearsed) != (desk.servos, desk.rehearsed));
        self.desks.drain(..self.desks.len().saturating_sub(MAX_DESKS - 1));
        self.desks.push(desk);
        let written = folder.write_private(FILE, &serde_json::to_vec_pretty(&Versioned::first(&self))?);
        written.with_context(|| format!("cannot write {}", folder.path().join(FILE).display()))
    }

    /// The measurements of this config's kind of arm, real or rehearsed, the newest first.
    pub fn of(&self, arm: &ArmConfig) -> impl Iterator<Item = &Desk> + use<'_> {
        let rehearsed = arm.rehearsal.is_some();
        self.desks.iter().rev().filter(move |desk| desk.rehearsed == rehearsed)
    }
}

impl Desk {
    /// Fills in what the config leaves unset, and gives the cameras whose measured place is now in force.
    pub fn apply(&self, config: &mut Config) -> Vec<(&str, &MeasuredCamera)> {
        if *config.arm.zero_deg.get_or_insert(self.zero_deg) == self.zero_deg {
            config.arm.margin_m.get_or_insert(ArmConfig::MEASURED_MARGIN);
        }
        let mut placed = Vec::new();
        for (name, measured) in &self.cameras {
            if let Some(found) = &measured.found {
                config.cameras.entry(name.clone()).or_insert_with(|| found.config(&config.arm));
            }
            if config.cameras.get_mut(name).is_some_and(|camera| measured.apply(camera)) {
                placed.push((name.as_str(), measured));
            }
        }
        placed
    }
}

impl MeasuredCamera {
    fn apply(&self, camera: &mut CameraConfig) -> bool {
        let has_shape = |[width, height]: [usize; 2]| camera.width * height == camera.height * width;
        let has_lens = camera.fov_deg.is_some() || camera.camera_info.is_some();
        let is_as_measured = camera.vflip == self.upside_down && (has_shape(self.asked_px) || has_shape(self.size_px));
        if !is_as_measured || *camera.fixed_to.get_or_insert(Carrier::ArmBase) != Carrier::ArmBase {
            return false;
        }
        if !has_lens && self.fov_deg.is_some() {
            if !has_shape(self.size_px) {
                [camera.width, camera.height] = self.size_px;
            }
            camera.fov_deg = self.fov_deg;
            camera.radial_distortion.get_or_insert(self.radial_distortion);
        }
        // A place that the config gives is whole: its missing turn is zero, as it is with no desk.
        if camera.position_m.is_none() {
            camera.position_m = Some(self.position_m);
            camera.rpy_deg.get_or_insert(self.rpy_deg);
        }
        (camera.position_m, camera.rpy_deg) == (Some(self.position_m), Some(self.rpy_deg))
    }
}
