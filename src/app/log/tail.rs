//! Finds how much of a log's end holds its last entries, so that `--last` need not read the rest.

use std::io;
use std::path::Path;

use super::LogFilter;
use crate::model::EventKind;
use crate::observers::Folding;
use crate::store::{LogReader, parse_event};

/// How many bytes of the end are read first.
const FIRST_TRY: u64 = 256 << 10;
const GROWTH: u64 = 4;

/// How many bytes at the log's end hold its last `entries`. It is `u64::MAX` if a shorter read would save little.
pub fn bytes_for(path: &Path, filter: &LogFilter, entries: usize) -> io::Result<u64> {
    let mut bytes = FIRST_TRY;
    loop {
        let mut reader = LogReader::follow(path)?;
        if reader.size() / GROWTH < bytes {
            return Ok(u64::MAX);
        }
        reader.skip_to_last(bytes)?;
        // The first may be a stream whose earlier messages were skipped.
        if whole_entries(&mut reader, filter)? > entries {
            return Ok(bytes);
        }
        bytes *= GROWTH;
    }
}

/// Counts the matching entries after the last request whose beginning was skipped.
fn whole_entries(reader: &mut LogReader, filter: &LogFilter) -> io::Result<usize> {
    let (mut folding, mut count) = (Folding::default(), 0);
    while let Some(line) = reader.next_line()? {
        let Ok(Some(event)) = parse_event(&line.text) else { continue };
        if matches!(event.what, EventKind::Outcome { id, .. } if !folding.awaits(id)) {
            count = 0;
        }
        folding.on_event(event);
        count += folding.take_ready().iter().filter(|entry| filter.admits(entry)).count();
    }
    Ok(count)
}
