//! Builds the cameras that a config names. None is opened before its first picture.

use anyhow::{Context, bail};

use super::rehearsal::RehearsalCamera;
use crate::config::{CameraBackend, CameraConfig, Config};
use crate::drivers::camera::{CameraDevice, Rpicam, lens_of};
use crate::robot::{CameraParts, VisionParts};
use crate::sim::Simulator;

pub fn vision_parts(config: &Config, simulator: Option<&Simulator>) -> anyhow::Result<VisionParts> {
    let cameras = config.cameras().into_iter().map(|(name, camera)| camera_parts(name, camera, simulator));
    let cameras = cameras.collect::<anyhow::Result<_>>()?;
    let (markers, pictures) = (config.markers.clone(), config.pictures.clone());
    Ok(VisionParts { cameras, dictionary: markers.dictionary.parse()?, markers, pictures })
}

pub fn camera_parts(name: String, config: CameraConfig, simulator: Option<&Simulator>) -> anyhow::Result<CameraParts> {
    let unusable = || format!("cannot use the camera {name}");
    let lens = lens_of(&config).with_context(unusable)?;
    let device = device(&name, &config, simulator).with_context(unusable)?;
    Ok(CameraParts { name, config, lens, device })
}

fn device(name: &str, config: &CameraConfig, simulator: Option<&Simulator>) -> anyhow::Result<Box<dyn CameraDevice>> {
    match config.backend.unwrap_or(CameraBackend::None) {
        CameraBackend::None => bail!("it has no backend"),
        CameraBackend::Sim if !config.is_drawn_here() => {
            Ok(Box::new(RehearsalCamera(config.device.clone().unwrap_or_default())))
        }
        CameraBackend::Sim => simulator.context("the simulator is not running")?.camera(name),
        CameraBackend::Rpicam => Ok(Box::new(Rpicam(config.clone()))),
        #[cfg(target_os = "linux")]
        CameraBackend::V4l2 => Ok(Box::new(crate::drivers::camera::V4l2(config.clone()))),
        #[cfg(not(target_os = "linux"))]
        CameraBackend::V4l2 => bail!("v4l2 needs Linux"),
        #[cfg(feature = "ros")]
        CameraBackend::Ros => Ok(Box::new(crate::ros::TopicCamera::new(name, config)?)),
        #[cfg(not(feature = "ros"))]
        CameraBackend::Ros => bail!("the backend ros needs a build with ROS"),
    }
}
