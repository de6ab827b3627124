//! The names that PiCar-X owners' skills and scripts use. They take the tools' own arguments.

use super::Alias;

pub(super) const ALIASES: &[Alias] = &[
    Alias::new("picarx.snapshot", "snapshot"),
    Alias::new("picarx.ultrasonic", "ultrasonic"),
    Alias::new("picarx.steer", "steer"),
    Alias::new("picarx.head", "head"),
    Alias::new("picarx.drive", "drive"),
    Alias::new("picarx.turn", "drive_step"),
    // Its users call it whenever in doubt, and expect to drive on afterwards.
    Alias::new("picarx.stop", "halt"),
];
