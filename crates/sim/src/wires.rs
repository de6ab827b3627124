//! The wires between a driver and the simulation. Each answers at once, unless the world has `wire_timing`.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::time::Duration;

use reins_drivers::robot_hat::protocol::SPEED_OF_SOUND;
use reins_drivers::wire::{Button, EchoTimer, I2c, Line, Pulse, Serial};

use super::Simulator;

/// How many unread bytes are kept, as on a real port.
const INPUT_BUFFER: usize = 4096;
/// The time for one byte: ten bits at 1 Mbaud.
const SERIAL_BYTE: Duration = Duration::from_micros(10);
/// A USB adapter hands over what it has heard once in each frame.
const USB_FRAME: Duration = Duration::from_millis(1);
const BYTES_IN_A_FRAME: usize = (USB_FRAME.as_micros() / SERIAL_BYTE.as_micros()) as usize;
/// The time for one bit at 100 kHz, a Raspberry Pi's default.
const I2C_BIT: Duration = Duration::from_micros(10);

/// The time for a transfer: a start, the address and each byte with its acknowledgement, and a stop.
fn i2c_transfer(bytes: usize) -> Duration {
    I2C_BIT * (2 + 9 * (1 + bytes as u32))
}

pub struct SerialWire {
    pub simulator: Simulator,
    pub unread: VecDeque<u8>,
}

impl Serial for SerialWire {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.simulator.spend(SERIAL_BYTE * bytes.len() as u32);
        self.unread.extend(self.simulator.physics().serial_write(bytes)?);
        self.unread.truncate(INPUT_BUFFER);
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<usize> {
        self.simulator.spend(if self.unread.is_empty() { wait } else { USB_FRAME });
        self.unread.by_ref().take(BYTES_IN_A_FRAME as u64).read(buffer)
    }

    fn discard_input(&mut self) -> io::Result<()> {
        self.unread.clear();
        Ok(())
    }
}

/// The I2C bus, the button or the ultrasonic sensor, by the trait through which it is used.
pub struct HatWire(pub Simulator);

impl I2c for HatWire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.spend(i2c_transfer(bytes.len()));
        self.0.physics().i2c_write(bytes)
    }

    fn read_byte(&mut self) -> io::Result<u8> {
        self.0.spend(i2c_transfer(1));
        self.0.physics().i2c_read()
    }
}

pub struct DirectionLine(pub Simulator, pub usize);

impl Line for DirectionLine {
    fn set(&mut self, high: bool, _: Duration) -> io::Result<()> {
        self.0.physics().set_direction(self.1, high);
        Ok(())
    }
}

pub struct ResetLine(pub Simulator);

impl Line for ResetLine {
    fn set(&mut self, high: bool, settle: Duration) -> io::Result<()> {
        if !high {
            self.0.physics().reset_hat();
        }
        self.0.spend(settle);
        Ok(())
    }
}

pub struct SpeakerLine(pub Simulator);

impl Line for SpeakerLine {
    fn set(&mut self, high: bool, _: Duration) -> io::Result<()> {
        self.0.physics().car.speaker_on = high;
        Ok(())
    }
}

impl Button for HatWire {
    fn was_pressed(&mut self) -> io::Result<bool> {
        let mut physics = self.0.physics();
        Ok(std::mem::take(&mut physics.car.button_fell) || physics.faults.button_pressed)
    }
}

impl EchoTimer for HatWire {
    fn ping(&mut self, timeout: Duration) -> io::Result<Pulse> {
        let physics = self.0.physics();
        if physics.faults.ultrasonic_stuck {
            return Ok(Pulse::MissedEdge);
        }
        let unanswered = if physics.faults.ultrasonic_dead { Pulse::Silent } else { Pulse::TimedOut };
        let distance = physics.car.echo_distance().filter(|_| !physics.faults.ultrasonic_dead);
        let flight = distance.map(|metres| Duration::from_secs_f64(2.0 * metres / SPEED_OF_SOUND));
        drop(physics);
        let flight = flight.filter(|&flight| flight <= timeout);
        self.0.spend(flight.unwrap_or(timeout));
        Ok(flight.map_or(unanswered, Pulse::Lasted))
    }
}
