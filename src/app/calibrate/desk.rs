//! `reins calibrate desk`: the joints' zeros and the cameras' places, from one printed sheet. It powers no servo.

use std::f64::consts::FRAC_PI_2;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};

use super::desk_cameras::{self, DeskSetup};
use super::{FOLDED_ASIDE, Person, Terminal};
use crate::app::desk::{DeskStatus, desk_status};
use crate::app::hardware::{check_calibration, open_servos};
use crate::config::{ArmDriver, Config};
use crate::desk::{Desk, Desks, Format, MeasuredCamera, Touch, Verdict, ZeroFit, fit_zeros};
use crate::drivers::feetech::{FeetechArm, Servo};
use crate::drivers::{ArmDevice, ArmReading};
use crate::model::{Clock, Report, SteadyClock, rounded, timestamp};
use crate::sim::Gesture;
use crate::store::StateFolder;
use crate::vision::sheet::{self, DOTS};

/// How many touches may be repeated: of one dot, and in all.
const MAX_REPEATS: (usize, usize) = (2, 6);
const INTRODUCTION: &str = "Stand the arm's base exactly on the outline of the printed sheet, and tape the sheet down flat.\n\
    You will put the very end of the gripper's fixed finger on 12 dots. Keep the gripper shut, with its moving jaw\n\
    on the side away from the base. Hold the finger on the dot while you press Enter.";

pub struct DeskTask {
    /// Keep the zeros that have been measured.
    pub cameras_only: bool,
    pub json: bool,
}

pub fn print_sheet(file: &Path) -> anyhow::Result<Report> {
    let format = file.extension().and_then(|ending| ending.to_str()?.parse::<Format>().ok());
    let format = format.context("the file's name must end in .pdf, .svg or .png")?;
    std::fs::write(file, format.sheet()?).with_context(|| format!("cannot write {}", file.display()))?;
    let message =
        format!("Saved {}. Print it on A4 or Letter at 100%, which is also called actual size.", file.display());
    Ok(Report::new(message, json!({"file": file, "size_m": sheet::size(), "at_m": sheet::middle()})))
}

pub fn calibrate_desk(config: &Config, folder: &StateFolder, task: &DeskTask) -> anyhow::Result<Report> {
    ensure!(
        config.arm_driver() == ArmDriver::Feetech,
        "this config has no real arm; try --config so101, or rehearse with the config that `reins sim` prints"
    );
    // First, so that nobody touches twelve dots in vain.
    folder.create()?;
    let mut desks = Desks::load(folder)?;
    tempfile::tempfile_in(folder.path())
        .with_context(|| format!("cannot write to the state folder {}", folder.path().display()))?;
    let arm = &mut open_servos(&config.arm)?;
    check_calibration(&config.arm, arm.calibration())?;
    let person = &mut Terminal::at_arm(&config.arm, task.json);
    person.rehearse(Gesture::LaySheet)?;
    if read(arm)?.torque {
        person.ask_step(json!({"ask": "hold"}), "Hold the arm, because it is about to go limp. Then press Enter.")?;
        arm.release(SteadyClock.now())?;
    }

    let earlier = match desk_status(&desks, &config.arm, arm.calibration()) {
        DeskStatus::Measured(desk) => Some(desk.clone()),
        _ => None,
    };
    let mut desk = match earlier {
        Some(desk) if task.cameras_only => desk,
        None if task.cameras_only => bail!("this arm's desk has not been measured yet; leave out --cameras-only"),
        earlier => {
            let fit = touch_dots(arm, person, config.arm.table_z)?;
            let desk = Desk {
                measured: timestamp(SystemTime::now()),
                servos: arm.calibration().fingerprint(),
                rehearsed: config.arm.rehearsal.is_some(),
                zero_deg: fit.zero.map(|zero| rounded(zero.to_degrees(), 2)),
                error_mm: rounded(fit.error * 1000.0, 1),
                sheet_origin_m: fit.origin.to_array().map(|metres| rounded(metres, 4)),
                cameras: earlier.map(|desk| desk.cameras).unwrap_or_default(),
            };
            desks.save(folder, desk.clone())?;
            desk
        }
    };

    let model = config.arm.model().with_zero(&desk.zero_deg.map(f64::to_radians));
    let mut links = || read(arm).map(|reading| model.link_frames(&reading.joints, reading.opening));
    let mut setup = DeskSetup { origin: desk.sheet_origin_m.into(), links: &mut links };
    let measured = desk_cameras::measure(config, &mut desk.cameras, &mut setup, person);
    person.rehearse(FOLDED_ASIDE)?;
    desks.save(folder, desk.clone())?;
    let error = desk.error_mm;
    let remarks = measured.with_context(|| {
        format!("the joints' zeros are saved, to {error} mm, and `reins calibrate desk --cameras-only` does the rest")
    })?;
    Ok(summary(config, &desk, remarks))
}

fn read(arm: &mut FeetechArm) -> anyhow::Result<ArmReading> {
    let reading = arm.sense(SteadyClock.now())?;
    reading.fault.clone().map_or(Ok(reading), |fault| bail!(fault))
}

fn touch_dots(arm: &mut FeetechArm, person: &mut impl Person, table_z: f64) -> anyhow::Result<ZeroFit> {
    person.tell(INTRODUCTION);
    let mut touch = |index: usize, complaint: Option<String>| {
        let (dot, number) = (DOTS[index], index + 1);
        let lean = match dot.tilt_deg {
            0.0 => "with the gripper pointing straight down".to_owned(),
            tilt => format!("with the fingers pointing away from the base, about {tilt}° from straight down"),
        };
        let step = json!({"ask": "touch", "at_m": dot.position(), "tilt_deg": dot.tilt_deg, "dot": number, "again": complaint.is_some()});
        let words =
            format!("{}Touch dot {number} of {}, {lean}. Press Enter.", complaint.unwrap_or_default(), DOTS.len());
        person.ask_step(step, &words)?;
        person.rehearse(Gesture::Touch { at_m: dot.position().into(), tilt_deg: dot.tilt_deg })?;
        anyhow::Ok(Touch { dot, joints: read(arm)?.joints })
    };
    let mut touches = (0..DOTS.len()).map(|index| touch(index, None)).collect::<anyhow::Result<Vec<_>>>()?;
    let mut repeats = [0; DOTS.len()];
    loop {
        match fit_zeros(&touches, table_z) {
            Verdict::Fits(fit) if fit.zero[4].abs() > 1.5 * FRAC_PI_2 => bail!(
                "wrist_roll read half a turn from its zero. If the moving jaw was towards the base, start again with it \
                 away from the base. If not, run `reins calibrate arm`, and pose the moving jaw on top"
            ),
            Verdict::Fits(fit) => return Ok(fit),
            Verdict::Disagrees(index, miss) => {
                let complaint = format!("Dot {} disagrees with the others by {:.0} mm. ", index + 1, miss * 1000.0);
                repeats[index] += 1;
                ensure!(
                    repeats[index] <= MAX_REPEATS.0 && repeats.iter().sum::<usize>() <= MAX_REPEATS.1,
                    "{complaint}Nothing was saved. Check that the sheet lies flat and that no screw of the arm is loose, and start again"
                );
                touches[index] = touch(index, Some(complaint))?;
            }
            Verdict::WrongScale(scale) => bail!(
                "the sheet was printed at the wrong scale, about {:.0}% of its size. Nothing was saved. Print it again at \
                 100%, with fit to page turned off",
                scale * 100.0
            ),
            Verdict::Nonsense => bail!(
                "the touches do not fit an SO-101 on this sheet, so nothing was saved. Check that the base stands on its \
                 outline, that the sheet was printed at 100% scale, and that the dots are touched in order. If the base \
                 stands higher than the sheet, set arm.table_z. An SO-100 has another shape, and cannot fit"
            ),
        }
    }
}

fn summary(config: &Config, desk: &Desk, mut remarks: Vec<String>) -> Report {
    if desk.zero_deg[4].abs() > 45.0 {
        remarks.push(
            "The zero of wrist_roll is a quarter turn off. reins allows for that, but LeRobot does not.".to_owned(),
        );
    }
    if config.arm.zero_deg.is_some() {
        remarks.push("The config sets arm.zero_deg, which overrides the measured zeros.".to_owned());
    }
    let zeros = || Servo::JOINTS.into_iter().zip(desk.zero_deg);
    let listed = Vec::from_iter(zeros().map(|(servo, zero)| format!("{servo} {zero:.1}°"))).join(", ");
    let head = format!("The desk is measured, with an error of {} mm. The joints' zeros are {listed}.", desk.error_mm);
    remarks.insert(0, head);
    remarks.push("`reins serve` loads this when it starts.".to_owned());
    let outline = |it: &MeasuredCamera| json!({"position_m": it.position_m, "rpy_deg": it.rpy_deg, "fov_deg": it.fov_deg, "error_px": it.error_px});
    let cameras = Value::from_iter(desk.cameras.iter().map(|(name, camera)| (name.clone(), outline(camera))));
    let zeros = Value::from_iter(zeros().map(|(servo, zero)| (servo.to_string(), zero)));
    Report::new(remarks.join("\n"), json!({"error_mm": desk.error_mm, "zero_deg": zeros, "cameras": cameras}))
}
