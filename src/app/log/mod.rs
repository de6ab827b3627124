//! `reins log`: the audit log for people to read.

mod filter;
mod tail;

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::model::printable;
use crate::observers::{CallSummary, Folding};
use crate::store::{LogReader, parse_event};
pub use filter::LogFilter;

const POLL: Duration = Duration::from_millis(100);
/// How many polls pass between the lines of a stream that goes on.
const POLLS_PER_STREAM_LINE: usize = 10;

#[derive(Default)]
pub struct LogOptions {
    pub path: PathBuf,
    pub filter: LogFilter,
    /// How many of the existing entries to show, counted from the end.
    pub last: Option<usize>,
    pub follow: bool,
    pub json: bool,
}

/// Writes the log's entries to `out`. With `follow`, this returns only when `out` or the log fails.
pub fn show_log(options: &LogOptions, out: impl Write) -> Result<()> {
    let open = if options.follow { LogReader::follow } else { LogReader::open };
    let opened = open(&options.path).and_then(|mut reader| {
        if let Some(last) = options.last {
            reader.skip_to_last(tail::bytes_for(&options.path, &options.filter, last)?)?;
        }
        Ok(reader)
    });
    let reader = opened.with_context(|| format!("cannot read {}", options.path.display()))?;
    let mut viewer =
        Viewer { options, reader, folding: Folding::default(), out, tail: options.last.map(|_| [].into()) };
    viewer.catch_up()?;
    if !options.follow {
        viewer.folding.end_run();
    }
    viewer.folding.end_stream();
    viewer.show_ready()?;
    for entry in viewer.tail.take().unwrap_or_default() {
        viewer.print(&entry)?;
    }
    for poll in (1..=POLLS_PER_STREAM_LINE).cycle() {
        viewer.out.flush()?;
        if !options.follow {
            break;
        }
        std::thread::sleep(POLL);
        viewer.catch_up()?;
        if poll == POLLS_PER_STREAM_LINE {
            viewer.folding.end_stream();
            viewer.show_ready()?;
        }
    }
    Ok(())
}

struct Viewer<'a, W> {
    options: &'a LogOptions,
    reader: LogReader,
    folding: Folding,
    out: W,
    /// Holds entries back until it is known which are the last.
    tail: Option<VecDeque<CallSummary>>,
}

impl<W: Write> Viewer<'_, W> {
    fn catch_up(&mut self) -> Result<()> {
        while let Some(line) = self.reader.next_line()? {
            match parse_event(&line.text) {
                Ok(event) => event.into_iter().for_each(|event| self.folding.on_event(event)),
                Err(error) => {
                    let warning = printable(&format!("{} was left out: {error:#}", line.place));
                    // Nobody need be reading.
                    let _ = writeln!(io::stderr(), "reins: {warning}");
                }
            }
            self.show_ready()?;
        }
        Ok(())
    }

    fn show_ready(&mut self) -> io::Result<()> {
        for entry in self.folding.take_ready().into_iter().filter(|entry| self.options.filter.admits(entry)) {
            let Some(tail) = &mut self.tail else {
                self.print(&entry)?;
                continue;
            };
            tail.push_back(entry);
            if Some(tail.len()) > self.options.last {
                tail.pop_front();
            }
        }
        Ok(())
    }

    fn print(&mut self, entry: &CallSummary) -> io::Result<()> {
        let line = if self.options.json { serde_json::to_string(entry)? } else { entry.to_string() };
        writeln!(self.out, "{}", printable(&line))
    }
}
