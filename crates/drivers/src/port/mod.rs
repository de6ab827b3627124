//! The wires of real hardware, and of the `reins sim` process that stands in for it.

#[cfg(target_os = "linux")]
mod address;
mod hat;
pub mod hat_socket;
mod lock;
#[cfg(target_os = "linux")]
mod pi;
mod reopening;
mod serial;

pub use hat::HatPort;
pub use lock::DeviceLock;
pub use serial::{ArmPort, find_arm_port};

use std::io;
use std::path::Path;

/// Says which device could not be opened, and the cure for the two usual causes.
fn cannot_open(path: &Path, error: io::Error, if_missing: &str, group: &str) -> io::Error {
    let cure = match error.kind() {
        io::ErrorKind::NotFound => format!(". {if_missing}"),
        io::ErrorKind::PermissionDenied => format!(". Run `sudo usermod -aG {group} $USER`, then log in again"),
        _ => String::new(),
    };
    io::Error::new(error.kind(), format!("cannot open {}: {error}{cure}", path.display()))
}
