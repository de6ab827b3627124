//! The car's HAT and sensors. It only reads.

use anyhow::{Context, anyhow};

use super::{Findings, Verdict};
use crate::app::hardware::NO_CLIFF_LEVELS;
use crate::base::battery::FLAT_VOLTS;
use crate::drivers::robot_hat::protocol::{BATTERY, BATTERY_VOLTS_PER_COUNT};
use crate::drivers::robot_hat::{CarCalibration, Mcu, Ultrasonic};
use crate::drivers::wire::{EchoTimer, I2c};
use crate::drivers::{Interrupt, RangeSensor};
use crate::model::{Echo, Time};

/// The voltage at which the HAT's last battery LED goes out.
const LOW_VOLTS: f64 = 7.15;

pub fn examine_hat(report: &mut Findings, wire: Box<dyn I2c>, calibration: Option<&CarCalibration>) {
    let mut mcu = Mcu::new(wire, Interrupt::default());
    let read = mcu.grayscale().and_then(|floor| Ok((floor, mcu.read_adc(BATTERY)?)));
    let read = read.map_err(|error| anyhow!("{error}. Seat it on the header, and switch its power off and on. A Fusion HAT, at 0x17, is not one that reins drives"));
    let Some((floor, battery)) = report.need("hat", read) else { return };
    report.add("hat", Verdict::Ok, "a Robot HAT answers, and does not say that it is another than the v4");
    let Some(floor) = report.need("grayscale", floor.context("the HAT has just restarted; try again")) else { return };

    let volts = f64::from(battery) * BATTERY_VOLTS_PER_COUNT;
    match volts {
        ..FLAT_VOLTS => {
            report.add("battery", Verdict::Failure, format!("{volts:.1} V. Charge it, and switch the HAT on"))
        }
        ..LOW_VOLTS => report.add("battery", Verdict::Warning, format!("{volts:.1} V. Charge it soon")),
        _ => report.add("battery", Verdict::Ok, format!("{volts:.1} V")),
    }
    let Some(calibration) = calibration else { return };
    let (verdict, meaning) = match calibration.cliff_levels {
        None => (Verdict::Warning, NO_CLIFF_LEVELS),
        Some(levels) if floor.iter().zip(levels).all(|(&reading, level)| f64::from(reading) > level) => {
            (Verdict::Ok, "that is floor")
        }
        Some(_) => (Verdict::Failure, "that is a cliff. On a floor, check the cable, then run `reins calibrate car`"),
    };
    report.add("grayscale", verdict, format!("{floor:?}: {meaning}"));
}

pub fn examine_ultrasonic(report: &mut Findings, wire: Box<dyn EchoTimer>) {
    let (verdict, message) = match Ultrasonic::new(wire).measure(Time::ZERO) {
        Echo::Distance(metres) => (Verdict::Ok, format!("{:.0} cm", metres * 100.0)),
        Echo::Nothing => {
            (Verdict::Warning, "no echo. Face the car to a wall; if it stays so, check the cable on D2 and D3".into())
        }
        Echo::Fault(fault) => (Verdict::Failure, fault),
    };
    report.add("ultrasonic", verdict, message);
}
