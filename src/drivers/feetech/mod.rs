//! The SO-101: six Feetech STS3215 servos on one serial bus.

mod arm;
mod bus;
mod calibration;
mod feedback;
pub mod packet;
pub mod register;
mod servo;
mod tracking;

pub use arm::FeetechArm;
pub use bus::{Bus, Priority};
pub use calibration::{Calibration, ServoCalibration};
pub use feedback::Feedback;
pub use servo::Servo;
