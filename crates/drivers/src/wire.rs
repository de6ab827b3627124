//! The wires that drivers speak over. A real port and an emulator plug in alike.
//!
//! All waiting happens behind these traits, so a driver never sleeps or reads a clock.

use std::io;
use std::time::Duration;

pub trait Serial: Send {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Returns as soon as any bytes are there, or with none after `wait`.
    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<usize>;

    /// Forgets what has arrived and was not read.
    fn discard_input(&mut self) -> io::Result<()>;
}

/// One device on an I2C bus. Each call is one transfer.
pub trait I2c: Send {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;

    fn read_byte(&mut self) -> io::Result<u8>;

    /// Leaves a real device alone for a while. An emulator needs no rest.
    fn rest(&mut self, _span: Duration) {}
}

/// A GPIO output.
pub trait Line: Send {
    /// Returns once the line has been at that level for `settle`.
    fn set(&mut self, high: bool, settle: Duration) -> io::Result<()>;
}

/// A GPIO input with a push button on it.
pub trait Button: Send {
    /// Whether it is down, or has been since the last call.
    fn was_pressed(&mut self) -> io::Result<bool>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pulse {
    Lasted(Duration),
    /// The pulse began and did not end, as when nothing echoes.
    TimedOut,
    /// No pulse began, though a sensor that works always makes one.
    Silent,
    /// The echo line was already high, so the pulse's start was not seen.
    MissedEdge,
}

/// The trigger and echo lines of an ultrasonic sensor.
pub trait EchoTimer: Send {
    /// Triggers the sensor, and times the echo pulse if it ends within `timeout`.
    fn ping(&mut self, timeout: Duration) -> io::Result<Pulse>;
}
