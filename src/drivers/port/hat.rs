//! Where the Robot HAT is: on a Raspberry Pi's header, or behind the socket of `reins sim`.

use std::fs;
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::hat_socket::HatSocket;
#[cfg(target_os = "linux")]
use super::pi;
use super::{DeviceLock, cannot_open};
use crate::drivers::robot_hat::protocol::{DIRECTION_GPIOS, FORWARD_LEVELS, RESET_GPIO, SPEAKER_GPIO};
use crate::drivers::wire::{Button, EchoTimer, I2c, Line};

const V5_UUID: &str = "9daeea78-0000-076e-0032-582369ac3e02";
const IF_MISSING: &str = "On the Raspberry Pi, turn I2C on with `sudo raspi-config nonint do_i2c 0`";

/// Opening a wire takes no lock and moves nothing.
pub struct HatPort {
    path: PathBuf,
    simulated: bool,
}

/// A v5 says so in the device tree. As in the vendor's library, any other HAT counts as a v4.
pub fn hat_version(device_tree: &Path) -> u8 {
    let nodes = device_tree.read_dir().into_iter().flatten().flatten();
    let mut hats = nodes.filter(|node| node.file_name().to_string_lossy().contains("hat"));
    let is_v5 = |uuid: String| uuid.trim_end_matches(['\0', '\n']) == V5_UUID;
    if hats.any(|hat| fs::read_to_string(hat.path().join("uuid")).is_ok_and(is_v5)) { 5 } else { 4 }
}

fn require_v4(device_tree: &Path) -> io::Result<()> {
    match hat_version(device_tree) {
        4 => Ok(()),
        version => Err(io::Error::other(format!(
            "this is a Robot HAT v{version}, whose motors are wired differently; reins drives only the v4"
        ))),
    }
}

impl HatPort {
    /// Refuses a HAT on which the v4's motor commands would do something else.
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

    /// It starts high, because a low resets the HAT and jerks the servos.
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
    fn a_v5_is_refused_and_any_other_hat_is_a_v4() {
        let tree = tempfile::tempdir().unwrap();
        assert!(require_v4(&tree.path().join("no device tree")).is_ok());
        fs::create_dir(tree.path().join("hat")).unwrap();
        fs::write(tree.path().join("hat/uuid"), "9daeea78-0000-076e-0032-000000000000\0").unwrap();
        assert!(require_v4(tree.path()).is_ok());
        fs::write(tree.path().join("hat/uuid"), "9daeea78-0000-076e-0032-582369ac3e02\0").unwrap();
        assert!(require_v4(tree.path()).unwrap_err().to_string().contains("Robot HAT v5"));
    }
}
