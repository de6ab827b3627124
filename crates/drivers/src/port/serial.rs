//! The arm's USB serial adapter.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::Access;
use serialport::{ClearBuffer, SerialPort, SerialPortType, TTYPort};

use super::reopening::Reopening;
use super::{DeviceLock, cannot_open};
use crate::wire::Serial;

const BAUD: u32 = 1_000_000;
/// A port that takes no bytes for this long has failed.
const WRITE_TIMEOUT: Duration = Duration::from_millis(20);
const IF_MISSING: &str = "Check the arm's USB cable, and arm.port";

/// The arm's serial port, which opens itself again after a pulled cable.
pub struct ArmPort(Reopening<(TTYPort, Option<DeviceLock>)>);

fn open_tty(path: &Path) -> io::Result<TTYPort> {
    // serialport reports a missing port and a forbidden one in its own terms, which hide the cure.
    rustix::fs::access(path, Access::READ_OK | Access::WRITE_OK)?;
    Ok(serialport::new(path.to_string_lossy(), BAUD).exclusive(false).open_native()?)
}

impl ArmPort {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_with(path, |path| DeviceLock::take(path).map(Some))
    }

    /// Opens the port without its lock, to make the arm safe while a server that does not answer holds it.
    pub fn bypassing_lock(path: &Path) -> io::Result<Self> {
        Self::open_with(path, |_| Ok(None))
    }

    fn open_with(path: &Path, lock: fn(&Path) -> io::Result<Option<DeviceLock>>) -> io::Result<Self> {
        let path = path.to_owned();
        let open = move || {
            let opened = lock(&path).and_then(|lock| Ok((open_tty(&path)?, lock)));
            opened.map_err(|error| cannot_open(&path, error, IF_MISSING, "dialout"))
        };
        Reopening::new(open).map(Self)
    }
}

impl Serial for ArmPort {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.with(|(port, _)| {
            port.set_timeout(WRITE_TIMEOUT)?;
            port.write_all(bytes)
        })
    }

    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<usize> {
        self.0.with(|(port, _)| {
            port.set_timeout(wait)?;
            match port.read(buffer) {
                Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => Ok(0),
                read => read,
            }
        })
    }

    fn discard_input(&mut self) -> io::Result<()> {
        self.0.with(|(port, _)| Ok(port.clear(ClearBuffer::Input)?))
    }
}

/// The only USB serial port, under a name that it keeps when it is plugged in again.
pub fn find_arm_port() -> io::Result<PathBuf> {
    // serialport panics without that folder, which some containers lack.
    let listable = !cfg!(target_os = "linux") || Path::new("/sys/class/tty").is_dir();
    let ports = if listable { serialport::available_ports()? } else { Vec::new() };
    let usb = ports.into_iter().filter(|port| matches!(port.port_type, SerialPortType::UsbPort(_)));
    let port = only_port(usb.map(|port| port.port_name).collect())?;
    Ok(stable_name(port, Path::new("/dev/serial/by-id")))
}

fn only_port(mut names: Vec<String>) -> io::Result<PathBuf> {
    // macOS lists each adapter twice. Its `cu.` name is the one for outgoing use.
    names.retain(|name| !name.starts_with("/dev/tty."));
    names.sort();
    Err(io::Error::other(match names.as_slice() {
        [only] => return Ok(only.into()),
        [] => "no USB serial port was found. Plug in the arm's USB cable, or set arm.port".to_owned(),
        [first, ..] => format!(
            "there are several USB serial ports: {}. Name the follower arm's, as in --set arm.port={first}",
            names.join(", ")
        ),
    }))
}

fn stable_name(port: PathBuf, links: &Path) -> PathBuf {
    let mut links = links.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    links.find(|link| link.canonicalize().is_ok_and(|target| target == port)).unwrap_or(port)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_chosen_only_when_there_is_no_other() {
        let choose = |names: &[&str]| only_port(names.iter().map(|&name| name.into()).collect());
        assert_eq!(choose(&["/dev/ttyACM0"]).unwrap(), Path::new("/dev/ttyACM0"));
        assert_eq!(choose(&["/dev/tty.usbmodem5", "/dev/cu.usbmodem5"]).unwrap(), Path::new("/dev/cu.usbmodem5"));
        assert!(choose(&[]).unwrap_err().to_string().contains("Plug in"));
        let several = choose(&["/dev/ttyACM1", "/dev/ttyACM0"]).unwrap_err().to_string();
        assert!(several.contains("/dev/ttyACM0, /dev/ttyACM1") && several.contains("arm.port="));
    }

    #[test]
    fn a_found_port_goes_by_its_serial_number_where_the_system_offers_that() {
        let folder = tempfile::tempdir().unwrap();
        let [port, links] = ["ttyACM0", "by-id"].map(|name| folder.path().canonicalize().unwrap().join(name));
        std::fs::write(&port, "").unwrap();
        assert_eq!(stable_name(port.clone(), &links), port);
        std::fs::create_dir(&links).unwrap();
        std::os::unix::fs::symlink("../ttyACM0", links.join("usb-58FA")).unwrap();
        assert_eq!(stable_name(port, &links), links.join("usb-58FA"));
    }
}
