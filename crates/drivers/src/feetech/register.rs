//! The STS3215's registers. Those below [`FIRST_RAM`] are EEPROM.

pub const TICKS_PER_TURN: i32 = 4096;
pub const STS3215: i32 = 777;
pub const FIRST_RAM: u8 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub address: u8,
    pub size: u8,
    /// Which bit holds the sign. Signed values are a sign and a magnitude, not two's complement.
    sign_bit: Option<u8>,
}

const fn byte(address: u8) -> Register {
    Register { address, size: 1, sign_bit: None }
}

const fn word(address: u8) -> Register {
    Register { address, size: 2, sign_bit: None }
}

const fn signed(address: u8, sign_bit: u8) -> Register {
    Register { address, size: 2, sign_bit: Some(sign_bit) }
}

pub const FIRMWARE_MAJOR: Register = byte(0);
pub const FIRMWARE_MINOR: Register = byte(1);
pub const MODEL: Register = word(3);
pub const ID: Register = byte(5);
/// At 0 a servo answers only pings and reads.
pub const RESPONSE_LEVEL: Register = byte(8);
pub const MIN_POSITION: Register = word(9);
pub const MAX_POSITION: Register = word(11);
pub const MAX_TEMPERATURE: Register = byte(13);
pub const MAX_VOLTAGE: Register = byte(14);
pub const MIN_VOLTAGE: Register = byte(15);
/// Copied to [`TORQUE_LIMIT`] at power-up, and only then.
pub const MAX_TORQUE: Register = word(16);
pub const PHASE: Register = byte(18);
/// The alarms on which a servo protects itself.
pub const UNLOAD_ALARMS: Register = byte(19);
pub const P_GAIN: Register = byte(21);
pub const HOMING_OFFSET: Register = signed(31, 11);
pub const MODE: Register = byte(33);
/// In percent, as is [`OVERLOAD_THRESHOLD`].
pub const TORQUE_AFTER_OVERLOAD: Register = byte(34);
/// In 10 ms.
pub const OVERLOAD_TIME: Register = byte(35);
pub const OVERLOAD_THRESHOLD: Register = byte(36);
pub const TORQUE_ENABLE: Register = byte(40);
/// In 100 ticks/s².
pub const ACCELERATION: Register = byte(41);
/// Writing it turns torque on.
pub const GOAL_POSITION: Register = signed(42, 15);
pub const GOAL_TIME: Register = word(44);
/// In ticks/s. Zero means as fast as possible.
pub const GOAL_SPEED: Register = signed(46, 15);
/// In thousandths of full drive, as is [`LOAD`].
pub const TORQUE_LIMIT: Register = word(48);
/// EEPROM writes outlast the power only while this is 0.
pub const LOCK: Register = byte(55);
pub const POSITION: Register = signed(56, 15);
pub const SPEED: Register = signed(58, 15);
pub const LOAD: Register = signed(60, 10);
/// In 0.1 V.
pub const VOLTAGE: Register = byte(62);
pub const TEMPERATURE: Register = byte(63);
pub const STATUS: Register = byte(65);
pub const MOVING: Register = byte(66);

/// The bits of [`STATUS`], which every reply also carries.
pub mod alarm {
    pub const VOLTAGE: u8 = 0x01;
    pub const ANGLE_SENSOR: u8 = 0x02;
    pub const HEAT: u8 = 0x04;
    pub const CURRENT: u8 = 0x08;
    pub const OVERLOAD: u8 = 0x20;
}

/// The bits of [`PHASE`].
pub mod phase {
    /// Speeds count single ticks a second, not fifties.
    pub const FINE_SPEED: i32 = 0x04;
    pub const ZERO_SPEED_IS_FASTEST: i32 = 0x08;
    pub const MULTI_TURN: i32 = 0x10;
}

impl Register {
    /// The address after its last byte.
    pub const fn end(self) -> u8 {
        self.address + self.size
    }

    /// The bytes for a value. A value that does not fit becomes the nearest that does.
    pub fn encode(self, value: i32) -> impl Iterator<Item = u8> {
        let raw = match self.sign_bit {
            Some(bit) => value.saturating_abs().min((1 << bit) - 1) | i32::from(value < 0) << bit,
            None => value.clamp(0, (1 << (8 * self.size)) - 1),
        };
        raw.to_le_bytes().into_iter().take(self.size.into())
    }

    /// Reads it from `bytes`, which begin at the address `first` and must cover it.
    pub fn decode(self, first: u8, bytes: &[u8]) -> i32 {
        let own = &bytes[usize::from(self.address - first)..usize::from(self.end() - first)];
        let raw = own.iter().rev().fold(0, |raw, &byte| raw << 8 | i32::from(byte));
        match self.sign_bit {
            Some(bit) if raw >> bit & 1 == 1 => -(raw & ((1 << bit) - 1)),
            _ => raw,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negative_values_are_a_sign_and_a_magnitude_low_byte_first() {
        for (register, bytes) in [(HOMING_OFFSET, [0x64, 0x08]), (LOAD, [0x64, 0x04]), (POSITION, [0x64, 0x80])] {
            assert_eq!(register.encode(-100).collect::<Vec<_>>(), bytes);
            assert_eq!(register.decode(register.address, &bytes), -100);
        }
        assert_eq!(MODEL.decode(2, &[0xAA, 0x09, 0x03]), 777);
    }

    #[test]
    fn a_value_too_large_never_spills_into_the_sign() {
        assert_eq!(HOMING_OFFSET.encode(2048).collect::<Vec<_>>(), [0xFF, 0x07]);
        assert_eq!(ACCELERATION.encode(256).collect::<Vec<_>>(), [0xFF]);
    }
}
