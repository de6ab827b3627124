//! The wires between a driver and the scene. Each answers at once, so no wait takes any time.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::time::Duration;

use super::Simulator;
use crate::drivers::robot_hat::protocol::SPEED_OF_SOUND;
use crate::drivers::wire::{Button, EchoTimer, I2c, Line, Pulse, Serial};

/// Like a real port, it keeps only so many unread bytes.
const INPUT_BUFFER: usize = 4096;

pub struct SerialWire {
    pub simulator: Simulator,
    pub unread: VecDeque<u8>,
}

impl Serial for SerialWire {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.unread.extend(self.simulator.scene().serial_write(bytes)?);
        self.unread.truncate(INPUT_BUFFER);
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8], _: Duration) -> io::Result<usize> {
        self.unread.read(buffer)
    }

    fn discard_input(&mut self) -> io::Result<()> {
        self.unread.clear();
        Ok(())
    }
}

pub struct I2cWire(pub Simulator);

impl I2c for I2cWire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.scene().i2c_write(bytes)
    }

    fn read_byte(&mut self) -> io::Result<u8> {
        self.0.scene().i2c_read()
    }
}

pub struct DirectionLine(pub Simulator, pub usize);

impl Line for DirectionLine {
    fn set(&mut self, high: bool, _: Duration) -> io::Result<()> {
        self.0.scene().set_direction(self.1, high);
        Ok(())
    }
}

pub struct ResetLine(pub Simulator);

impl Line for ResetLine {
    fn set(&mut self, high: bool, _: Duration) -> io::Result<()> {
        if !high {
            self.0.scene().reset_hat();
        }
        Ok(())
    }
}

pub struct SpeakerLine(pub Simulator);

impl Line for SpeakerLine {
    fn set(&mut self, high: bool, _: Duration) -> io::Result<()> {
        self.0.scene().car.speaker_on = high;
        Ok(())
    }
}

pub struct ButtonWire(pub Simulator);

impl Button for ButtonWire {
    fn was_pressed(&mut self) -> io::Result<bool> {
        let mut scene = self.0.scene();
        Ok(std::mem::take(&mut scene.car.button_fell) || scene.faults.button_pressed)
    }
}

pub struct EchoWire(pub Simulator);

impl EchoTimer for EchoWire {
    fn ping(&mut self, timeout: Duration) -> io::Result<Pulse> {
        let scene = self.0.scene();
        if scene.faults.ultrasonic_stuck {
            return Ok(Pulse::MissedEdge);
        }
        let distance = scene.car.echo_distance().filter(|_| !scene.faults.ultrasonic_dead);
        let flight = distance.map(|metres| Duration::from_secs_f64(2.0 * metres / SPEED_OF_SOUND));
        Ok(flight.filter(|&flight| flight <= timeout).map_or(Pulse::TimedOut, Pulse::Lasted))
    }
}
