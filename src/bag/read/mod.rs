//! Reads anyone's rosbag2 from start to end, one message at a time.

mod mcap;
mod sqlite;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::config::yaml::yaml_mistake;

/// The most bytes in one message, packed or unpacked. A raw 4K picture fits twice.
const MAX_MESSAGE_BYTES: usize = 64 << 20;
const MAX_METADATA_BYTES: u64 = 16 << 20;
const MAX_TOPICS: usize = 65_536;
const METADATA: &str = "metadata.yaml";
const ENDINGS: [&str; 4] = [".mcap", ".db3", ".mcap.zstd", ".db3.zstd"];
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Topic {
    pub name: String,
    /// The message type, such as `geometry_msgs/msg/Twist`.
    pub kind: String,
}

pub struct BagMessage<'a> {
    pub topic: &'a Topic,
    /// When the recorder received it, counted from 1970.
    pub nanoseconds: u64,
    stored: &'a [u8],
}

impl BagMessage<'_> {
    /// The message's CDR, unpacked if the bag compresses each message.
    pub fn payload(&self) -> io::Result<Vec<u8>> {
        if !self.stored.starts_with(ZSTD_MAGIC) {
            return Ok(self.stored.to_vec());
        }
        let mut payload = Vec::new();
        zstd::Decoder::new(self.stored)?.take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut payload)?;
        if payload.len() > MAX_MESSAGE_BYTES {
            return Err(io::Error::other(too_large()));
        }
        Ok(payload)
    }
}

/// The callbacks of one pass through a file. Each topic comes before its messages.
struct Visitor<'a> {
    /// Says whether the topic's messages are wanted.
    on_topic: &'a mut dyn FnMut(&Topic) -> Result<bool>,
    on_message: &'a mut dyn FnMut(BagMessage) -> Result<()>,
}

#[derive(PartialEq)]
enum End {
    Whole,
    CutOff,
}

pub struct Bag {
    files: Vec<PathBuf>,
    /// What is amiss, though the bag can be read.
    pub warnings: Vec<String>,
}

impl Bag {
    /// Opens a bag, given its folder, its `metadata.yaml`, or one of its files.
    pub fn open(path: &Path) -> Result<Self> {
        let found = fs::metadata(path).with_context(|| format!("cannot open {}", path.display()))?;
        let folder = match path.parent() {
            _ if found.is_dir() => path,
            Some(folder) if path.ends_with(METADATA) => &Path::new(".").join(folder),
            _ => return Ok(Self { files: vec![path.to_owned()], warnings: Vec::new() }),
        };
        let (files, warnings) = match listed_files(folder) {
            Ok(files) => (files, Vec::new()),
            Err(error) => {
                let warning = format!("{METADATA} cannot be used ({error:#}), so the files were taken in name order");
                (found_files(folder)?, vec![warning])
            }
        };
        ensure!(!files.is_empty(), "{} holds no .mcap or .db3 file; give a bag's own folder", folder.display());
        Ok(Self { files, warnings })
    }

    /// Lists the topics from the files themselves, since a recorder that was killed leaves no true list.
    pub fn topics(&self) -> Result<BTreeSet<Topic>> {
        let mut topics = BTreeSet::new();
        let mut note = |topic: &Topic| {
            topics.insert(topic.clone());
            ensure!(topics.len() <= MAX_TOPICS, "there are more than {MAX_TOPICS} topics");
            Ok(false)
        };
        for file in &self.files {
            read_file(file, &mut Visitor { on_topic: &mut note, on_message: &mut |_| Ok(()) })?;
        }
        Ok(topics)
    }

    /// Passes each message of the `wanted` topics to `each`. A file that is cut off gives what it has, and a warning.
    pub fn read(&mut self, wanted: &[Topic], mut each: impl FnMut(BagMessage) -> Result<()>) -> Result<()> {
        let mut visitor = Visitor { on_topic: &mut |topic| Ok(wanted.contains(topic)), on_message: &mut each };
        for file in &self.files {
            if read_file(file, &mut visitor)? == End::CutOff {
                self.warnings.push(format!("{} is cut off, and was read up to the cut", file.display()));
            }
        }
        Ok(())
    }

    /// Adds a warning for each file that ends early, which may be why something is not in the bag.
    pub fn check_ends(&mut self) -> Result<()> {
        self.read(&[], |_| Ok(()))
    }
}

fn listed_files(folder: &Path) -> Result<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Metadata {
        rosbag2_bagfile_information: Information,
    }
    #[derive(Deserialize)]
    struct Information {
        relative_file_paths: Vec<PathBuf>,
    }
    let text = io::read_to_string(open_plain(&folder.join(METADATA))?.take(MAX_METADATA_BYTES))?;
    let metadata: Metadata =
        serde_saphyr::from_str(&text).map_err(|error| anyhow::anyhow!("{}", yaml_mistake(&text, &error)))?;
    // Old versions put the folder's name before each file's.
    let listed = metadata.rosbag2_bagfile_information.relative_file_paths;
    let files: Vec<_> = listed.iter().filter_map(|path| path.file_name()).map(|name| folder.join(name)).collect();
    ensure!(!files.is_empty(), "it lists no file");
    Ok(files)
}

fn found_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot open {}", folder.display()))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let stem = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
        if let Some(stem) = stem.filter(|_| !name.starts_with('.')) {
            // `_10` comes after `_9`.
            let series = stem.trim_end_matches(|letter: char| letter.is_ascii_digit());
            files.push(((series.to_owned(), stem[series.len()..].parse::<u64>().ok()), path));
        }
    }
    files.sort();
    // `ros2 bag play` leaves an unpacked copy beside a compressed file.
    files.dedup_by(|later, earlier| later.0 == earlier.0);
    Ok(files.into_iter().map(|(_, path)| path).collect())
}

/// Opens a regular file only. A pipe would block, and cannot be read twice.
fn open_plain(path: &Path) -> Result<File> {
    ensure!(fs::metadata(path)?.is_file(), "it is not a plain file");
    Ok(File::open(path)?)
}

fn read_file(path: &Path, visitor: &mut Visitor) -> Result<End> {
    let mut read = || {
        let mut file = open_plain(path)?;
        let packed = head(&mut file)?.starts_with(ZSTD_MAGIC);
        file.rewind()?;
        let mut bytes: Box<dyn Read> = if packed { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) };
        let head = head(&mut bytes)?;
        let mut bytes = BufReader::with_capacity(1 << 16, head.as_slice().chain(bytes));
        match head.as_slice() {
            head if head.starts_with(::mcap::MAGIC) => mcap::read(&mut bytes, visitor),
            sqlite::MAGIC if packed => {
                let mut unpacked = tempfile::NamedTempFile::new()?;
                match io::copy(&mut bytes, &mut unpacked) {
                    Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                        Err(error).context("it cannot be unpacked into the temporary folder")
                    }
                    _ => sqlite::read(unpacked.path(), visitor),
                }
            }
            sqlite::MAGIC => sqlite::read(path, visitor),
            head if ::mcap::MAGIC.starts_with(head) || sqlite::MAGIC.starts_with(head) => Ok(End::CutOff),
            head if head.starts_with(b"#ROSBAG") => bail!("it is a ROS 1 bag; convert it with rosbags-convert"),
            _ => bail!("it is neither MCAP nor sqlite3"),
        }
    };
    read().with_context(|| format!("cannot replay {}", path.display()))
}

/// Reads the first bytes: enough to tell the formats apart, or all that there is.
fn head(bytes: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    match bytes.take(sqlite::MAGIC.len() as u64).read_to_end(&mut head) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error),
        _ => Ok(head),
    }
}

fn too_large() -> String {
    format!("a message is larger than the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)
}
