//! The PiCar-X: a SunFounder Robot HAT v4, and an HC-SR04 ultrasonic sensor.

pub mod calibration_file;
mod car;
mod floor;
pub mod line;
mod mcu;
pub mod protocol;
mod ultrasonic;

pub use car::{Car, CarCalibration, HatWires};
pub use mcu::Mcu;
pub use ultrasonic::Ultrasonic;
