//! Where the Robot HAT is: on a Raspberry Pi's header, or behind the socket of `reins sim`.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::hat_socket::HatSocket;
#[cfg(target_os = "linux")]
use super::pi;
use super::{DeviceLock, cannot_open};
use crate::robot_hat::protocol::{DIRECTION_GPIOS, FORWARD_LEVELS, RESET_GPIO, SPEAKER_GPIO};
use crate::wire::{Button, EchoTimer, I2c, Line};

/// Other SunFounder HATs, by how their UUIDs begin: the maker, the product, and for some its version.
const OTHER_HATS: [(&str, &str); 3] = [
    ("9daeea78-0000-076e-0032", "Robot HAT v5"),
    ("9daeea78-0000-076e-003c", "Robot HAT v6"),
    ("9daeea78-0000-0774", "Fusion HAT"),
];
const IF_MISSING: &str = "On the Raspberry Pi, turn I2C on with `sudo raspi-config nonint do_i2c 0`";

/// Opens the HAT's wires. Opening a wire takes no lock and moves nothing.
pub struct HatPort {
    path: PathBuf,
    simulated: bool,
}

/// The name of a SunFounder HAT that is no v4, which it says in the device tree. The v4 says nothing there.
fn other_hat(device_tree: &Path) -> Option<&'static str> {
    let nodes = device_tree.read_dir().into_iter().flatten().flatten();
    let hats = nodes.filter(|node| node.file_name().to_string_lossy().contains("hat"));
    let mut uuids = hats.filter_map(|hat| fs::read_to_string(hat.path().join("uuid")).ok());
    uuids.find_map(|uuid| OTHER_HATS.iter().find(|(start, _)| uuid.starts_with(start))).map(|(_, name)| *name)
}

fn require_v4(device_tree: &Path) -> io::Result<()> {
    let refusal =
        |name| format!("this is a {name}, whose motors are wired differently; reins drives only the Robot HAT v4");
    other_hat(device_tree).map_or(Ok(()), |name| Err(io::Error::other(refusal(name))))
}

impl HatPort {
    /// Finds the HAT at `path`. Refuses one on which the v4's motor commands would do something else.
    pub fn at(path: &Path) -> io::Result<Self> {
        let kind = path.metadata().map_err(|error| cannot_open(path, error, IF_MISSING, "i2c"))?.file_type();
        if !kind.is_socket() {
            require_v4(Path::new("/proc/device-tree"))?;
        }
        Ok(Self { path: path.to_owned(), simulated: kind.is_socket() })
    }

    pub fn lock(&self) -> io::Result<DeviceLock> {
        DeviceLock::take(&self.path).map_err(|error| self.cannot_open(error))
    }

    pub fn i2c(&self) -> io::Result<Box<dyn I2c>> {
        let opened = if self.simulated { self.socket(0).map(|wire| wire as _) } else { pi::i2c(&self.path) };
        opened.map_err(|error| self.cannot_open(error))
    }

    pub fn direction_lines(&self) -> io::Result<[Box<dyn Line>; 2]> {
        Ok([self.line(DIRECTION_GPIOS[0], FORWARD_LEVELS[0])?, self.line(DIRECTION_GPIOS[1], FORWARD_LEVELS[1])?])
    }

    /// The reset line. It starts high, because a low resets the HAT and jerks the servos.
    pub fn reset_line(&self) -> io::Result<Box<dyn Line>> {
        self.line(RESET_GPIO, true)
    }

    pub fn echo_timer(&self) -> io::Result<Box<dyn EchoTimer>> {
        if self.simulated { Ok(self.socket(0)?) } else { pi::echo_timer() }
    }

    pub fn button(&self) -> io::Result<Box<dyn Button>> {
        if self.simulated { Ok(self.socket(0)?) } else { pi::button() }
    }

    pub fn speaker_line(&self) -> io::Result<Box<dyn Line>> {
        self.line(SPEAKER_GPIO, false)
    }

    fn line(&self, gpio: u8, high: bool) -> io::Result<Box<dyn Line>> {
        if self.simulated { Ok(self.socket(gpio)?) } else { pi::output(gpio, high) }
    }

    fn socket(&self, gpio: u8) -> io::Result<Box<HatSocket>> {
        HatSocket::connect(&self.path, gpio).map(Box::new)
    }

    fn cannot_open(&self, error: io::Error) -> io::Error {
        cannot_open(&self.path, error, IF_MISSING, "i2c")
    }
}

#[cfg(not(target_os = "linux"))]
mod pi {
    use super::*;

    fn unsupported<T>() -> io::Result<T> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "a real Robot HAT needs Linux on a Raspberry Pi"))
    }

    pub fn i2c(_: &Path) -> io::Result<Box<dyn I2c>> {
        unsupported()
    }

    pub fn output(_: u8, _: bool) -> io::Result<Box<dyn Line>> {
        unsupported()
    }

    pub fn button() -> io::Result<Box<dyn Button>> {
        unsupported()
    }

    pub fn echo_timer() -> io::Result<Box<dyn EchoTimer>> {
        unsupported()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hat_that_is_no_v4_is_refused_by_name() {
        let tree = tempfile::tempdir().unwrap();
        assert!(require_v4(&tree.path().join("no device tree")).is_ok());
        fs::create_dir(tree.path().join("hat")).unwrap();
        let with = |uuid: &str| {
            fs::write(tree.path().join("hat/uuid"), format!("{uuid}\0")).and_then(|()| require_v4(tree.path()))
        };
        assert!(with("12345678-0000-0774-000a-582369ac3e02").is_ok());
        for (product, name) in
            [("076e-0032", "Robot HAT v5"), ("076e-003c", "Robot HAT v6"), ("0774-000a", "Fusion HAT")]
        {
            assert!(with(&format!("9daeea78-0000-{product}-582369ac3e02")).unwrap_err().to_string().contains(name));
        }
    }
}
