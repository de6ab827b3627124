//! A folder of pictures that stays under a size.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use crate::model::timestamp;

/// How a picture's file name begins. The folder may be the user's own, so no other file is ever deleted.
const PREFIX: &str = "reins-shot-";

pub struct ImageStore {
    folder: PathBuf,
    max_bytes: u64,
    /// The files and their sizes, the oldest first. `None` until the folder has been read.
    kept: Option<VecDeque<(PathBuf, u64)>>,
}

impl ImageStore {
    pub fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self { folder: std::path::absolute(&folder).unwrap_or(folder), max_bytes, kept: None }
    }

    /// Saves a picture and gives its path. It makes room first, and never replaces a file.
    pub fn keep(&mut self, camera: &str, date: SystemTime, jpeg: &[u8]) -> io::Result<PathBuf> {
        let mut kept = self.kept.take().map_or_else(|| self.list(), Ok)?;
        let mut bytes = kept.iter().map(|(_, size)| size).sum::<u64>() + jpeg.len() as u64;
        while let Some((oldest, size)) = (bytes > self.max_bytes).then(|| kept.pop_front()).flatten() {
            // The user may have deleted it.
            let _ = fs::remove_file(oldest);
            bytes -= size;
        }
        let path = self.write(&format!("{PREFIX}{}-{camera}", timestamp(date).replace([':', '-'], "")), jpeg)?;
        kept.push_back((path.clone(), jpeg.len() as u64));
        self.kept = Some(kept);
        Ok(path)
    }

    /// The file of the picture with this name. No other file in the folder can be named.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        (is_ours(name) && !name.contains('/')).then(|| self.folder.join(name))
    }

    fn write(&self, stem: &str, jpeg: &[u8]) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let mut names = (0..).map(|count| self.folder.join(format!("{stem}-{count}.jpg")));
        let path = names.find(|path| path.symlink_metadata().is_err()).ok_or(io::ErrorKind::AlreadyExists)?;
        File::create_new(&path)?.write_all(jpeg).inspect_err(|_| _ = fs::remove_file(&path))?;
        Ok(path)
    }

    fn list(&self) -> io::Result<VecDeque<(PathBuf, u64)>> {
        fs::create_dir_all(&self.folder)?;
        let ours = |entry: &fs::DirEntry| entry.file_name().to_str().is_some_and(is_ours);
        let entries = fs::read_dir(&self.folder)?.flatten().filter(ours);
        let mut files: Vec<_> =
            entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.len()))).collect();
        files.sort();
        Ok(files.into())
    }
}

fn is_ours(name: &str) -> bool {
    name.starts_with(PREFIX) && name.ends_with(".jpg")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn at(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    #[test]
    fn the_oldest_pictures_make_room_across_restarts_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let holiday = folder.path().join("holiday.jpg");
        fs::write(&holiday, [0; 500]).unwrap();
        let keep = |seconds| ImageStore::new(folder.path().into(), 300).keep("head", at(seconds), &[0; 100]).unwrap();
        let paths = [keep(1), keep(2), keep(3)];
        assert!(paths.iter().all(|path| path.exists()));
        keep(4);
        assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
        assert!(holiday.exists());
    }

    #[test]
    fn pictures_of_the_same_moment_get_files_of_their_own_in_a_folder_that_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let mut image_store = ImageStore::new(folder.path().join("new"), 300);
        image_store.keep("head", at(0), b"gone").unwrap();
        fs::remove_dir_all(folder.path().join("new")).unwrap();
        let paths = [b"one", b"two"].map(|bytes| image_store.keep("head", at(1), bytes).unwrap());
        assert_eq!(paths.map(|path| fs::read(path).unwrap()), [b"one", b"two"]);
    }
}
