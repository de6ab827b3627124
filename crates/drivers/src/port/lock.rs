//! Keeps a second reins off a device, whatever its user or its state folder.
//!
//! The lock is a file of its own. An exclusive port would also keep out the guard and an offline stop.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, OFlags};

/// The lock on one device. The system lets go of it when the process dies.
pub struct DeviceLock {
    _file: File,
}

/// The path of a device's lock. Every name of one device gives the same file.
fn file_for(device: &Path) -> io::Result<PathBuf> {
    let device = device.canonicalize()?;
    let Ok(name) = device.strip_prefix("/dev") else {
        let mut beside = device.into_os_string();
        beside.push(".lock");
        return Ok(beside.into());
    };
    let folder = if rustix::fs::access("/run/lock", Access::WRITE_OK).is_ok() { "/run/lock" } else { "/tmp" };
    Ok(Path::new(folder).join(format!("reins-{}.lock", name.to_string_lossy().replace('/', "-"))))
}

fn open_for_everyone(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed());
    // In a shared folder, Linux refuses to open another user's file with the flag that may create it.
    match options.clone().create_new(true).open(path) {
        Ok(file) => file.set_permissions(Permissions::from_mode(0o666)).map(|()| file),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => options.open(path),
        Err(error) => Err(error),
    }
}

impl DeviceLock {
    pub fn take(device: &Path) -> io::Result<Self> {
        let path = file_for(device)?;
        let mut file = open_for_everyone(&path)
            .map_err(|error| io::Error::other(format!("cannot open the lock {}: {error}", path.display())))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {
                let holder = Self::last_holder(device).map_or(String::new(), |id| format!(" (process {id})"));
                let message = format!("another reins{holder} is using it; end that one first");
                return Err(io::Error::new(io::ErrorKind::ResourceBusy, message));
            }
        }
        // A full disk must not cost the lock, which does not depend on the content.
        let _ = file.set_len(0).and_then(|()| file.write_all(std::process::id().to_string().as_bytes()));
        Ok(Self { _file: file })
    }

    /// The process that took the lock last, which may have ended. Looking takes no lock.
    pub fn last_holder(device: &Path) -> Option<u32> {
        fs::read_to_string(file_for(device).ok()?).ok()?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_has_one_holder_under_any_of_its_names() {
        let folder = tempfile::tempdir().unwrap();
        let [device, alias] = ["device", "alias"].map(|name| folder.path().join(name));
        fs::write(&device, "").unwrap();
        std::os::unix::fs::symlink(&device, &alias).unwrap();
        let _held = DeviceLock::take(&device).unwrap();
        let refusal = DeviceLock::take(&alias).err().unwrap().to_string();
        assert!(refusal.contains(&format!("process {}", std::process::id())), "{refusal}");
    }
}
