//! An MCAP file, read as a stream. It needs no index, so a file with no end reads too.

use std::collections::HashMap;
use std::io::{ErrorKind, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow, bail};
use byteorder::{LE, ReadBytesExt};
use mcap::McapError;
use mcap::records::op;
use mcap::sans_io::linear_reader::{LinearReadEvent, LinearReader, LinearReaderOptions};

use super::{BagMessage, End, MAX_MESSAGE_BYTES, Topic, Visitor, too_large};

const READ_SIZE: usize = 1 << 16;
const MAX_NAME: usize = 1024;
const DAMAGED: &str = "it is damaged";

pub fn read(bytes: &mut dyn Read, visitor: &mut Visitor) -> Result<End> {
    let options =
        LinearReaderOptions::default().with_validate_chunk_crcs(true).with_record_length_limit(MAX_MESSAGE_BYTES);
    let mut reader = LinearReader::new_with_options(options);
    let mut names = Names::default();
    loop {
        // With overflow checks on, the crate panics on a record that is longer than its chunk.
        let stepped = AssertUnwindSafe(&mut reader);
        let event = catch_unwind(move || { stepped }.0.next_event()).unwrap_or(Some(Err(McapError::UnexpectedEoc)));
        match event {
            None => return Ok(End::Whole),
            Some(Ok(LinearReadEvent::Record { opcode, data })) => names.on_record(opcode, data, visitor)?,
            Some(Ok(LinearReadEvent::ReadRequest(wanted))) => {
                // Memory follows the bytes that exist, not the length that a record claims.
                let count = match bytes.read(reader.insert(wanted.min(READ_SIZE))) {
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => 0,
                    count => count.context(DAMAGED)?,
                };
                reader.notify_read(count);
            }
            Some(Err(McapError::UnexpectedEof)) => return Ok(End::CutOff),
            Some(Err(McapError::RecordTooLarge { .. })) => bail!("{DAMAGED}, or {}", too_large()),
            Some(Err(error @ McapError::UnsupportedCompression(_))) => bail!("{error}; zstd and lz4 can be read"),
            Some(Err(error)) => return Err(anyhow!(error).context(DAMAGED)),
        }
    }
}

/// Reads the first fields of three kinds of record. The crate's own parser would allocate
/// whatever length a damaged name claims.
#[derive(Default)]
struct Names {
    kinds: HashMap<u16, String>,
    wanted: HashMap<u16, Topic>,
}

impl Names {
    fn on_record(&mut self, opcode: u8, mut record: &[u8], visitor: &mut Visitor) -> Result<()> {
        let record = &mut record;
        match opcode {
            op::SCHEMA => _ = self.kinds.insert(id(record)?, name(record)?),
            op::CHANNEL => {
                let (channel, schema) = (id(record)?, id(record)?);
                let topic = Topic { name: name(record)?, kind: self.kinds.get(&schema).cloned().unwrap_or_default() };
                if (visitor.on_topic)(&topic)? {
                    self.wanted.insert(channel, topic);
                }
            }
            op::MESSAGE => {
                if let Some(topic) = self.wanted.get(&id(record)?) {
                    // A sequence number, then the times of logging and of publishing.
                    let (header, stored) = record.split_at_checked(20).context(DAMAGED)?;
                    (visitor.on_message)(BagMessage { topic, nanoseconds: (&header[4..]).read_u64::<LE>()?, stored })?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn id(record: &mut &[u8]) -> Result<u16> {
    record.read_u16::<LE>().context(DAMAGED)
}

fn name(record: &mut &[u8]) -> Result<String> {
    let length = record.read_u32::<LE>().context(DAMAGED)? as usize;
    let name = record.split_off(..length).filter(|name| name.len() <= MAX_NAME).context(DAMAGED)?;
    Ok(String::from_utf8_lossy(name).into_owned())
}
