//! Reads a [`BoundedLog`] from its oldest line on, while a server may be writing and rotating it.

use std::collections::VecDeque;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::BoundedLog;

/// The longest line, in bytes. The longest trajectory fits.
const MAX_LINE: usize = 64 << 20;

pub struct LogReader {
    path: PathBuf,
    /// The log's files, oldest first. They stay open, so that a rotation hides none of them.
    parts: VecDeque<Part>,
    /// The line being read. It grows until its newline has been written.
    line: Vec<u8>,
    follows: bool,
}

struct Part {
    path: PathBuf,
    bytes: BufReader<File>,
    when_opened: Metadata,
    /// How many lines have been read. `None` if its beginning was skipped.
    lines_read: Option<u64>,
    bytes_read: u64,
}

pub struct Line {
    /// The line, with no byte-order mark and no white space around it.
    pub text: Vec<u8>,
    /// Where it is, such as `line 7 of audit.jsonl`.
    pub place: String,
}

impl LogReader {
    /// Opens a log to read what is there now.
    pub fn open(path: &Path) -> io::Result<Self> {
        let reader = Self { follows: false, ..Self::follow(path)? };
        if reader.parts.is_empty() {
            fs::metadata(path)?;
        }
        Ok(reader)
    }

    /// Opens a log to read on after each end, when asked again. The log need not exist yet.
    pub fn follow(path: &Path) -> io::Result<Self> {
        let mut reader = Self { path: path.to_owned(), parts: VecDeque::new(), line: Vec::new(), follows: true };
        reader.open_newer_parts()?;
        Ok(reader)
    }

    /// The log's size in bytes, when it was opened.
    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.when_opened.len()).sum()
    }

    /// Before any reading: passes over the lines that begin before the last so many bytes.
    pub fn skip_to_last(&mut self, bytes: u64) -> io::Result<()> {
        let mut skipped = self.size().saturating_sub(bytes);
        while self.parts.len() > 1 && self.parts[0].when_opened.len() <= skipped {
            skipped -= self.parts.pop_front().map_or(0, |part| part.when_opened.len());
        }
        if let Some(part) = self.parts.front_mut().filter(|_| skipped > 0) {
            let before = part.bytes.seek(SeekFrom::Start(skipped - 1))?;
            (part.lines_read, part.bytes_read) = (None, before + part.bytes.skip_until(b'\n')? as u64);
        }
        Ok(())
    }

    /// The next line that is not blank.
    pub fn next_line(&mut self) -> io::Result<Option<Line>> {
        loop {
            let is_live = self.follows && self.parts.len() <= 1;
            let has_ended = self.parts.front_mut().map_or(Ok(false), |part| part.read_into(&mut self.line))?;
            if !has_ended && is_live {
                if self.open_newer_parts()? {
                    continue;
                }
                return Ok(None);
            }
            let Some(part) = self.parts.front_mut() else { return Ok(None) };
            let place = part.next_place();
            part.lines_read = part.lines_read.map(|lines| lines + 1);
            part.bytes_read += self.line.len() as u64;
            if !has_ended {
                self.parts.pop_front();
            }
            let line = std::mem::take(&mut self.line);
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !text.is_empty() {
                return Ok(Some(Line { text: text.to_vec(), place }));
            }
        }
    }

    /// Opens the parts that are newer than the known ones, and says whether there were any.
    fn open_newer_parts(&mut self) -> io::Result<bool> {
        let known = self.parts.len();
        let newest_known = self.parts.back().map(|part| part.when_opened.modified()).transpose()?;
        for path in BoundedLog::parts(&self.path) {
            let Some(part) = Part::open(path)? else { continue };
            match self.parts.iter().position(|other| other.is_same_file(&part)) {
                Some(index) if index < known => break,
                // It was rotated just now.
                Some(_) => {}
                // The known part has been deleted, and this one came before it.
                None if Some(part.when_opened.modified()?) < newest_known => break,
                None => self.parts.insert(known, part),
            }
        }
        Ok(self.parts.len() > known)
    }
}

impl Part {
    fn open(path: PathBuf) -> io::Result<Option<Self>> {
        let opened = fs::metadata(&path).and_then(|found| match found.is_file() {
            true => File::open(&path),
            false => Err(io::Error::other("it is not a plain file")),
        });
        match opened {
            Ok(file) => {
                let (when_opened, bytes) = (file.metadata()?, BufReader::new(file));
                Ok(Some(Self { path, when_opened, bytes, lines_read: Some(0), bytes_read: 0 }))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn is_same_file(&self, other: &Self) -> bool {
        let identity = |part: &Self| (part.when_opened.dev(), part.when_opened.ino());
        identity(self) == identity(other)
    }

    fn next_place(&self) -> String {
        match self.lines_read {
            Some(lines) => format!("line {} of {}", lines + 1, self.path.display()),
            None => format!("the line at byte {} of {}", self.bytes_read, self.path.display()),
        }
    }

    /// Reads more of a line, and says whether it is now whole.
    fn read_into(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        self.bytes.by_ref().take((MAX_LINE - line.len()) as u64).read_until(b'\n', line)?;
        if line.ends_with(b"\n") {
            return Ok(true);
        }
        if line.len() == MAX_LINE {
            return Err(io::Error::other(format!("{} is longer than {} MiB", self.next_place(), MAX_LINE >> 20)));
        }
        // Someone has emptied the file.
        if self.bytes.stream_position()? > self.bytes.get_ref().metadata()?.len() {
            self.bytes.rewind()?;
            (self.lines_read, self.bytes_read) = (Some(0), 0);
            line.clear();
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn rest(reader: &mut LogReader) -> Vec<String> {
        std::iter::from_fn(|| reader.next_line().unwrap()).map(|line| String::from_utf8(line.text).unwrap()).collect()
    }

    #[test]
    fn a_follower_sees_each_line_once_through_any_number_of_rotations() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let (mut reader, mut log) = (LogReader::follow(&path).unwrap(), BoundedLog::new(path, 32));
        let mut numbers = 100..;
        for count in [0, 1, 1, 1, 2, 5, 0, 7, 3] {
            let written: Vec<u32> = numbers.by_ref().take(count).collect();
            written.iter().for_each(|number| log.append_record(number).unwrap());
            assert_eq!(rest(&mut reader), written.iter().map(u32::to_string).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_follower_waits_for_the_rest_of_a_line_and_outlives_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        fs::write(&path, "one\ntw").unwrap();
        assert_eq!(rest(&mut LogReader::open(&path).unwrap()), ["one", "tw"]);
        let mut reader = LogReader::follow(&path).unwrap();
        assert_eq!(rest(&mut reader), ["one"]);
        File::options().append(true).open(&path).unwrap().write_all(b"o\r\n\n").unwrap();
        assert_eq!(rest(&mut reader), ["two"]);
        fs::write(&path, "three\n").unwrap();
        assert_eq!([rest(&mut reader), rest(&mut reader)].concat(), ["three"]);
        fs::remove_file(&path).unwrap();
        fs::write(&path, "four\n").unwrap();
        assert_eq!(rest(&mut reader), ["four"]);
    }
}
