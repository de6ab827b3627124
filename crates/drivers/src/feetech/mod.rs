//! The SO-101: six Feetech STS3215 servos on one serial bus.

mod arm;
mod borrowed;
mod bus;
mod calibration;
pub mod calibration_file;
mod feedback;
pub mod packet;
pub mod register;
mod servo;
mod squeeze;
mod tracking;

pub use arm::FeetechArm;
pub use bus::{Block, Bus, Priority};
pub use calibration::{Calibration, ServoCalibration};
pub use feedback::Feedback;
pub use servo::Servo;
