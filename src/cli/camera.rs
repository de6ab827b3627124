//! The flags of `reins calibrate camera`.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use super::Connection;
use super::settings::Settings;
use crate::app::{self, Target};
use crate::config::Config;
use crate::model::Point;

#[derive(Args)]
pub struct CameraTask {
    #[command(flatten)]
    settings: Settings,
    /// Save the marker as a page to print at true size, and measure nothing
    #[arg(long, value_name = "FILE.svg", conflicts_with_all = ["at", "camera", "yaw_deg", "upright"])]
    print: Option<PathBuf>,
    /// The marker's middle, in metres from the arm's base or from the floor under the car's rear axle
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true, required_unless_present = "print")]
    at: Option<Point>,
    /// Where its top points, counter-clockwise from forward [default: 0]; if upright, where it faces [default: 180]
    #[arg(long, value_name = "DEGREES", value_parser = finite, allow_hyphen_values = true)]
    yaw_deg: Option<f64>,
    /// The marker stands the right way up, as on a wall, instead of lying flat
    #[arg(long)]
    upright: bool,
    /// The marker's id
    #[arg(long, default_value_t = 0)]
    id: u16,
    /// The side of its black square, in metres
    #[arg(long, value_name = "METRES", value_parser = side, default_value_t = 0.1)]
    size_m: f64,
    /// Which camera, if there are several
    #[arg(long, value_name = "NAME")]
    camera: Option<String>,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number such as 0.2")
}

fn side(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|side| (0.005..=1.0).contains(side)).ok_or("expected metres, in the range 0.005 to 1")
}

fn point(text: &str) -> Result<Point, &'static str> {
    let numbers = text.split(',').map(finite).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    <[f64; 3]>::try_from(numbers).map(Point::from).map_err(|_| "expected three numbers, such as 0.2,0,0")
}

impl CameraTask {
    pub fn run(self, connection: &Connection) -> anyhow::Result<()> {
        let Self { settings, print, at, yaw_deg, upright, id, size_m: size, camera } = self;
        let served = if settings.is_empty() { connection.folder()?.last_server() } else { None };
        let served = served.map(|last| Config::restore(last.config)).transpose()?;
        if let Some(file) = print {
            return app::print_marker(&served.map_or_else(|| settings.load("sim"), Ok)?, id, size, &file);
        }
        let (config, server) = match settings.is_empty() {
            true => (served.context("start `reins serve` first, or give --config")?, Some(connection.client()?)),
            false => (settings.load("sim")?, None),
        };
        let yaw = yaw_deg.unwrap_or(if upright { 180.0 } else { 0.0 }).to_radians();
        let target = Target { id, size, at: at.unwrap_or_default(), yaw, upright };
        app::calibrate_camera(&config, server.as_ref(), camera.as_deref(), &target, connection.json)
    }
}
