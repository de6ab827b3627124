//! The HAT's wires over a Unix socket: both ends of what `reins sim` and a server say to each other.
//!
//! A request is a letter and three bytes. Its reply is a 32-bit number, negative for a failure.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use super::reopening::Reopening;
use crate::robot_hat::HatWires;
use crate::robot_hat::protocol::{DIRECTION_GPIOS, RESET_GPIO, SPEAKER_GPIO};
use crate::wire::{Button, EchoTimer, I2c, Line, Pulse};

const WRITE: u8 = b'w';
const READ: u8 = b'r';
/// Sets a line. Followed by the GPIO's number and its level.
const SET_LINE: u8 = b'l';
/// Times an echo. Followed by the timeout in milliseconds. The reply is the pulse in nanoseconds.
const PING: u8 = b'p';
const BUTTON: u8 = b'b';

const FAILED: i32 = -1;
const TIMED_OUT: i32 = -2;
const MISSED_EDGE: i32 = -3;
const SILENT: i32 = -4;

const TIMEOUT: Duration = Duration::from_secs(1);

pub struct HatSocket {
    stream: Reopening<UnixStream>,
    /// Which line this is, when it is used as one.
    gpio: u8,
}

impl HatSocket {
    pub fn connect(path: &Path, gpio: u8) -> io::Result<Self> {
        let path = path.to_owned();
        let connect = move || {
            let stream = UnixStream::connect(&path)?;
            stream.set_read_timeout(Some(TIMEOUT))?;
            Ok(stream)
        };
        Ok(Self { stream: Reopening::new(connect)?, gpio })
    }

    fn ask(&mut self, request: [u8; 4]) -> io::Result<i32> {
        let mut reply = [0; 4];
        self.stream.with(|stream| stream.write_all(&request).and_then(|()| stream.read_exact(&mut reply)))?;
        match i32::from_be_bytes(reply) {
            FAILED => Err(io::Error::other("no acknowledgement")),
            number => Ok(number),
        }
    }
}

impl I2c for HatSocket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let [register, high, low] = bytes.try_into().map_err(io::Error::other)?;
        self.ask([WRITE, register, high, low]).map(drop)
    }

    fn read_byte(&mut self) -> io::Result<u8> {
        self.ask([READ, 0, 0, 0])?.try_into().map_err(io::Error::other)
    }
}

impl Line for HatSocket {
    fn set(&mut self, high: bool, settle: Duration) -> io::Result<()> {
        self.ask([SET_LINE, self.gpio, high.into(), 0])?;
        std::thread::sleep(settle);
        Ok(())
    }
}

impl EchoTimer for HatSocket {
    fn ping(&mut self, timeout: Duration) -> io::Result<Pulse> {
        Ok(match self.ask([PING, timeout.as_millis().try_into().unwrap_or(u8::MAX), 0, 0])? {
            TIMED_OUT => Pulse::TimedOut,
            MISSED_EDGE => Pulse::MissedEdge,
            SILENT => Pulse::Silent,
            nanoseconds => Pulse::Lasted(Duration::from_nanos(nanoseconds.unsigned_abs().into())),
        })
    }
}

impl Button for HatSocket {
    fn was_pressed(&mut self) -> io::Result<bool> {
        Ok(self.ask([BUTTON, 0, 0, 0])? != 0)
    }
}

/// Every wire that a client may ask for.
pub struct FarEnd {
    pub car: HatWires,
    pub echo: Box<dyn EchoTimer>,
    pub button: Box<dyn Button>,
    pub speaker: Box<dyn Line>,
}

/// Passes one client's requests on to these wires, until it hangs up.
pub fn answer(mut client: UnixStream, mut wires: FarEnd) {
    let mut request = [0; 4];
    while client.read_exact(&mut request).is_ok() {
        let reply = execute(request, &mut wires).unwrap_or(FAILED);
        if client.write_all(&reply.to_be_bytes()).is_err() {
            return;
        }
    }
}

fn execute(request: [u8; 4], FarEnd { car: wires, echo, button, speaker }: &mut FarEnd) -> Option<i32> {
    match request {
        [WRITE, bytes @ ..] => wires.i2c.write(&bytes).ok().map(|()| 0),
        [READ, ..] => wires.i2c.read_byte().ok().map(i32::from),
        [SET_LINE, gpio, level, _] => {
            let line = match gpio {
                RESET_GPIO => &mut wires.reset,
                SPEAKER_GPIO => speaker,
                _ => &mut wires.directions[DIRECTION_GPIOS.iter().position(|&known| known == gpio)?],
            };
            line.set(level != 0, Duration::ZERO).ok().map(|()| 0)
        }
        [PING, milliseconds, ..] => match echo.ping(Duration::from_millis(milliseconds.into())).ok()? {
            Pulse::Lasted(time) => time.as_nanos().try_into().ok(),
            Pulse::TimedOut => Some(TIMED_OUT),
            Pulse::MissedEdge => Some(MISSED_EDGE),
            Pulse::Silent => Some(SILENT),
        },
        [BUTTON, ..] => button.was_pressed().ok().map(i32::from),
        _ => None,
    }
}
