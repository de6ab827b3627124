//! The HAT's registers, and how a PiCar-X is wired to it. Pairs are left, then right.

/// The HAT's possible addresses, the usual one first. The vendor's library looks at both.
pub const I2C_ADDRESSES: [u16; 2] = [0x14, 0x15];

/// The first pulse register. Add the channel. The value is the pulse width in timer counts.
pub const PULSE: u8 = 0x20;
/// The first prescaler register. Add the timer, which is the channel divided by 4. It takes the prescaler less one.
pub const PRESCALER: u8 = 0x40;
/// The first period register. Add the timer.
pub const PERIOD: u8 = 0x44;
/// The register of ADC input 0. Subtract the input.
pub const ADC: u8 = 0x17;

pub const TIMER_HZ: f64 = 72e6;
/// The period of both timers, and the ADC's highest reading.
pub const FULL_SCALE: u16 = 4095;
/// Each timer and its prescaler: 50 Hz for the servos, 1758 Hz for the motors.
pub const TIMERS: [(u8, u16); 2] = [(0, 352), (3, 10)];

pub const PAN: u8 = 0;
pub const TILT: u8 = 1;
pub const STEERING: u8 = 2;
pub const MOTORS: [u8; 2] = [13, 12];
/// The level of each direction line that drives forward. The motors are mounted back to back.
pub const FORWARD_LEVELS: [bool; 2] = [false, true];

/// The motors' direction lines. GPIO numbers are Broadcom's.
pub const DIRECTION_GPIOS: [u8; 2] = [23, 24];
pub const RESET_GPIO: u8 = 5;
pub const TRIGGER_GPIO: u8 = 27;
pub const ECHO_GPIO: u8 = 22;
/// Low while the user button is down.
pub const BUTTON_GPIO: u8 = 25;
/// High switches the speaker on.
pub const SPEAKER_GPIO: u8 = 20;

pub const GRAYSCALE: [u8; 3] = [0, 1, 2];
pub const BATTERY: u8 = 4;
/// 3.3 V at full scale, behind a divider of 3.
pub const BATTERY_VOLTS_PER_COUNT: f64 = 3.3 * 3.0 / FULL_SCALE as f64;
/// What the grayscale inputs give for a while after a reset. It looks like safe floor.
pub const GRAYSCALE_AFTER_RESET: [u16; 3] = [0x0A0B, 0x0C0D, 0x0E0F];

/// In m/s.
pub const SPEED_OF_SOUND: f64 = 343.3;

/// The pulse count for a servo's angle: from 500 to 2500 µs of a 20 ms period.
pub fn servo_count(degrees: f64) -> u16 {
    let microseconds = 1500.0 + degrees.clamp(-90.0, 90.0) * 1000.0 / 90.0;
    (microseconds / 20_000.0 * f64::from(FULL_SCALE)) as u16
}

/// The pulse count for a speed. The vendor's scale has no slow range: any speed but 0 is half duty or more.
pub fn motor_count(percent: f64) -> u16 {
    if percent == 0.0 || percent.is_nan() {
        return 0;
    }
    let duty = (percent.abs().min(100.0) / 2.0).floor() + 50.0;
    (duty / 100.0 * f64::from(FULL_SCALE)) as u16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_those_of_the_vendors_library() {
        assert_eq!([-120.0, -90.0, -30.0, 0.0, 30.0, 90.0].map(servo_count), [102, 102, 238, 307, 375, 511]);
        assert_eq!([0.0, 1.0, 50.0, -50.0, 100.0, 150.0].map(motor_count), [0, 2047, 3071, 3071, 4095, 4095]);
        assert_eq!(motor_count(f64::NAN), 0);
    }
}
