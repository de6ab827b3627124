//! A Raspberry Pi's I2C bus and GPIO lines, through Linux's character devices.

use std::io;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use gpiocdev::line::{Bias, EdgeDetection, EdgeKind, Value};
use gpiocdev::request::Builder;
use gpiocdev::{Chip, Request};
use i2cdev::core::I2CDevice;
use i2cdev::linux::LinuxI2CDevice;
use rustix::fs::Access;

use super::address::EitherAddress;
use super::cannot_open;
use crate::robot_hat::protocol::{BUTTON_GPIO, ECHO_GPIO, I2C_ADDRESSES, TRIGGER_GPIO};
use crate::wire::{Button, EchoTimer, I2c, Line, Pulse};

/// The header's chip on a Pi 5, on a Pi 4 and on older ones. Its number changes with the kernel.
const HEADER_LABELS: [&str; 3] = ["pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835"];
const TRIGGER_PULSE: Duration = Duration::from_micros(10);
/// With no echo, some sensors keep their line high this long, and ignore triggers meanwhile.
const MAX_BUSY: Duration = Duration::from_millis(70);

pub fn i2c(path: &Path) -> io::Result<Box<dyn I2c>> {
    rustix::fs::access(path, Access::READ_OK | Access::WRITE_OK)?;
    let [usual, other] = I2C_ADDRESSES.map(|address| LinuxI2CDevice::new(path, address));
    // The kernel refuses an address that one of its own drivers has, and that is no HAT.
    Ok(Box::new(EitherAddress::new(usual?, other.ok())))
}

impl I2c for LinuxI2CDevice {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        Ok(I2CDevice::write(self, bytes)?)
    }

    fn read_byte(&mut self) -> io::Result<u8> {
        Ok(self.smbus_read_byte()?)
    }

    fn rest(&mut self, span: Duration) {
        sleep(span);
    }
}

fn header_chip() -> io::Result<PathBuf> {
    let label = |path: &Path| {
        rustix::fs::access(path, Access::READ_OK).map_err(|error| cannot_open(path, error.into(), "", "gpio"))?;
        Chip::from_path(path).and_then(|chip| chip.info()).map(|info| info.label).map_err(io::Error::other)
    };
    find_header(gpiocdev::chip::chips().map_err(io::Error::other)?, label)
}

fn find_header(chips: Vec<PathBuf>, label: impl Fn(&Path) -> io::Result<String>) -> io::Result<PathBuf> {
    let wanted = HEADER_LABELS.join(", ");
    let mut failure = io::Error::other(format!("no GPIO chip is labelled {wanted}; the car needs a Raspberry Pi"));
    for chip in chips {
        match label(&chip) {
            Ok(label) if HEADER_LABELS.contains(&label.as_str()) => return Ok(chip),
            Ok(_) => {}
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

fn request(gpio: u8, configure: impl FnOnce(&mut Builder) -> &mut Builder) -> io::Result<Request> {
    let mut builder = Request::builder();
    builder.on_chip(header_chip()?).with_consumer("reins").with_line(gpio.into());
    configure(&mut builder).request().map_err(|error| {
        io::Error::other(format!("cannot take GPIO{gpio}: {error}. End any other program that uses the Robot HAT"))
    })
}

struct Output(Request);

pub fn output(gpio: u8, high: bool) -> io::Result<Box<dyn Line>> {
    Ok(Box::new(Output(request(gpio, |line| line.as_output(high.into()))?)))
}

impl Line for Output {
    fn set(&mut self, high: bool, settle: Duration) -> io::Result<()> {
        self.0.set_lone_value(high.into()).map_err(io::Error::other)?;
        sleep(settle);
        Ok(())
    }
}

struct Input(Request);

pub fn button() -> io::Result<Box<dyn Button>> {
    let line = request(BUTTON_GPIO, |line| {
        line.as_input().with_bias(Bias::PullUp).with_edge_detection(EdgeDetection::FallingEdge)
    })?;
    Ok(Box::new(Input(line)))
}

impl Button for Input {
    /// Reads the edges that the kernel keeps, so that no press is too short.
    fn was_pressed(&mut self) -> io::Result<bool> {
        if self.0.has_edge_event().map_err(io::Error::other)? {
            return self.0.read_edge_event().map(|_| true).map_err(io::Error::other);
        }
        Ok(self.0.lone_value().map_err(io::Error::other)? == Value::Inactive)
    }
}

struct Sonar {
    trigger: Box<dyn Line>,
    echo: Request,
}

pub fn echo_timer() -> io::Result<Box<dyn EchoTimer>> {
    let echo = request(ECHO_GPIO, |line| {
        line.as_input().with_bias(Bias::PullDown).with_edge_detection(EdgeDetection::BothEdges)
    })?;
    Ok(Box::new(Sonar { trigger: output(TRIGGER_GPIO, false)?, echo }))
}

/// An edge of the echo line, and the kernel's time for it in nanoseconds.
type Edge = (EdgeKind, u64);

impl Sonar {
    fn next_edge(&self, deadline: Instant) -> io::Result<Option<Edge>> {
        let came = self.echo.wait_edge_event(deadline.saturating_duration_since(Instant::now()));
        let event = came.and_then(|came| came.then(|| self.echo.read_edge_event()).transpose());
        Ok(event.map_err(io::Error::other)?.map(|event| (event.kind, event.timestamp_ns)))
    }

    fn is_busy(&self) -> io::Result<bool> {
        Ok(self.echo.lone_value().map_err(io::Error::other)? == Value::Active)
    }

    /// Forgets old edges. False if the line is still high after a while, or never comes to rest.
    fn fall_silent(&self) -> io::Result<bool> {
        let deadline = Instant::now() + MAX_BUSY;
        while Instant::now() < deadline {
            let busy = self.is_busy()?;
            if self.next_edge(if busy { deadline } else { Instant::now() })?.is_none() {
                return Ok(!busy);
            }
        }
        Ok(false)
    }
}

impl EchoTimer for Sonar {
    fn ping(&mut self, timeout: Duration) -> io::Result<Pulse> {
        if !self.fall_silent()? {
            return Ok(Pulse::MissedEdge);
        }
        self.trigger.set(true, TRIGGER_PULSE)?;
        self.trigger.set(false, Duration::ZERO)?;
        let deadline = Instant::now() + timeout;
        Ok(pulse_between([self.next_edge(deadline)?, self.next_edge(deadline)?], timeout))
    }
}

/// The pulse between two edges. The kernel stamps each as it comes, so a busy computer does not stretch the distance.
fn pulse_between(edges: [Option<Edge>; 2], timeout: Duration) -> Pulse {
    match edges {
        [Some((EdgeKind::Rising, began)), Some((EdgeKind::Falling, ended))] => {
            // A thread that woke late also finds the long pulse that means no echo.
            let lasted = Duration::from_nanos(ended.saturating_sub(began));
            if lasted <= timeout { Pulse::Lasted(lasted) } else { Pulse::TimedOut }
        }
        [Some((EdgeKind::Rising, _)), None] => Pulse::TimedOut,
        [None, _] => Pulse::Silent,
        _ => Pulse::MissedEdge,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_is_found_by_its_label_whatever_its_number() {
        let chips = || ["gpiochip0", "gpiochip1", "gpiochip4"].map(PathBuf::from).into();
        let label = |header: &'static str| {
            move |chip: &Path| match chip.to_str() {
                Some("gpiochip0") => Ok("gpio-brcmstb@107d508500".to_owned()),
                Some("gpiochip4") => Ok(header.to_owned()),
                _ => Err(io::Error::other("forbidden")),
            }
        };
        for header in ["pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835"] {
            assert_eq!(find_header(chips(), label(header)).unwrap(), Path::new("gpiochip4"));
        }
        assert_eq!(find_header(chips(), label("other")).unwrap_err().to_string(), "forbidden");
        assert!(find_header(Vec::new(), label("")).unwrap_err().to_string().contains("needs a Raspberry Pi"));
    }

    #[test]
    fn only_a_rise_and_a_fall_within_the_timeout_make_a_distance() {
        let (rise, fall) = (Some((EdgeKind::Rising, 1_000)), |at| Some((EdgeKind::Falling, at)));
        let timeout = Duration::from_millis(25);
        assert_eq!(pulse_between([rise, fall(25_001_000)], timeout), Pulse::Lasted(timeout));
        for edges in [[rise, fall(25_001_001)], [rise, None]] {
            assert_eq!(pulse_between(edges, timeout), Pulse::TimedOut);
        }
        assert_eq!(pulse_between([None, None], timeout), Pulse::Silent);
        for edges in [[fall(5), None], [fall(5), rise], [rise, rise]] {
            assert_eq!(pulse_between(edges, timeout), Pulse::MissedEdge);
        }
    }
}
