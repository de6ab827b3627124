//! The real drivers on the simulator's wires.

use std::collections::VecDeque;

use reins_drivers::feetech::{Calibration, FeetechArm};
use reins_drivers::robot_hat::{Car, CarCalibration, HatWires, Ultrasonic};
use reins_drivers::wire::{Button, EchoTimer, Line, Serial};
use reins_drivers::{ArmDevice, BaseDevice, DeviceError, Interrupt, RangeSensor};
use reins_model::BaseLimits;

use super::Simulator;
use super::car::{CLIFF_LEVELS, LINE_LEVELS};
use super::wires::{DirectionLine, HatWire, ResetLine, SerialWire, SpeakerLine};

type BaseAndRange = (Box<dyn BaseDevice>, Box<dyn RangeSensor>);

impl Simulator {
    /// The real driver on an emulated wire. A second call is a restarted server on the same arm.
    pub fn arm(&self, interrupt: Interrupt) -> Result<Box<dyn ArmDevice>, DeviceError> {
        let simulator = self.clone();
        let controlled =
            self.physics().arm.controlled.as_ref().map(|arm| arm.driver(move || simulator.physics().wake()));
        match controlled {
            Some(driver) => Ok(Box::new(driver)),
            None => Ok(Box::new(FeetechArm::open(self.serial(), interrupt)?)),
        }
    }

    /// The car's real drivers on emulated wires.
    pub fn base(&self, limits: &BaseLimits, interrupt: Interrupt) -> Result<BaseAndRange, DeviceError> {
        let car = Car::open(self.hat_wires(), Self::car_calibration(), limits, interrupt)?;
        Ok((Box::new(car), Box::new(Ultrasonic::new(self.echo_timer()))))
    }

    /// The arm's bus. It takes a stream of bytes, cut anywhere.
    pub fn serial(&self) -> Box<dyn Serial> {
        Box::new(SerialWire { simulator: self.clone(), unread: VecDeque::new() })
    }

    pub fn hat_wires(&self) -> HatWires {
        HatWires {
            i2c: Box::new(HatWire(self.clone())),
            directions: [0, 1].map(|motor| Box::new(DirectionLine(self.clone(), motor)) as Box<dyn Line>),
            reset: Box::new(ResetLine(self.clone())),
        }
    }

    pub fn echo_timer(&self) -> Box<dyn EchoTimer> {
        Box::new(HatWire(self.clone()))
    }

    pub fn button(&self) -> Box<dyn Button> {
        Box::new(HatWire(self.clone()))
    }

    pub fn speaker_line(&self) -> Box<dyn Line> {
        Box::new(SpeakerLine(self.clone()))
    }

    pub fn arm_calibration() -> Result<Calibration, DeviceError> {
        Calibration::new(super::calibration::CALIBRATION)
    }

    pub fn car_calibration() -> CarCalibration {
        CarCalibration { cliff_levels: Some(CLIFF_LEVELS), line_levels: Some(LINE_LEVELS), ..CarCalibration::default() }
    }
}
