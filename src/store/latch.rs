//! Keeps a stop across restarts and power cuts.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::mirror::Convert;
use super::records::StopRecord;
use super::{Versioned, read_record};
use crate::model::{Source, Stop};

pub trait LatchStore: Send {
    /// The latched stop, if any. A latch that cannot be read counts as a stop.
    fn load(&self) -> Option<Stop>;
    fn save(&self, stop: &Stop) -> io::Result<()>;
    fn clear(&self) -> io::Result<()>;

    /// Puts this stop in place of the latched one, to keep a further reason.
    fn amend(&self, stop: &Stop) -> io::Result<()> {
        self.save(stop)
    }

    /// The file through which another process can latch a stop.
    fn file(&self) -> Option<&Path> {
        None
    }
}

/// A latch on disk. The file's existence is the latch, and its content only the reason. So it is written in place:
/// a full disk or a power cut part-way still leaves the robot stopped.
pub struct LatchFile(pub PathBuf);

impl LatchFile {
    fn sync_folder(&self) -> io::Result<()> {
        self.0.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
    }
}

impl LatchStore for LatchFile {
    fn file(&self) -> Option<&Path> {
        Some(&self.0)
    }

    fn load(&self) -> Option<Stop> {
        read_record::<StopRecord>(&self.0).map(|record| record.convert()).unwrap_or_else(|error| {
            Some(Stop::new(0, &format!("the latch file cannot be read ({error})"), Source::Reins))
        })
    }

    fn save(&self, stop: &Stop) -> io::Result<()> {
        let mut file = File::create(&self.0)?;
        if let Err(error) = write_stop(&mut file, stop) {
            tracing::warn!("the stop is latched, but its reason could not be stored: {error}");
        }
        self.sync_folder()
    }

    /// A file that cannot be read may be a later release's, and is left as it is.
    fn amend(&self, stop: &Stop) -> io::Result<()> {
        let (Ok(Some(_)), Some(folder)) = (read_record::<StopRecord>(&self.0), self.0.parent()) else { return Ok(()) };
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.as_file().set_permissions(self.0.metadata()?.permissions())?;
        write_stop(file.as_file_mut(), stop)?;
        file.persist(&self.0)?;
        self.sync_folder()
    }

    fn clear(&self) -> io::Result<()> {
        match fs::remove_file(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| self.sync_folder()),
        }
    }
}

fn write_stop(file: &mut File, stop: &Stop) -> io::Result<()> {
    file.write_all(&serde_json::to_vec(&Versioned::<StopRecord>::first(stop.convert()))?)?;
    file.sync_all()
}

/// A latch for a robot that exists only in memory. Clones share one latch.
#[derive(Clone, Default)]
pub struct MemoryLatch(Arc<Mutex<Option<Stop>>>);

impl LatchStore for MemoryLatch {
    fn load(&self) -> Option<Stop> {
        self.0.lock().clone()
    }

    fn save(&self, stop: &Stop) -> io::Result<()> {
        *self.0.lock() = Some(stop.clone());
        Ok(())
    }

    fn clear(&self) -> io::Result<()> {
        *self.0.lock() = None;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_opens_whole() {
        let folder = tempfile::tempdir().unwrap();
        let latch = LatchFile(folder.path().join("latch.json"));
        assert_eq!(latch.load(), None);
        let stop = Stop::new(7, "too close", Source::RosService);
        latch.save(&stop).unwrap();
        let stored = r#"{"version":1,"id":7,"reason":"too close","source":"ros_service"}"#;
        assert_eq!(fs::read_to_string(&latch.0).unwrap(), stored);
        assert_eq!(latch.load(), Some(stop));
        latch.clear().unwrap();
        assert_eq!(latch.load(), None);
    }

    #[test]
    fn an_unreadable_latch_counts_as_stopped() {
        let folder = tempfile::tempdir().unwrap();
        let latch = LatchFile(folder.path().join("latch.json"));
        for content in [&b""[..], b"{\"version\":1,\"id", b"\xff\xfe", b"null"] {
            fs::write(&latch.0, content).unwrap();
            latch.amend(&Stop::new(1, "a cat", Source::Cli)).unwrap();
            assert!(latch.load().unwrap().reason.contains("cannot be read"));
        }
        latch.clear().unwrap();
        std::os::unix::fs::symlink("nowhere", &latch.0).unwrap();
        assert!(latch.load().is_some());
    }
}
