//! A file of lines that never outgrows its share of the disk.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// Appends to `NAME`. When that is full it becomes `NAME.1`, and so on up to `NAME.3`.
pub struct BoundedLog {
    path: PathBuf,
    part_bytes: u64,
    open: Option<(File, u64)>,
    archives: bool,
}

impl BoundedLog {
    const PARTS: u64 = 4;

    pub fn new(path: PathBuf, max_bytes: u64) -> Self {
        Self { path, part_bytes: max_bytes / Self::PARTS, open: None, archives: false }
    }

    /// A log for events. Its last part is an archive, which keeps those that matter for far longer.
    pub fn for_audit(path: PathBuf, max_bytes: u64) -> Self {
        Self { archives: true, ..Self::new(path, max_bytes) }
    }

    /// The files of a log, newest first. The older ones may not exist.
    pub fn parts(path: &Path) -> Vec<PathBuf> {
        let numbered = |part| {
            let mut name = path.as_os_str().to_owned();
            name.push(format!(".{part}"));
            PathBuf::from(name)
        };
        [path.to_owned()].into_iter().chain((1..Self::PARTS).map(numbered)).collect()
    }

    pub fn append_record(&mut self, record: &impl serde::Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.append(&line)
    }

    /// Appends `lines`, which ends with a newline. After a failure, the next call opens the file afresh.
    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let (mut file, mut size) = self.open.take().map_or_else(|| self.reopen(), Ok)?;
        if size > 0 && size + lines.len() as u64 > self.part_bytes {
            let mut parts = Self::parts(&self.path);
            if let (true, [.., retiring, archive]) = (self.archives, &parts[..]) {
                if retiring.exists() {
                    super::archive::absorb(archive, retiring, self.part_bytes)?;
                }
                parts.pop();
            }
            for pair in parts.windows(2).rev().filter(|pair| pair[0].exists()) {
                fs::rename(&pair[0], &pair[1])?;
            }
            (file, size) = self.reopen()?;
        }
        file.write_all(lines)?;
        self.open = Some((file, size + lines.len() as u64));
        Ok(())
    }

    fn reopen(&self) -> io::Result<(File, u64)> {
        let mut file = File::options().read(true).append(true).create(true).mode(0o600).open(&self.path)?;
        let size = file.metadata()?.len();
        let mut last = [b'\n'];
        file.read_at(&mut last, size.saturating_sub(1))?;
        // A line that was cut off must not take the next one with it.
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        Ok((file, size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_lines_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut log = BoundedLog::new(path.clone(), 32);
        for number in 100..120 {
            log.append(format!("{number}\n").as_bytes()).unwrap();
        }
        let kept: String =
            BoundedLog::parts(&path).iter().rev().map(|part| fs::read_to_string(part).unwrap()).collect();
        assert_eq!(kept, "112\n113\n114\n115\n116\n117\n118\n119\n");
    }

    #[test]
    fn a_line_that_was_cut_off_spoils_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        fs::write(&path, "whole\ncut o").unwrap();
        BoundedLog::new(path.clone(), 1000).append(b"next\n").unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "whole\ncut o\nnext\n");
    }
}
