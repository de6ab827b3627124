//! Planning for the arm and the car, and the rules that a motion is held to. Nothing here does I/O or reads a clock.

pub mod arm;
pub mod base;
pub mod hands;
pub mod rules;
