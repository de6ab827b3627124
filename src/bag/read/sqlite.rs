//! An sqlite3 file of any rosbag2 schema.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{BagMessage, End, MAX_MESSAGE_BYTES, Topic, Visitor, too_large};

pub const MAGIC: &[u8] = b"SQLite format 3\0";

pub fn read(path: &Path, visitor: &mut Visitor) -> Result<End> {
    let end = if is_whole(&File::open(path)?)? { End::Whole } else { End::CutOff };
    // Absolute, because sqlite takes a name that begins with `file:` for a URI.
    let database = Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let Err(error) = query(&database, &end, visitor) else { return Ok(end) };
    let Some(failure) = error.downcast_ref::<rusqlite::Error>() else { return Err(error) };
    match failure.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) if end == End::CutOff => Ok(end),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Err(error.context("it is damaged")),
        _ if end == End::CutOff => Err(error.context("it is cut off")),
        _ => Err(error.context("it is an sqlite3 file that cannot be read as a bag")),
    }
}

/// Whether the file has as many pages as its header says.
fn is_whole(file: &File) -> Result<bool> {
    let mut header = [0; 32];
    file.read_at(&mut header, 0)?;
    let [.., size_high, size_low, _, _, _, _, _, _, _, _, _, _, a, b, c, d] = header;
    // A page size of 65536 is written as 1.
    let page_size = u64::from(size_high) << 8 | u64::from(size_low) << 16;
    Ok(file.metadata()?.len() >= (page_size * u64::from(u32::from_be_bytes([a, b, c, d]))).max(512))
}

fn query(database: &Connection, end: &End, visitor: &mut Visitor) -> Result<()> {
    // Without this, sqlite refuses all of a file that is cut off. The file stays read-only.
    database.pragma_update(None, "writable_schema", true)?;
    let mut wanted = HashMap::new();
    let mut topics = database.prepare("SELECT id, name, type FROM topics")?;
    let mut rows = topics.query([])?;
    while let Some(row) = rows.next()? {
        let topic = Topic { name: row.get(1)?, kind: row.get(2)? };
        if (visitor.on_topic)(&topic)? {
            wanted.insert(row.get::<_, i64>(0)?, topic);
        }
    }
    if wanted.is_empty() {
        return Ok(());
    }
    let ids = wanted.keys().map(i64::to_string).collect::<Vec<_>>().join(",");
    // The index of times may lie beyond a cut.
    let order = if *end == End::Whole { "timestamp, id" } else { "id" };
    let mut messages = database.prepare(&format!(
        "SELECT topic_id, timestamp, iif(length(data) <= {MAX_MESSAGE_BYTES}, data, NULL) FROM messages \
         WHERE topic_id IN ({ids}) ORDER BY {order}"
    ))?;
    let mut rows = messages.query([])?;
    while let Some(row) = rows.next()? {
        let Some(topic) = wanted.get(&row.get(0)?) else { continue };
        let stored = row.get_ref(2)?.as_bytes().ok().with_context(too_large)?;
        let nanoseconds = row.get::<_, i64>(1)?.try_into().unwrap_or_default();
        (visitor.on_message)(BagMessage { topic, nanoseconds, stored })?;
    }
    Ok(())
}
