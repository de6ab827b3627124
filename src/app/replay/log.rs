//! Plays an audit log.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Engine, ReplayOptions};
use crate::store::{LogReader, parse_event};

pub fn is_log(path: &Path) -> bool {
    let begins_as_json = || {
        let mut head = Vec::new();
        File::open(path).and_then(|file| file.take(64).read_to_end(&mut head)).is_ok()
            && String::from_utf8_lossy(&head).trim_start_matches('\u{feff}').trim_start().starts_with('{')
    };
    path.is_file() && (path.extension().is_some_and(|ending| ending == "jsonl") || begins_as_json())
}

/// Plays the log. Older parts that lie beside the log come first, since a run may have begun in one of them.
pub fn play(options: &ReplayOptions, engine: &mut Engine) -> Result<()> {
    ensure!(options.topics.is_empty(), "an audit log has no topics; leave out --topic");
    let mut play_lines = || {
        let mut lines = LogReader::open(&options.path)?;
        while let Some(line) = lines.next_line()? {
            match parse_event(&line.text) {
                Ok(event) => event.map_or(Ok(()), |event| engine.play(event))?,
                Err(error) => engine.report.skip_unreadable(&line.place, &error),
            }
        }
        anyhow::Ok(())
    };
    play_lines().with_context(|| format!("cannot replay {}", options.path.display()))
}
