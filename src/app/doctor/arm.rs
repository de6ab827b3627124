//! The arm's servos, one by one. It only reads.

use anyhow::{bail, ensure};

use super::{Findings, Verdict};
use crate::config::ArmConfig;
use crate::drivers::Interrupt;
use crate::drivers::feetech::register::{self, alarm};
use crate::drivers::feetech::{Block, Bus, Calibration, Feedback, Priority, Servo, ServoCalibration};
use crate::drivers::wire::Serial;

const NONE_ANSWERS: &str = "no servo answers. Plug in the arm's power supply, for USB does not feed the servos. On a \
    Waveshare board, put both jumpers on B. New servos need `reins calibrate arm --set-ids`";

pub fn examine(
    report: &mut Findings,
    wire: Box<dyn Serial>,
    config: &ArmConfig,
    check_calibration: impl FnOnce(&Calibration) -> anyhow::Result<String>,
) -> Option<Calibration> {
    let everything = [register::FIRMWARE_MAJOR, register::STATUS];
    let mut bus = report.need("servos", Bus::open(wire, Interrupt::default()))?;
    let blocks = report.need("servos", bus.read_those_present(&Servo::ALL, everything, Priority::Routine))?;
    if blocks.iter().all(Option::is_none) {
        let garbled = Servo::ALL.into_iter().find(|&servo| bus.is_garbled(servo));
        report.add("servos", Verdict::Failure, garbled.map_or(NONE_ANSWERS.to_owned(), bad_checksums));
        return None;
    }
    for (servo, block) in Servo::ALL.into_iter().zip(&blocks) {
        match block {
            None if bus.is_garbled(servo) => report.add(&servo.to_string(), Verdict::Failure, bad_checksums(servo)),
            block => report.check(&servo.to_string(), examine_servo(servo, block.as_ref(), config)),
        }
    }
    let blocks: Vec<Block> = blocks.into_iter().flatten().collect();
    if blocks.iter().any(|block| firmware(block) != firmware(&blocks[0])) {
        let message = "the servos differ, which LeRobot refuses; update them with Feetech's FD program";
        report.add("firmware", Verdict::Warning, message);
    }
    let all = <&[Block; 6]>::try_from(&blocks[..]).ok()?;
    let stored = report.need("arm calibration", Calibration::new(all.each_ref().map(ServoCalibration::stored_in)))?;
    report.check("arm calibration", check_calibration(&stored));
    Some(stored)
}

fn bad_checksums(servo: Servo) -> String {
    format!(
        "the replies of servo {} arrive with bad checksums. Several servos may share that ID, as new ones do: run \
         `reins calibrate arm --set-ids`. Otherwise check the cables, and end any other program that uses the port",
        servo.id()
    )
}

fn firmware(block: &Block) -> String {
    format!("{}.{}", block.get(register::FIRMWARE_MAJOR), block.get(register::FIRMWARE_MINOR))
}

fn examine_servo(servo: Servo, block: Option<&Block>, config: &ArmConfig) -> anyhow::Result<String> {
    let id = servo.id();
    let Some(block) = block else {
        bail!("servo {id} does not answer. Check its cable. If it is new, run `reins calibrate arm --set-ids`");
    };
    let feedback = Feedback::from_block(block);
    let (health, model, mode) =
        (feedback.health(block.get(register::MAX_VOLTAGE)), block.get(register::MODEL), block.get(register::MODE));
    let [min, max] = [register::MIN_VOLTAGE, register::MAX_VOLTAGE].map(|limit| f64::from(block.get(limit)) / 10.0);
    let (volts, celsius) = (health.volts, health.celsius);
    ensure!(model == register::STS3215, "servo {id} is model {model}; reins drives only the STS3215");
    ensure!(
        feedback.alarms & alarm::VOLTAGE == 0 && (min..=max).contains(&volts),
        "servo {id} gets {volts} V, and takes {min} to {max} V. Unplug the supply, and use the one made for it"
    );
    ensure!(
        !health.overheated && celsius < config.max_temperature_c,
        "servo {id} is too hot, at {celsius} °C. Switch the arm off and let it cool"
    );
    ensure!(!health.overloaded, "servo {id} is overloaded. Free the joint, then switch the arm off and on");
    ensure!(mode == 0, "servo {id} is in mode {mode}, not 0; run `reins calibrate arm`");
    if let Some(fault) = feedback.position_fault() {
        bail!("servo {id} {fault}. If switching the arm off and on does not cure that, replace the servo");
    }
    let torque = if feedback.powered { "on" } else { "off" };
    Ok(format!("servo {id}, STS3215, firmware {}, {volts} V, {celsius} °C, torque {torque}", firmware(block)))
}
