//! Finds and opens the real devices that a config names, and makes them safe without a server.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::guard::Guard;
use crate::config::{ArmConfig, ArmDriver, BaseConfig, BaseDriver, Config};
use crate::drivers::feetech::{Calibration, FeetechArm, calibration_file};
use crate::drivers::port::{ArmPort, HatPort, find_arm_port};
use crate::drivers::robot_hat::calibration_file::{CarFile, first_in_use, usual_paths};
use crate::drivers::robot_hat::{Car, HatWires, Mcu, Ultrasonic};
use crate::drivers::wire::{Button, Line};
use crate::drivers::{ArmDevice, BaseDevice, Interrupt, RangeSensor};
use crate::model::BaseLimits;
use crate::sim::Simulator;

pub const NO_CLIFF_LEVELS: &str = "no cliff levels are set, so a drop is whatever reads under a fifth of the floor on \
    which the car has rested. If a dark patch stops it, or the floor is too dark, run `reins calibrate car`";

/// Settles what the config leaves to this machine, so that a stop from any folder finds the same devices.
pub fn resolve(config: &mut Config) -> anyhow::Result<()> {
    if config.base_driver() != BaseDriver::None {
        config.base.lower_limits(|name| std::env::var(name).ok()).map_err(anyhow::Error::msg)?;
    }
    if config.arm_driver() == ArmDriver::Feetech {
        config.arm.port = Some(std::path::absolute(arm_port(&config.arm)?)?);
    }
    if config.base_driver() == BaseDriver::RobotHat {
        config.base.i2c = Some(std::path::absolute(config.base.i2c())?);
        let file = car_file(&config.base)?;
        if let Some(measured) = file.scale() {
            config.base.adopt_speeds(measured);
        }
        file.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        if file.calibration.cliff_levels.is_none() {
            tracing::warn!("{NO_CLIFF_LEVELS}");
        }
        tracing::info!("the car's calibration: {}", car_origin(&config.base)?);
    }
    Ok(())
}

pub fn arm_port(arm: &ArmConfig) -> std::io::Result<PathBuf> {
    arm.port.clone().map_or_else(find_arm_port, Ok)
}

/// Checks what the servos store against the owner's file, and says where the calibration is from.
pub fn check_calibration(arm: &ArmConfig, stored: &Calibration) -> anyhow::Result<String> {
    calibration_file::check(arm.calibration.as_deref(), calibration_file::root(std::env::var_os).as_deref(), stored)
}

/// Opens the arm's servos, without checking their calibration against the owner's file.
pub fn open_servos(arm: &ArmConfig) -> anyhow::Result<FeetechArm> {
    Ok(FeetechArm::open(Box::new(ArmPort::open(&arm_port(arm)?)?), Interrupt::default())?)
}

pub fn open_arm(arm: &ArmConfig, interrupt: Interrupt) -> anyhow::Result<Box<dyn ArmDevice>> {
    let port = arm_port(arm)?;
    let device = FeetechArm::open(Box::new(ArmPort::open(&port)?), interrupt)?;
    let origin = check_calibration(arm, device.calibration())?;
    tracing::info!("the arm is on {}; its calibration: {origin}", port.display());
    Ok(Box::new(device))
}

/// The car's calibration file, if there is one. One that the config names need not exist yet.
pub fn car_path(base: &BaseConfig) -> anyhow::Result<Option<PathBuf>> {
    base.calibration.clone().map_or_else(|| Ok(first_in_use(&usual_paths())?.cloned()), |named| Ok(Some(named)))
}

pub fn car_file(base: &BaseConfig) -> anyhow::Result<CarFile> {
    car_path(base)?.map_or_else(|| Ok(CarFile::default()), |path| CarFile::load(&path))
}

/// Says in words where the car's calibration comes from.
pub fn car_origin(base: &BaseConfig) -> anyhow::Result<String> {
    Ok(car_path(base)?.map_or("no file has one, so nothing is trimmed".to_owned(), |path| path.display().to_string()))
}

type OpenCar = (Box<dyn BaseDevice>, Box<dyn RangeSensor>, Guard);

/// Opens the car, under a guard. `latch` is where the guard leaves a stop if this process dies while the wheels turn.
pub fn open_car(
    base: &BaseConfig,
    limits: &BaseLimits,
    interrupt: Interrupt,
    latch: Option<&Path>,
) -> anyhow::Result<OpenCar> {
    let calibration = car_file(base)?.calibration;
    let hat = HatPort::at(base.i2c())?;
    let lock = hat.lock()?;
    // Taking the direction lines could turn round wheels that a killed program left running.
    let _tried_again_below = Mcu::new(hat.i2c()?, interrupt.clone()).zero_motors();
    let wires = HatWires { i2c: hat.i2c()?, directions: hat.direction_lines()?, reset: hat.reset_line()? };
    let car = Car::open(wires, calibration, limits, interrupt)?;
    let range = Box::new(Ultrasonic::new(hat.echo_timer()?));
    let guard = Guard::start(base.i2c(), latch).context("cannot start the guard")?;
    Ok((guard.watch_over(car, lock), range, guard))
}

/// The HAT's button and the switch of its speaker, each if there is one.
pub type Peripherals = (Option<Box<dyn Button>>, Option<Box<dyn Line>>);

/// Opens the peripherals. A stop button that might not work is worse than none, so that is an error.
/// The speaker's line is taken only for a voice, because other programs use it too.
pub fn peripherals(config: &Config, simulator: Option<&Simulator>) -> anyhow::Result<Peripherals> {
    match (config.base_driver(), simulator) {
        (BaseDriver::Sim, Some(simulator)) => Ok((Some(simulator.button()), Some(simulator.speaker_line()))),
        (BaseDriver::RobotHat, _) => {
            let hat = HatPort::at(config.base.i2c())?;
            let speaker = config.notices.voice.first().map(|_| hat.speaker_line()).transpose();
            let button = hat.button().context("cannot watch the stop button")?;
            Ok((Some(button), speaker.context("cannot use the speaker")?))
        }
        _ => Ok((None, None)),
    }
}

pub fn zero_wheels(base: &BaseConfig) -> anyhow::Result<&'static str> {
    Mcu::new(HatPort::at(base.i2c())?.i2c()?, Interrupt::default()).zero_motors_twice()?;
    Ok("the wheels are at zero")
}
