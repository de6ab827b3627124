//! Writes a rosbag2 folder as Jazzy does: MCAP files and a `metadata.yaml` of version 9.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use mcap::records::MessageHeader;
use mcap::write::NoSeek;
use serde_json::{Value, json};

use super::Channel;
use super::sealed::SealedFile;

/// The longest time that one file covers. Its index stays in memory until it ends, so it may not go on for ever.
const MAX_FILE: Duration = Duration::from_secs(3600);

pub struct BagWriter {
    folder: PathBuf,
    topics: Vec<Recorded>,
    files: Vec<Span>,
    mcap: Mcap,
    /// The last message's time, in nanoseconds since 1970. No two share a time, so every reader keeps their order.
    latest: u64,
}

type Mcap = mcap::Writer<NoSeek<SealedFile>>;

struct Recorded {
    channel: Channel,
    hash: String,
    /// The channel's id in the current file.
    id: u16,
    count: u64,
}

/// What one file holds.
struct Span {
    start: u64,
    end: u64,
    count: u64,
}

fn nanoseconds(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}

fn file_name(index: usize) -> String {
    format!("reins_{index}.mcap")
}

impl BagWriter {
    /// Starts a bag. `folder` must be new or empty. Dates count from 1970.
    pub fn create(folder: &Path, channels: Vec<Channel>, date: Duration) -> anyhow::Result<Self> {
        fs::create_dir_all(folder)?;
        let is_empty = fs::read_dir(folder)?.next().is_none();
        ensure!(is_empty, "it is not empty, and a recording never overwrites anything; name a new folder");
        let recorded = |channel: Channel| Recorded { hash: channel.schema.hash(), channel, id: 0, count: 0 };
        let mut topics: Vec<Recorded> = channels.into_iter().map(recorded).collect();
        let mcap = open(&folder.join(file_name(0)), &mut topics)?;
        let start = nanoseconds(date);
        let files = vec![Span { start, end: start, count: 0 }];
        let mut bag = Self { folder: folder.to_owned(), topics, files, mcap, latest: start };
        bag.flush()?;
        Ok(bag)
    }

    /// Adds a message, which stays in memory until the next flush.
    pub fn write(&mut self, topic: &str, date: Duration, bytes: &[u8]) -> anyhow::Result<()> {
        let time = nanoseconds(date).max(self.latest + 1);
        if self.files.last().is_some_and(|file| time - file.start > nanoseconds(MAX_FILE)) {
            self.mcap.finish()?;
            self.mcap = open(&self.folder.join(file_name(self.files.len())), &mut self.topics)?;
            self.files.push(Span { start: time, end: time, count: 0 });
        }
        let topic = self.topics.iter_mut().find(|known| known.channel.name == topic).context("no such topic")?;
        let header = MessageHeader { channel_id: topic.id, sequence: 0, log_time: time, publish_time: time };
        self.mcap.write_to_known_channel(&header, bytes)?;
        topic.count += 1;
        self.latest = time;
        if let Some(file) = self.files.last_mut() {
            file.end = time;
            file.count += 1;
        }
        Ok(())
    }

    /// Writes everything out. The folder is then a whole bag, whatever becomes of the process.
    pub fn flush(&mut self) -> anyhow::Result<()> {
        self.mcap.flush()?;
        let mut file =
            tempfile::Builder::new().prefix(".metadata").make_in(&self.folder, |path| File::create_new(path))?;
        std::io::Write::write_all(&mut file, serde_saphyr::to_string(&self.metadata())?.as_bytes())?;
        file.persist(self.folder.join("metadata.yaml"))?;
        Ok(())
    }

    /// Ends the bag and adds the index, with which a reader can seek.
    pub fn finish(mut self) -> anyhow::Result<()> {
        self.flush()?;
        self.mcap.finish()?;
        Ok(())
    }

    fn metadata(&self) -> Value {
        let topics = self.topics.iter().map(|Recorded { channel, hash, count, .. }| {
            let about = json!({
                "name": format!("/{}", channel.name),
                "type": channel.schema.name,
                "serialization_format": "cdr",
                "offered_qos_profiles": qos_profiles(channel),
                "type_description_hash": hash,
            });
            json!({"topic_metadata": about, "message_count": count})
        });
        let files = self.files.iter().enumerate().map(|(index, Span { start, end, count })| {
            json!({
                "path": file_name(index),
                "starting_time": {"nanoseconds_since_epoch": start},
                "duration": {"nanoseconds": end - start},
                "message_count": count,
            })
        });
        let start = self.files.first().map_or(self.latest, |file| file.start);
        json!({"rosbag2_bagfile_information": {
            "version": 9,
            "storage_identifier": "mcap",
            "duration": {"nanoseconds": self.latest - start},
            "starting_time": {"nanoseconds_since_epoch": start},
            "message_count": self.files.iter().map(|file| file.count).sum::<u64>(),
            "topics_with_message_count": topics.collect::<Value>(),
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": (0..self.files.len()).map(file_name).collect::<Value>(),
            "files": files.collect::<Value>(),
            "custom_data": null,
            "ros_distro": "jazzy",
        }})
    }
}

fn open(path: &Path, topics: &mut [Recorded]) -> anyhow::Result<Mcap> {
    let options = mcap::WriteOptions::new().profile("ros2").disable_seeking(true);
    // A robot at rest repeats itself, so the lightest compression spares most of an SD card's work.
    let options = options.compression(Some(mcap::Compression::Zstd)).compression_level(1).compression_threads(0);
    let mut mcap = options.create(NoSeek::new(SealedFile::new(File::create_new(path)?)))?;
    for Recorded { channel, hash, id, .. } in topics {
        let schema = mcap.add_schema(channel.schema.name, "ros2msg", channel.schema.definition().as_bytes())?;
        let metadata = BTreeMap::from([
            ("offered_qos_profiles".to_owned(), serde_saphyr::to_string(&qos_profiles(channel))?),
            ("topic_type_hash".to_owned(), hash.clone()),
        ]);
        *id = mcap.add_channel(schema, &format!("/{}", channel.name), "cdr", &metadata)?;
    }
    Ok(mcap)
}

fn qos_profiles(channel: &Channel) -> Value {
    let for_ever = json!({"sec": 9_223_372_036_u64, "nsec": 854_775_807});
    json!([{
        "history": "keep_last",
        "depth": channel.depth,
        "reliability": "reliable",
        "durability": if channel.latched { "transient_local" } else { "volatile" },
        "deadline": for_ever,
        "lifespan": for_ever,
        "liveliness": "automatic",
        "liveliness_lease_duration": for_ever,
        "avoid_ros_namespace_conventions": false,
    }])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bag::Outlet;
    use crate::bag::messages::Text;

    fn bag(folder: &Path) -> anyhow::Result<BagWriter> {
        BagWriter::create(folder, vec![Outlet::<Text>::new("words", 1).channel()], Duration::ZERO)
    }

    fn times(folder: &Path, index: usize) -> Vec<u64> {
        let bytes = fs::read(folder.join(file_name(index))).unwrap();
        mcap::MessageStream::new(&bytes).unwrap().map(|message| message.unwrap().log_time).collect()
    }

    #[test]
    fn a_bag_is_whole_after_every_flush_and_indexed_at_its_end() {
        let folder = tempfile::tempdir().unwrap();
        let mut bag = bag(folder.path()).unwrap();
        assert!(times(folder.path(), 0).is_empty());
        for count in 1..=3 {
            bag.write("words", Duration::from_nanos(10), b"hello").unwrap();
            bag.flush().unwrap();
            assert_eq!(times(folder.path(), 0), [10, 11, 12][..count]);
        }
        bag.finish().unwrap();
        let summary = mcap::Summary::read(&fs::read(folder.path().join(file_name(0))).unwrap()).unwrap();
        assert_eq!(summary.unwrap().stats.unwrap().message_count, 3);
    }

    #[test]
    fn a_new_file_begins_after_an_hour() {
        let folder = tempfile::tempdir().unwrap();
        let mut bag = bag(folder.path()).unwrap();
        for seconds in [3600, 3601] {
            bag.write("words", Duration::from_secs(seconds), b"hello").unwrap();
        }
        let listed = bag.metadata()["rosbag2_bagfile_information"]["relative_file_paths"].clone();
        bag.finish().unwrap();
        assert_eq!(listed, json!(["reins_0.mcap", "reins_1.mcap"]));
        assert_eq!([times(folder.path(), 0), times(folder.path(), 1)], [[3_600_000_000_000], [3_601_000_000_000]]);
    }

    #[test]
    fn a_folder_that_holds_anything_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("metadata.yaml"), "mine").unwrap();
        assert!(bag(folder.path()).is_err());
        assert_eq!(fs::read_to_string(folder.path().join("metadata.yaml")).unwrap(), "mine");
    }
}
