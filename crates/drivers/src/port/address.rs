//! Finds which of two I2C addresses the HAT has.
//!
//! It sends no probe, which could come between the transfers of another process's ADC reading.

use std::io;
use std::time::Duration;

use crate::wire::I2c;

/// Tries at each address in turn. One lost transfer does not rule it out, and a command's five tries reach both.
const TRIES_EACH: u32 = 2;

/// Takes turns at the two until one answers, and then keeps to that one for good.
pub struct EitherAddress<D> {
    device: D,
    other: Option<D>,
    failures: u32,
}

impl<D: I2c> EitherAddress<D> {
    pub fn new(usual: D, other: Option<D>) -> Self {
        Self { device: usual, other, failures: 0 }
    }
}

impl<D: I2c> I2c for EitherAddress<D> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let written = self.device.write(bytes);
        self.other.take_if(|_| written.is_ok());
        if let Some(other) = &mut self.other {
            self.failures = (self.failures + 1) % TRIES_EACH;
            if self.failures == 0 {
                std::mem::swap(&mut self.device, other);
            }
        }
        written
    }

    fn read_byte(&mut self) -> io::Result<u8> {
        self.device.read_byte()
    }

    fn rest(&mut self, span: Duration) {
        self.device.rest(span);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Interrupt;
    use crate::robot_hat::Mcu;

    /// Acknowledges the writes whose numbers are in the range.
    struct Device(std::ops::Range<u32>, u32);

    impl I2c for Device {
        fn write(&mut self, _: &[u8]) -> io::Result<()> {
            self.1 += 1;
            if self.0.contains(&self.1) { Ok(()) } else { Err(io::Error::other("no acknowledgement")) }
        }

        fn read_byte(&mut self) -> io::Result<u8> {
            Ok(0)
        }
    }

    #[test]
    fn a_hat_at_the_second_address_takes_the_first_command() {
        let wire = EitherAddress::new(Device(0..0, 0), Some(Device(1..9, 0)));
        assert_eq!(Mcu::new(Box::new(wire), Interrupt::default()).zero_motors(), Ok(()));
    }

    #[test]
    fn another_device_is_never_taken_for_a_hat_that_missed_a_transfer_or_fell_silent() {
        let mut wire = EitherAddress::new(Device(2..3, 0), Some(Device(1..9, 0)));
        assert_eq!([(); 6].map(|()| wire.write(&[]).is_ok()), [false, true, false, false, false, false]);
    }
}
