//! `picar-x.conf`: what is read is within its range, and reads again once reins has written it.
#![no_main]

use libfuzzer_sys::fuzz_target;
use reins::drivers::robot_hat::calibration_file::{CarFile, SPEEDS, TRIMS};
use reins_fuzz::seed;

const SAMPLES: [&str; 2] = [
    "# robot-hat config\n\npicarx_dir_servo = -7.6\n\npicarx_cam_servo1 = 2\n\npicarx_cam_servo2 = 0\n\n\
     picarx_dir_motor = [1, -1]\n\nline_reference = [370, 213, 909]\n\ncliff_reference = [28, 33.5, 346]\n\n",
    "picarx_cam_pan_servo = 1.5\r\npicarx_cam_tilt_servo = -3\r\nreins_sides_swapped = true\r\n\
     reins_speeds = [0.12, 0.4] # measured\r\n",
];

fuzz_target!(init: seed("car_calibration", SAMPLES), |input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    let Ok(file) = CarFile::parse(&text) else { return };
    let car = &file.calibration;
    assert!([car.steering_trim, car.pan_trim, car.tilt_trim].into_iter().all(|trim| TRIMS.contains(trim)));
    assert!(file.speeds.into_iter().flatten().all(|speed| SPEEDS.contains(speed)));

    let written = file.to_text(&text);
    assert_eq!(CarFile::parse(&written).unwrap().to_text(&text), written);
});
