//! Calibrates an SO-101 the way LeRobot does. Nothing else in reins writes a servo's EEPROM.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::{FOLDED_ASIDE, PendingFile, Person, Terminal};
use crate::app::hardware::arm_port;
use crate::config::{ArmDriver, Config};
use crate::drivers::Interrupt;
use crate::drivers::feetech::register::{self, Register, TICKS_PER_TURN, phase};
use crate::drivers::feetech::{Bus, Calibration, Priority, Servo, ServoCalibration, calibration_file};
use crate::drivers::port::ArmPort;
use crate::sim::Gesture;

/// What a joint reads in the middle of its range. Neither end is then near the encoder's wrap.
const MIDDLE: i32 = 2047;
const SWEEP_PERIOD: Duration = Duration::from_millis(20);
/// The highest servo ID that is searched for. The limit keeps a search to a few seconds.
const HIGHEST_ID: u8 = 20;

pub enum ArmTask {
    /// Measure the ranges, and save them under this LeRobot robot id.
    Sweep { id: String },
    /// Store a file's calibration in the servos.
    Restore(PathBuf),
    /// Write what the servos store to a new file.
    Export(PathBuf),
    /// Give new servos their IDs.
    Number,
}

pub fn calibrate_arm(config: &Config, task: ArmTask) -> anyhow::Result<()> {
    ensure!(config.arm_driver() == ArmDriver::Feetech, "this config has no real arm; try --config so101");
    let bus = &mut Bus::open(Box::new(ArmPort::open(&arm_port(&config.arm)?)?), Interrupt::default())?;
    let person = &mut Terminal::at_arm(&config.arm, false);
    let root = calibration_file::root(std::env::var_os);
    match task {
        ArmTask::Number => return number(bus, person),
        ArmTask::Export(file) => {
            ensure!(!file.exists(), "{} exists already; name a new file", file.display());
            PendingFile::begin(&file)?.finish(&calibration_file::to_text(&stored(bus)?)?, person)?;
            return Ok(());
        }
        ArmTask::Restore(file) => {
            calibration_file::refuse_leader(&file)?;
            refuse_leader(bus, root.as_deref())?;
            let calibration = calibration_file::load(&file)?;
            go_limp(bus, person)?;
            store(bus, &calibration)?;
        }
        ArmTask::Sweep { id } => {
            ensure!(!id.is_empty() && !id.contains('/'), "--id is a name such as my_arm, not a path");
            let usual = || Some(calibration_file::path_for(root.as_ref()?, &id));
            let path = config.arm.calibration.clone().or_else(usual);
            let path = path.context("there is no home folder; set arm.calibration")?;
            calibration_file::refuse_to_replace(&path)?;
            refuse_leader(bus, root.as_deref())?;
            let pending_file = PendingFile::begin(&path)?;
            let calibration = sweep(bus, person)?;
            pending_file.finish(&calibration_file::to_text(&calibration)?, person)?;
            store(bus, &calibration)?;
        }
    }
    person.tell("The servos have stored the calibration. Now measure the desk, with `reins calibrate desk`.");
    Ok(())
}

fn stored(bus: &mut Bus) -> anyhow::Result<Calibration> {
    let blocks = bus.read(&Servo::ALL, [register::MIN_POSITION, register::HOMING_OFFSET], Priority::Routine)?;
    Ok(Calibration::new(std::array::from_fn(|index| ServoCalibration::stored_in(&blocks[index])))?)
}

/// Fails if this is a leader arm, whose calibration is good and must not be replaced by a follower's.
fn refuse_leader(bus: &mut Bus, root: Option<&Path>) -> anyhow::Result<()> {
    root.zip(stored(bus).ok()).map_or(Ok(()), |(root, stored)| calibration_file::refuse_leader_servos(root, &stored))
}

fn read_all(bus: &mut Bus, register: Register) -> anyhow::Result<[i32; 6]> {
    let blocks = bus.read(&Servo::ALL, [register; 2], Priority::Routine)?;
    Ok(std::array::from_fn(|index| blocks[index].get(register)))
}

fn go_limp(bus: &mut Bus, person: &mut impl Person) -> anyhow::Result<()> {
    let models = read_all(bus, register::MODEL).context("new servos need `reins calibrate arm --set-ids` first")?;
    if let Some((servo, model)) = Servo::ALL.into_iter().zip(models).find(|&(_, model)| model != register::STS3215) {
        bail!("{} is model {model}, not an STS3215", servo.label());
    }
    person.ask("Hold the arm, because it is about to go limp. Then press Enter.")?;
    Ok(bus.release(&Servo::ALL)?)
}

/// Measures each joint's range as the person moves it. It writes no EEPROM, so quitting keeps the old calibration.
pub(super) fn sweep(bus: &mut Bus, person: &mut impl Person) -> anyhow::Result<Calibration> {
    go_limp(bus, person)?;
    let old_offsets = read_all(bus, register::HOMING_OFFSET)?;
    let encoders = |bus: &mut Bus| -> anyhow::Result<[i32; 6]> {
        let positions = read_all(bus, register::POSITION)?;
        Ok(std::array::from_fn(|index| (positions[index] + old_offsets[index]).rem_euclid(TICKS_PER_TURN)))
    };
    person.ask(
        "Put every joint in the middle of its range: upper arm upright, forearm and gripper level and \
         pointing forward, the moving jaw on top. Then press Enter.",
    )?;
    person.rehearse(Gesture::Pose { joints_deg: [0.0; 5], opening: 0.5 })?;
    let middle = |encoder: i32| ServoCalibration {
        homing_offset: (encoder - MIDDLE).min(MIDDLE),
        range_min: MIDDLE,
        range_max: MIDDLE,
    };
    let mut servos = encoders(bus)?.map(middle);
    let roll = &mut servos[Servo::WristRoll.index()];
    (roll.range_min, roll.range_max) = (0, TICKS_PER_TURN - 1);
    person.tell("Move each joint but wrist_roll gently to both its ends, the gripper too. Then press Enter.");
    let mut rehearsed = [(-360.0, 0.0), (360.0, 1.0)]
        .map(|(end, opening)| Gesture::Pose { joints_deg: [end, end, end, end, 0.0], opening })
        .into_iter();
    let mut last_short = Vec::new();
    loop {
        let gesture = rehearsed.next();
        gesture.map(|gesture| person.rehearse(gesture)).transpose()?;
        let done = gesture.is_none() && person.listen(SWEEP_PERIOD)?.is_some();
        for (servo, encoder) in servos.iter_mut().zip(encoders(bus)?) {
            let position = (encoder - servo.homing_offset).rem_euclid(TICKS_PER_TURN);
            (servo.range_min, servo.range_max) = (servo.range_min.min(position), servo.range_max.max(position));
        }
        if !done {
            continue;
        }
        if let Some(unswept) = Servo::ALL.into_iter().find(|servo| !servos[servo.index()].is_swept()) {
            person.tell(&format!("{unswept} has hardly moved. Move it to both its ends, then press Enter."));
            continue;
        }
        // A cable or a clamp may really end a joint's travel early, so a second try that gets no further counts.
        let short = Calibration::short_sweeps(&servos);
        if short.is_empty() || short == last_short {
            break;
        }
        let again =
            "Move each of these to both its hard stops, then press Enter. If it goes no further, just press Enter.";
        person.tell(&format!("The sweep is short: {}. {again}", short.join(", and ")));
        last_short = short;
    }
    person.rehearse(FOLDED_ASIDE)?;
    let calibration = Calibration::new(servos)?;
    for servo in Servo::ALL {
        person.tell(&format!("  {:<13} travels {:.0}°", servo.to_string(), calibration[servo].travel().to_degrees()));
    }
    Ok(calibration)
}

pub(super) fn store(bus: &mut Bus, calibration: &Calibration) -> anyhow::Result<()> {
    // A powered servo would leap when its offset changes.
    bus.release(&Servo::ALL)?;
    let phases = read_all(bus, register::PHASE)?;
    let mut write = |register, value: &dyn Fn(Servo) -> i32| {
        bus.write_confirmed(register, &Servo::ALL.map(|servo| (servo, value(servo))), Priority::Routine)
    };
    write(register::LOCK, &|_| 0)?;
    let written = write(register::MODE, &|_| 0)
        .and_then(|()| write(register::PHASE, &|servo| phases[servo.index()] & !phase::MULTI_TURN))
        .and_then(|()| write(register::HOMING_OFFSET, &|servo| calibration[servo].homing_offset))
        .and_then(|()| write(register::MIN_POSITION, &|servo| calibration[servo].range_min))
        .and_then(|()| write(register::MAX_POSITION, &|servo| calibration[servo].range_max));
    let locked = write(register::LOCK, &|_| 1);
    written.and(locked).context("the servos have stored only part of it; finish with `reins calibrate arm --from FILE`")
}

fn answers(bus: &mut Bus, id: u8) -> anyhow::Result<bool> {
    Ok(bus.ping(id)?.is_some() || bus.ping(id)?.is_some() || bus.ping(id)?.is_some())
}

/// Gives each servo its ID. New servos all have ID 1, so they can be told apart only one at a time.
pub(super) fn number(bus: &mut Bus, person: &mut impl Person) -> anyhow::Result<()> {
    for servo in Servo::ALL.into_iter().rev() {
        let mut question = format!("Connect the board to the {servo} servo alone. Then press Enter.");
        let old = loop {
            person.ask(&question)?;
            let mut found = Vec::new();
            for id in 0..=HIGHEST_ID {
                found.extend(answers(bus, id)?.then_some(id));
            }
            question = match found[..] {
                [only] => break only,
                [] => "No servo answers clearly. Check the power, and that just one is connected. Press Enter.".into(),
                _ => format!("Servos {found:?} answer. Leave only {servo} connected, then press Enter."),
            };
        };
        if old != servo.id() {
            bus.write(old, register::LOCK, 0)?;
            // The reply may come under either ID. The next write shows whether the new one took.
            let _ = bus.write(old, register::ID, servo.id().into());
            bus.write(servo.id(), register::LOCK, 1)?;
        }
        person.tell(&format!("{servo} is now servo {}.", servo.id()));
    }
    person.tell("Chain all six together, then run `reins calibrate arm`.");
    Ok(())
}
