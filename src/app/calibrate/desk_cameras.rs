//! The cameras' part of `reins calibrate desk`.

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use serde_json::json;

use super::camera::capture;
use super::{FOLDED_ASIDE, Person};
use crate::config::{BaseDriver, CameraConfig, Carrier, Config};
use crate::desk::{CameraProblem, Found, Landmarks, MeasuredCamera, fit_camera};
use crate::drivers::camera::{Flips, Mount, lens_of};
use crate::model::{Frames, Point, rounded};

const TRIES: usize = 3;
/// The name given to a camera that reins found by itself.
const FOUND_NAME: &str = "table";
const CLEAR: &str =
    "Fold the arm, swing it to one side so that the camera sees the whole sheet, and let go. Press Enter.";

pub struct DeskSetup<'a> {
    /// Where the sheet's origin lies.
    pub origin: Point,
    /// Where the arm's links are now.
    pub links: &'a mut dyn FnMut() -> anyhow::Result<Frames>,
}

struct Candidate {
    name: String,
    camera: CameraConfig,
    found: Option<Found>,
}

/// Replaces each camera's measurement, and gives a sentence about each.
pub fn measure(
    config: &Config,
    measured: &mut BTreeMap<String, MeasuredCamera>,
    setup: &mut DeskSetup,
    person: &mut impl Person,
) -> anyhow::Result<Vec<String>> {
    let (mut waiting, mut remarks) = (candidates(config, person)?, Vec::new());
    if waiting.is_empty() {
        return Ok(vec![
            "No camera was measured. To add one, plug it in and run `reins calibrate desk --cameras-only`.".into(),
        ]);
    }
    let mut problems = Vec::new();
    for _ in 0..TRIES {
        let words = [problems.as_slice(), &[CLEAR.to_owned()]].concat().join("\n");
        person.ask_step(json!({"ask": "clear", "again": !problems.is_empty()}), &words)?;
        person.rehearse(FOLDED_ASIDE)?;
        problems.clear();
        for candidate in std::mem::take(&mut waiting) {
            let name = &candidate.name;
            match candidate.measure(config, setup) {
                Ok(camera) => {
                    let [x, y, z] = camera.position_m.map(|metres| rounded(metres, 3));
                    let fit = camera.error_px;
                    remarks.push(format!("The camera {name} is at x {x}, y {y}, z {z} m, and fits to {fit} pixels."));
                    if candidate.camera.position_m.is_some() {
                        remarks.push(format!("The config sets cameras.{name}.position_m, which overrides that."));
                    }
                    measured.insert(name.clone(), camera);
                }
                // Nothing says that this one is meant to watch the table.
                Err(error)
                    if candidate.camera.fixed_to.is_none()
                        && error.downcast_ref() == Some(&CameraProblem::TooFewMarkers(0)) =>
                {
                    remarks.push(format!("The camera {name} does not see the sheet, and was left out."));
                }
                Err(error) => {
                    problems.push(format!("The camera {name} was not measured: {error:#}."));
                    waiting.push(candidate);
                }
            }
        }
        if waiting.is_empty() {
            return Ok(remarks);
        }
    }
    bail!("{}", problems.join(" ").trim_end_matches('.'))
}

/// The config's cameras that stand by the arm. If it has none, one that is plugged in is offered.
fn candidates(config: &Config, person: &mut impl Person) -> anyhow::Result<Vec<Candidate>> {
    let has_car = config.base_driver() != BaseDriver::None;
    let by_arm = |camera: &CameraConfig| camera.fixed_to.map_or(!has_car, |carrier| carrier == Carrier::ArmBase);
    let configured =
        config.cameras().into_iter().filter(|(_, camera)| by_arm(camera) && config.arm.rehearsal.is_none());
    let configured: Vec<_> = configured.map(|(name, camera)| Candidate { name, camera, found: None }).collect();
    if !configured.is_empty() || config.cameras.contains_key(FOUND_NAME) {
        return Ok(configured);
    }
    let found = if config.arm.rehearsal.is_some() { Some(Found::Simulated) } else { offer_usb_camera(config, person)? };
    let candidate =
        |found: Found| Candidate { name: FOUND_NAME.into(), camera: found.config(&config.arm), found: Some(found) };
    Ok(found.map(candidate).into_iter().collect())
}

#[cfg(target_os = "linux")]
fn offer_usb_camera(config: &Config, person: &mut impl Person) -> anyhow::Result<Option<Found>> {
    let taken: Vec<_> =
        config.cameras().values().filter_map(|camera| camera.v4l2_device()?.canonicalize().ok()).collect();
    for (name, device) in crate::drivers::camera::usb_cameras() {
        if device.canonicalize().is_ok_and(|device| taken.contains(&device)) {
            continue;
        }
        let path = device.display();
        let question =
            format!("Found the camera {name:?} at {path}. Does it stand by the arm and watch the table? [Y/n]");
        if !person.ask_step(json!({"ask": "camera", "name": name, "device": device}), &question)?.starts_with('n') {
            return Ok(Some(Found::Usb(device)));
        }
    }
    Ok(None)
}

#[cfg(not(target_os = "linux"))]
fn offer_usb_camera(_: &Config, _: &mut impl Person) -> anyhow::Result<Option<Found>> {
    Ok(None)
}

impl Candidate {
    fn measure(&self, config: &Config, setup: &mut DeskSetup) -> anyhow::Result<MeasuredCamera> {
        let Self { name, camera, found } = self;
        let pictures = capture(config, name, camera.clone(), Flips::upright(camera))?;
        let picture = pictures.first().context("it gave no picture")?;
        let known_lens = lens_of(camera)?.map(|lens| lens.scaled_to(picture.width(), picture.height())).transpose()?;
        let fit = fit_camera(&pictures, known_lens, setup.origin)?;
        let (position_m, rpy_deg) = Mount::keys_for(fit.pose);
        Ok(MeasuredCamera {
            found: found.clone(),
            asked_px: [camera.width, camera.height],
            size_px: [picture.width(), picture.height()],
            upside_down: camera.vflip,
            fov_deg: known_lens.is_none().then(|| rounded(fit.lens.fov().to_degrees(), 3)),
            radial_distortion: rounded(fit.lens.distortion().coefficients()[0], 4),
            position_m,
            rpy_deg,
            error_px: rounded(fit.error, 2),
            landmarks: Landmarks::pick(picture, &fit.lens, fit.pose, &(setup.links)()?, setup.origin.z),
        })
    }
}
