//! The HAT's microcontroller, which does PWM and ADC over I2C.

use std::io;
use std::time::Duration;

use super::protocol::{ADC, FULL_SCALE, GRAYSCALE, GRAYSCALE_AFTER_RESET, MOTORS, PERIOD, PRESCALER, PULSE, TIMERS};
use crate::wire::I2c;
use crate::{DeviceError, Interrupt};

const TRIES: usize = 5;
const BETWEEN_ZEROS: Duration = Duration::from_millis(2);

/// The link to the HAT. Only its owner reads the ADC, so nothing comes between a reading's three transfers.
pub struct Mcu {
    wire: Box<dyn I2c>,
    interrupt: Interrupt,
}

fn command(wire: &mut dyn I2c, register: u8, value: u16) -> io::Result<()> {
    let [high, low] = value.to_be_bytes();
    wire.write(&[register, high, low])
}

impl Mcu {
    pub fn new(wire: Box<dyn I2c>, interrupt: Interrupt) -> Self {
        Self { wire, interrupt }
    }

    /// Stops both motors, and never gives way to a stop. Each is tried whatever becomes of the other.
    pub fn zero_motors(&mut self) -> Result<(), DeviceError> {
        let [left, right] = MOTORS.map(|channel| self.retry(false, |wire| command(wire, PULSE + channel, 0)));
        left.and(right)
    }

    /// Stops the motors twice, as the vendor does: the HAT can acknowledge a command and yet miss it.
    pub fn zero_motors_twice(&mut self) -> Result<(), DeviceError> {
        self.zero_motors()?;
        self.wire.rest(BETWEEN_ZEROS);
        self.zero_motors()
    }

    pub fn set_timers(&mut self) -> Result<(), DeviceError> {
        TIMERS.iter().try_for_each(|&(timer, prescaler)| {
            self.retry(true, |wire| command(wire, PERIOD + timer, FULL_SCALE))?;
            self.retry(true, |wire| command(wire, PRESCALER + timer, prescaler - 1))
        })
    }

    pub fn set_pulse(&mut self, channel: u8, count: u16) -> Result<(), DeviceError> {
        self.retry(true, |wire| command(wire, PULSE + channel, count))
    }

    /// Reads an input. A failed reading starts again from its first transfer, or its bytes would be out of step.
    pub fn read_adc(&mut self, input: u8) -> Result<u16, DeviceError> {
        self.retry(true, |wire| {
            command(wire, ADC - input, 0)?;
            match u16::from_be_bytes([wire.read_byte()?, wire.read_byte()?]) {
                reading @ ..=FULL_SCALE => Ok(reading),
                reading => Err(io::Error::other(format!("its ADC gave {reading}, which is over {FULL_SCALE}"))),
            }
        })
    }

    /// The left, middle and right floor sensors. `None` while any still gives what it does after a reset.
    pub fn grayscale(&mut self) -> Result<Option<[u16; 3]>, DeviceError> {
        let [left, middle, right] = GRAYSCALE.map(|input| self.read_adc(input));
        let floor = [left?, middle?, right?];
        Ok(floor.iter().zip(GRAYSCALE_AFTER_RESET).all(|(&reading, unset)| reading != unset).then_some(floor))
    }

    fn retry<T>(
        &mut self,
        gives_way: bool,
        mut attempt: impl FnMut(&mut dyn I2c) -> io::Result<T>,
    ) -> Result<T, DeviceError> {
        let mut tries = 0;
        loop {
            if gives_way {
                self.interrupt.check()?;
            }
            tries += 1;
            match attempt(self.wire.as_mut()) {
                Ok(value) => return Ok(value),
                Err(error) if tries == TRIES => {
                    return Err(DeviceError::Failed(format!("the Robot HAT does not answer on I2C: {error}")));
                }
                Err(_) => {}
            }
        }
    }
}
