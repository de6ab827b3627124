//! The commands for bringing up a real robot, and its stand-in.

use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use clap::Subcommand;
use serde_json::json;

use super::Connection;
use super::camera::CameraTask;
use super::settings::Settings;
use crate::app::{self, ArmTask, DeskTask};
use crate::model::{Code, Refusal, Report};
use crate::tools::Answer;

#[derive(Subcommand)]
pub enum HardwareCommand {
    /// Check the robot without moving it, and say how to fix each failure [default config: the last server's]
    Doctor(Settings),
    /// Calibrate a real robot, step by step
    #[command(subcommand)]
    Calibrate(Calibrate),
    /// Run the simulator as a process of its own, and print a config that drives it like real hardware
    Sim(Settings),
    /// Started by a server that drives a real car
    #[command(hide = true)]
    Guard {
        #[arg(long)]
        i2c: PathBuf,
        #[arg(long)]
        latch: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum Calibrate {
    /// Measure an SO-101's ranges, store them in its servos, and write a file that LeRobot reads too
    Arm {
        #[command(flatten)]
        settings: Settings,
        /// The file's name, which is LeRobot's --robot.id
        #[arg(long, value_name = "NAME", default_value = "reins")]
        id: String,
        /// Store this LeRobot calibration in the servos instead
        #[arg(long, value_name = "FILE", conflicts_with = "id")]
        from: Option<PathBuf>,
        /// Save the servos' calibration to this new file, instead of measuring
        #[arg(long, value_name = "FILE", conflicts_with_all = ["id", "from", "set_ids"])]
        export: Option<PathBuf>,
        /// Give six new servos their IDs instead, one at a time
        #[arg(long, conflicts_with_all = ["id", "from"])]
        set_ids: bool,
    },
    /// Measure an SO-101's joint zeros, and its cameras' lenses and positions, with one printed sheet [default config:
    /// so101]
    Desk {
        #[command(flatten)]
        settings: Settings,
        /// Save the sheet as .pdf, .svg or .png, and measure nothing
        #[arg(long, value_name = "FILE")]
        print: Option<PathBuf>,
        /// Keep the joints' zeros, and measure only the cameras. Use this after a camera has moved
        #[arg(long, conflicts_with = "print")]
        cameras_only: bool,
    },
    /// Set a PiCar-X's trims, motor directions, cliff and line levels, and speeds, in its picar-x.conf
    Car(Settings),
    /// Find where a camera is from one marker at a known place, or print a marker [default config: the running server's]
    Camera(CameraTask),
}

impl HardwareCommand {
    pub fn run(self, connection: &Connection) -> anyhow::Result<()> {
        match self {
            Self::Doctor(settings) => settings.doctor(connection),
            Self::Calibrate(Calibrate::Arm { settings, id, from, export, set_ids }) => {
                let task =
                    set_ids.then_some(ArmTask::Number).or(from.map(ArmTask::Restore)).or(export.map(ArmTask::Export));
                app::calibrate_arm(&settings.load("so101")?, task.unwrap_or(ArmTask::Sweep { id }))
            }
            Self::Calibrate(Calibrate::Desk { settings, print, cameras_only }) => {
                let task = DeskTask { cameras_only, json: connection.json };
                let measure = || app::calibrate_desk(&settings.load("so101")?, &connection.folder()?, &task);
                report_desk(print.map_or_else(measure, |file| app::print_sheet(&file)), connection.json)
            }
            Self::Calibrate(Calibrate::Car(settings)) => {
                app::calibrate_car(settings.load("picarx")?, &connection.folder()?)
            }
            Self::Calibrate(Calibrate::Camera(task)) => task.run(connection),
            Self::Sim(settings) => app::sim(settings.load("sim")?),
            Self::Guard { i2c, latch } => app::guard(&i2c, latch),
        }
    }
}

/// Prints how `calibrate desk` ended. A script gets the usual envelope, whatever the ending.
fn report_desk(result: anyhow::Result<Report>, as_json: bool) -> anyhow::Result<()> {
    let (cmd, now) = ("calibrate desk", SystemTime::now());
    let line = match &result {
        Ok(report) if as_json => Answer::ok(cmd, now, json!({}), report.clone()).into_json().to_string(),
        Ok(report) => report.message.clone(),
        Err(error) if as_json => {
            Answer::refused(cmd, now, &Refusal::new(Code::Device, format!("{error:#}."))).into_json().to_string()
        }
        Err(_) => return result.map(drop),
    };
    writeln!(std::io::stdout(), "{line}")?;
    result.map(drop)
}
