//! `reins calibrate camera`: where a camera is, from one marker at a known place.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use glam::{DAffine3, DVec2, DVec3};
use serde_json::{Value, json};

use crate::app::cameras::camera_parts;
use crate::app::serve::start_simulator;
use crate::client::{self, Client};
use crate::config::{CameraConfig, Carrier, Config};
use crate::drivers::camera::{Flips, Mount, lens_of};
use crate::model::{Clock, Joints, Point, SteadyClock, rounded};
use crate::tools::Answer;
use crate::vision::{Dictionary, Known, Picture, detect, marker_pose};

/// The corners are averaged over this many pictures.
const PICTURES: usize = 4;
/// How many pixels a corner may drift between pictures before it counts as having moved.
const MAX_DRIFT: f64 = 2.0;
/// The largest reprojection error, in pixels. A worse fit comes from a wrong lens or a bent sheet.
const MAX_REPROJECTION_ERROR: f64 = 1.5;

/// The marker that the camera is shown.
pub struct Target {
    pub id: u16,
    pub size: f64,
    /// Its middle, in the arm's base frame or the car's.
    pub at: Point,
    /// Where its top points if it lies, and where it faces if it stands.
    pub yaw: f64,
    pub upright: bool,
}

impl Target {
    fn pose(&self) -> DAffine3 {
        let along = DVec2::from_angle(self.yaw).extend(0.0);
        let (top, face) = if self.upright { (DVec3::Z, along) } else { (along, DVec3::Z) };
        DAffine3::from_cols(top.cross(face), top, face, self.at)
    }
}

/// Writes a page on which the marker has its true size.
pub fn print_marker(config: &Config, id: u16, size: f64, file: &Path) -> anyhow::Result<()> {
    let page = config.markers.dictionary.parse::<Dictionary>()?.marker(id)?.to_svg(size)?;
    ensure!(file.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("svg")), "the file's name must end in .svg");
    std::fs::write(file, page).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(writeln!(std::io::stdout(), "Saved {}. Open it in a browser, and print it at 100%.", file.display())?)
}

/// Finds a camera's pose and prints it. Nothing moves, and no file changes. With no `server`, it opens the camera.
pub fn calibrate_camera(
    config: &Config,
    server: Option<&Client>,
    name: Option<&str>,
    target: &Target,
    as_json: bool,
) -> anyhow::Result<()> {
    let (name, camera) = chosen(config, name)?;
    let carrier = camera.fixed_to.with_context(|| format!("set cameras.{name}.fixed_to first"))?;
    let lens = lens_of(&camera)?.with_context(|| format!("set cameras.{name}.camera_info or .fov_deg first"))?;
    let carried = match (carrier, server) {
        (Carrier::Gripper, Some(server)) => config.arm.model().tip_frame(&joints(config, server)?),
        (Carrier::Gripper, None) => bail!("a camera on the gripper needs the running server: leave out --config"),
        _ => DAffine3::IDENTITY,
    };
    let flips = Flips::upright(&camera);
    let pictures = match server {
        Some(server) => (0..PICTURES).map(|_| snapshot(server, &name, flips)).collect(),
        None => capture(config, &name, camera, flips),
    }?;
    let corners = corners(&pictures, config.markers.dictionary.parse()?, target.id)?;
    let lens = lens.scaled_to(pictures[0].width(), pictures[0].height())?;
    let seen = marker_pose(&lens, &corners, target.size, Known::Nothing).context("the marker's corners fit no pose")?;
    let misfit = rounded(seen.best.error, 2);
    ensure!(
        misfit <= MAX_REPROJECTION_ERROR,
        "the corners fit badly ({misfit} px); flatten the sheet, and check the lens's setting"
    );
    ensure!(
        seen.rival.is_none(),
        "the picture does not show which way the marker is tilted; use a larger one, or put it nearer and at a slant"
    );

    let (position, rpy) = Mount::keys_for(carried.inverse() * seen.best.camera(target.pose()));
    let found = json!({"ok": true, "camera": name, "position_m": position, "rpy_deg": rpy, "fit_px": misfit});
    let result = match as_json {
        true => found.to_string(),
        false => format!(
            "# The corners fit to {misfit} px. Put these two keys in your config, and start the server again.\n\
             cameras:\n  {name}:\n    position_m: {position:?}\n    rpy_deg: {rpy:?}"
        ),
    };
    Ok(writeln!(std::io::stdout(), "{result}")?)
}

fn chosen(config: &Config, name: Option<&str>) -> anyhow::Result<(String, CameraConfig)> {
    let mut cameras = config.cameras();
    let names = cameras.keys().cloned().collect::<Vec<_>>().join(", ");
    ensure!(!cameras.is_empty(), "the config has no cameras; see docs/how-to/vision.md");
    match name {
        Some(name) => cameras.remove_entry(&name.to_lowercase()),
        None => cameras.pop_first().filter(|_| cameras.is_empty()),
    }
    .with_context(|| format!("give --camera with one of: {names}"))
}

fn ask(server: &Client, tool: &str, arguments: Value) -> anyhow::Result<Answer> {
    let answer = server.call(tool, arguments)?;
    ensure!(answer.is_ok(), "{}", answer.words());
    Ok(answer)
}

fn joints(config: &Config, server: &Client) -> anyhow::Result<Joints> {
    let status = ask(server, "get_status", json!({}))?;
    let limits = config.limits().arm.context("this robot has no arm")?;
    let angles = limits.joints.iter().map(|joint| Some(status.get("joints_deg")[&joint.name].as_f64()?.to_radians()));
    angles.collect::<Option<_>>().context("the arm does not answer")
}

fn snapshot(server: &Client, name: &str, flips: Flips) -> anyhow::Result<Picture> {
    let answer = ask(server, "snapshot", json!({"camera": name, "hflip": flips.horizontal, "vflip": flips.vertical}))?;
    Ok(Picture::decode(&client::best_jpeg(answer.pictures().first().context("the server sent no picture")?))?)
}

pub(super) fn capture(config: &Config, name: &str, camera: CameraConfig, flips: Flips) -> anyhow::Result<Vec<Picture>> {
    let clock: Arc<dyn Clock> = Arc::new(SteadyClock);
    let simulator = start_simulator(config, &clock)?;
    let mut camera = camera_parts(name.to_owned(), camera, simulator.as_ref())?;
    (0..PICTURES).map(|_| camera.device.capture(flips).context("the camera gave no picture")).collect()
}

fn corners(pictures: &[Picture], dictionary: Dictionary, id: u16) -> anyhow::Result<[DVec2; 4]> {
    let in_picture = |picture| {
        let (asked, others): (Vec<_>, Vec<_>) = detect(picture, dictionary).into_iter().partition(|seen| seen.id == id);
        let others: Vec<u16> = others.iter().map(|seen| seen.id).collect();
        match &asked[..] {
            [marker] => Ok(marker.corners),
            [] => bail!("the camera sees no marker {id} of {dictionary} with its margin, only the ids {others:?}"),
            _ => bail!("the camera sees marker {id} more than once; take the others away"),
        }
    };
    let seen = pictures.iter().map(in_picture).collect::<anyhow::Result<Vec<_>>>()?;
    let mean = [0, 1, 2, 3].map(|corner| seen.iter().map(|each| each[corner]).sum::<DVec2>() / seen.len() as f64);
    let still = seen.iter().all(|each| each.iter().zip(mean).all(|(corner, mean)| corner.distance(mean) <= MAX_DRIFT));
    ensure!(still, "the marker or the camera moved; keep both still");
    Ok(mean)
}
