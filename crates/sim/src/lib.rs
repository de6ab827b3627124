//! Emulated servos and an emulated Robot HAT, byte for byte, and a world behind them.
//!
//! The simulator replaces the wires, never the drivers. Nothing here knows any clock but the one that it is given.

mod arm;
mod body;
mod calibration;
mod camera;
mod car;
mod colour;
mod controlled;
mod desk;
mod devices;
mod faults;
mod gravity;
mod hand;
mod hat;
mod jaws;
mod mount;
mod physics;
mod room;
mod servo;
mod servo_bus;
mod simulator;
mod solid;
#[cfg(test)]
mod tests;
mod things;
mod trace;
mod truth;
mod wires;
mod world;

pub use car::Mishaps;
pub use colour::Colour;
pub use faults::{Faults, TimedFaults};
pub use hand::Gesture;
pub use simulator::Simulator;
pub use truth::{Position, Truth};
pub use world::{Area, ArmSetup, Block, CarSetup, FloorLine, ObjectSetup, TableMarker, Wall, WallMarker, World};

pub use reins_drivers::feetech::Servo;
