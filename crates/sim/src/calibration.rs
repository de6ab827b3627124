//! The simulated arm's calibration.

use reins_drivers::feetech::ServoCalibration;

const fn swept(homing_offset: i32, range_min: i32, range_max: i32) -> ServoCalibration {
    ServoCalibration { homing_offset, range_min, range_max }
}

/// What is stored in the servos. The ranges are also the end stops, a little beyond the joint limits.
pub const CALIBRATION: [ServoCalibration; 6] = [
    swept(-1400, 694, 3402),
    swept(1200, 848, 3248),
    swept(-900, 928, 3168),
    swept(1500, 868, 3228),
    swept(600, 0, 4095),
    swept(-300, 2030, 3280),
];
