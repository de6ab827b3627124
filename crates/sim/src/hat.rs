//! The Robot HAT v4: its microcontroller's registers, and the lines that reach the motors.

use std::io;
use std::time::Duration;

use reins_drivers::robot_hat::protocol::{self, ADC, FORWARD_LEVELS, MOTORS, PERIOD, PRESCALER, PULSE, TIMER_HZ};
use reins_model::{Range, Time};

const CHANNELS: u8 = 14;
const TIMERS: u8 = 4;
const ADC_INPUTS: u8 = 5;
/// How long after a reset each grayscale input begins to work.
const ADC_SETTLING: [Duration; 3] =
    [Duration::from_millis(750), Duration::from_millis(650), Duration::from_millis(550)];
/// The pulses, in µs, that a hobby servo follows.
const SERVO_PULSES: Range = Range::new(400.0, 2600.0);
/// The pulse, in µs, at which the servos' horns were fitted: the vendor's 0°, once rounded to counts.
const SERVO_CENTRE: f64 = 307.0 * 352.0 / 72.0;

#[derive(Clone, Default)]
pub struct Hat {
    pulses: [u16; CHANNELS as usize],
    prescalers: [u16; TIMERS as usize],
    periods: [u16; TIMERS as usize],
    /// The bytes of a reading that have not been fetched, the next one last.
    unread: Vec<u8>,
    restarted: Option<Time>,
    pub directions: [bool; 2],
}

impl Hat {
    pub fn restart(&mut self, now: Time) {
        *self = Self { restarted: Some(now), directions: self.directions, ..Self::default() };
    }

    /// Takes one I2C write. `analog` gives what is on an ADC input.
    pub fn write(&mut self, now: Time, bytes: &[u8], analog: impl FnOnce(u8) -> u16) -> io::Result<()> {
        let &[register, high, low] = bytes else {
            return Err(io::Error::other("the HAT takes three bytes at a time"));
        };
        let value = u16::from_be_bytes([high, low]);
        let among = |first: u8, count: u8| register.checked_sub(first).filter(|&index| index < count).map(usize::from);
        if let Some(channel) = among(PULSE, CHANNELS) {
            self.pulses[channel] = value;
        } else if let Some(timer) = among(PRESCALER, TIMERS) {
            self.prescalers[timer] = value;
        } else if let Some(timer) = among(PERIOD, TIMERS) {
            self.periods[timer] = value;
        } else if let Some(input) = ADC.checked_sub(register).filter(|&input| input < ADC_INPUTS) {
            let index = usize::from(input);
            let settling = self.restarted.zip(ADC_SETTLING.get(index)).is_some_and(|(at, &time)| now - at < time);
            let reading = if settling { protocol::GRAYSCALE_AFTER_RESET[index] } else { analog(input) };
            self.unread = reading.to_le_bytes().into();
        }
        Ok(())
    }

    pub fn read_byte(&mut self) -> u8 {
        self.unread.pop().unwrap_or(0)
    }

    /// The left and right motor duties, from -1 to 1, forward positive.
    pub fn duties(&self) -> [f64; 2] {
        std::array::from_fn(|motor| {
            let channel = usize::from(MOTORS[motor]);
            match (self.pulses[channel], self.periods[channel / 4]) {
                (0, _) | (_, 0) => 0.0,
                (pulse, period) => {
                    let duty = (f64::from(pulse) / f64::from(period)).min(1.0);
                    if self.directions[motor] == FORWARD_LEVELS[motor] { duty } else { -duty }
                }
            }
        })
    }

    /// The angle, in degrees, that a servo on this channel is told. `None` without a usable pulse.
    pub fn servo_angle(&self, channel: u8) -> Option<f64> {
        let (pulse, timer) = (self.pulses[usize::from(channel)], usize::from(channel / 4));
        let microseconds = f64::from(pulse) * (f64::from(self.prescalers[timer]) + 1.0) / TIMER_HZ * 1e6;
        let usable = pulse < self.periods[timer] && SERVO_PULSES.contains(microseconds);
        usable.then(|| (microseconds - SERVO_CENTRE) * 90.0 / 1000.0)
    }
}
