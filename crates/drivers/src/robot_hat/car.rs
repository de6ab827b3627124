//! The PiCar-X as a [`BaseDevice`].

use std::io;
use std::time::Duration;

use reins_core::Permit;
use reins_model::{BaseLimits, SpeedScale, Time, rounded};

use super::Mcu;
use super::floor::Floor;
use super::line::read_line;
use super::protocol::{self, FORWARD_LEVELS, GRAYSCALE, GRAYSCALE_AFTER_RESET, MOTORS, motor_count, servo_count};
use crate::wire::{I2c, Line};
use crate::{BaseDevice, BaseReading, DeviceError, Interrupt};

const RESET_PULSE: Duration = Duration::from_millis(10);
/// How long the vendor lets the HAT start. Asked sooner, it could fail and be reset over and over.
const START_UP: Duration = Duration::from_millis(200);
const BATTERY_PERIOD: Duration = Duration::from_secs(1);

pub struct HatWires {
    pub i2c: Box<dyn I2c>,
    /// The motors' direction lines, GPIO23 and GPIO24.
    pub directions: [Box<dyn Line>; 2],
    /// The reset line, GPIO5, which must already be high.
    pub reset: Box<dyn Line>,
}

/// What differs from one car to the next. Trims are in degrees, as the vendor stores them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CarCalibration {
    pub steering_trim: f64,
    pub pan_trim: f64,
    pub tilt_trim: f64,
    /// Whether each of motors 1 and 2 is wired backward.
    pub reversed: [bool; 2],
    /// Motor 1 is on the right.
    pub sides_swapped: bool,
    /// A grayscale reading at or under its level is a cliff. Without levels, the floor's are learnt.
    pub cliff_levels: Option<[f64; 3]>,
    /// Halfway between what each sensor reads on the floor and on a line.
    pub line_levels: Option<[f64; 3]>,
}

pub struct Car {
    mcu: Mcu,
    directions: [Box<dyn Line>; 2],
    reset: Box<dyn Line>,
    calibration: CarCalibration,
    scale: SpeedScale,
    /// Whether the PWM timers are set up. False whenever the HAT may have restarted, which wipes them.
    timers_set: bool,
    battery: Option<(Time, f64)>,
    floor: Floor,
    rolling: bool,
}

fn line_failed(error: io::Error) -> DeviceError {
    DeviceError::Failed(format!("a GPIO line of the Robot HAT failed: {error}"))
}

/// Rounds a finite value, to undo the error of converting units, which could otherwise cost a whole count.
fn tidy(value: f64) -> Result<f64, DeviceError> {
    if value.is_finite() { Ok(rounded(value, 6)) } else { Err(DeviceError::Failed(format!("cannot apply {value}"))) }
}

impl Car {
    /// Zeroes the motors, which a killed program leaves running. A HAT that answers is not reset,
    /// because that jerks the servos.
    pub fn open(
        wires: HatWires,
        calibration: CarCalibration,
        limits: &BaseLimits,
        interrupt: Interrupt,
    ) -> Result<Self, DeviceError> {
        let HatWires { i2c, directions, reset } = wires;
        let mcu = Mcu::new(i2c, interrupt);
        let mut car = Self {
            mcu,
            directions,
            reset,
            calibration,
            scale: limits.scale,
            timers_set: false,
            battery: None,
            floor: Floor::default(),
            rolling: false,
        };
        car.stop_wheels()?;
        Ok(car)
    }

    /// Zeroes the motors. A stuck HAT goes on driving, so it gets a reset, which frees it and cuts every output.
    fn stop_wheels(&mut self) -> Result<(), DeviceError> {
        if self.mcu.zero_motors_twice().is_ok() {
            return Ok(());
        }
        self.timers_set = false;
        self.reset.set(false, RESET_PULSE).and_then(|()| self.reset.set(true, START_UP)).map_err(line_failed)?;
        self.mcu.zero_motors()
    }

    fn set_pulse(&mut self, channel: u8, count: u16) -> Result<(), DeviceError> {
        if !std::mem::take(&mut self.timers_set) {
            self.mcu.set_timers()?;
        }
        self.mcu.set_pulse(channel, count)?;
        self.timers_set = true;
        Ok(())
    }

    fn battery_volts(&mut self, now: Time) -> Result<f64, DeviceError> {
        if let Some((_, volts)) = self.battery.filter(|&(at, _)| now - at < BATTERY_PERIOD) {
            return Ok(volts);
        }
        let volts = f64::from(self.mcu.read_adc(protocol::BATTERY)?) * protocol::BATTERY_VOLTS_PER_COUNT;
        self.battery = Some((now, volts));
        Ok(volts)
    }
}

impl BaseDevice for Car {
    fn sense(&mut self, now: Time) -> Result<BaseReading, DeviceError> {
        let mut floor = [None; 3];
        for (index, input) in GRAYSCALE.into_iter().enumerate() {
            let reading = self.mcu.read_adc(input).inspect_err(|_| self.timers_set = false)?;
            floor[index] = (reading != GRAYSCALE_AFTER_RESET[index]).then_some(f64::from(reading));
        }
        let settled = floor.iter().all(Option::is_some);
        self.timers_set &= settled;
        if !self.rolling {
            self.floor.learn(floor);
        }
        let cliff_levels = self.calibration.cliff_levels.or(self.floor.cliff_levels());
        let line = read_line(floor, self.calibration.line_levels, cliff_levels);
        let cliff = cliff_levels.and_then(|levels| {
            let seen = floor.iter().zip(levels).any(|(reading, level)| reading.is_some_and(|value| value <= level));
            (seen || settled).then_some(seen)
        });
        let battery_volts = if settled { Some(self.battery_volts(now)?) } else { None };
        Ok(BaseReading { cliff, line, odometry: None, battery_volts })
    }

    fn drive(&mut self, permit: Permit, speed: f64, steering: f64) -> Result<(), DeviceError> {
        let percent = tidy(speed).and_then(|_| tidy(self.scale.percent(speed)))?.clamp(-100.0, 100.0);
        self.rolling = true;
        self.steer(permit, steering)?;
        // The inner wheel has the shorter way to go, forward and backward alike.
        let inner = usize::from((steering < 0.0) != self.calibration.sides_swapped);
        let slowed = tidy(percent * (1.0 - steering.abs().to_degrees().min(90.0) / 100.0))?;
        for (motor, channel) in MOTORS.into_iter().enumerate() {
            if percent != 0.0 {
                let forward = (percent > 0.0) != self.calibration.reversed[motor];
                self.directions[motor].set(forward == FORWARD_LEVELS[motor], Duration::ZERO).map_err(line_failed)?;
            }
            self.set_pulse(channel, motor_count(if motor == inner { slowed } else { percent }))?;
        }
        Ok(())
    }

    fn steer(&mut self, _: Permit, steering: f64) -> Result<(), DeviceError> {
        // The steering servo counts to the right.
        self.set_pulse(protocol::STEERING, servo_count(self.calibration.steering_trim - tidy(steering.to_degrees())?))
    }

    fn look(&mut self, _: Permit, pan: Option<f64>, tilt: Option<f64>) -> Result<(), DeviceError> {
        if let Some(pan) = pan {
            self.set_pulse(protocol::PAN, servo_count(self.calibration.pan_trim + tidy(pan.to_degrees())?))?;
        }
        if let Some(tilt) = tilt {
            self.set_pulse(protocol::TILT, servo_count(self.calibration.tilt_trim - tidy(tilt.to_degrees())?))?;
        }
        Ok(())
    }

    fn brake(&mut self, _: Time) -> Result<(), DeviceError> {
        self.stop_wheels().inspect(|()| self.rolling = false)
    }
}

impl Drop for Car {
    fn drop(&mut self) {
        if let Err(error) = self.stop_wheels() {
            tracing::error!("the wheels may still be turning: {error}");
        }
    }
}
