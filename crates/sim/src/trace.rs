//! Appends the truth to a file, from a thread of its own so that the disk never holds up a wire.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use super::Truth;

/// Lines beyond this many that wait for the disk are dropped.
const BACKLOG: usize = 16_384;
/// How long the last lines get to reach the disk.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

pub struct TraceFile {
    lines: Option<SyncSender<Box<Truth>>>,
    /// Disconnects when the writer has finished.
    finished: Receiver<()>,
}

fn append(file: &mut File, truth: &Truth) -> io::Result<()> {
    let mut line = serde_json::to_vec(truth)?;
    line.push(b'\n');
    let written = file.write(&line)?;
    if written < line.len() {
        file.set_len(file.metadata()?.len().saturating_sub(written as u64))?;
        return Err(io::ErrorKind::StorageFull.into());
    }
    Ok(())
}

impl TraceFile {
    /// Opens the file for appending. The first line is there when this returns.
    pub fn open(path: &Path, first: &Truth) -> io::Result<Self> {
        let mut file = OpenOptions::new().create(true).append(true).open(path).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot open sim.trace, {}: {error}", path.display()))
        })?;
        let mut failing = false;
        let mut write = move |truth: &Truth| {
            let result = append(&mut file, truth);
            if let (Err(error), false) = (&result, failing) {
                tracing::warn!("sim.trace is losing lines: {error}");
            }
            failing = result.is_err();
        };
        write(first);
        let (lines, queue) = mpsc::sync_channel::<Box<Truth>>(BACKLOG);
        let (running, finished) = mpsc::channel();
        std::thread::Builder::new().name("trace".into()).spawn(move || {
            queue.iter().for_each(|truth| write(&truth));
            drop(running);
        })?;
        Ok(Self { lines: Some(lines), finished })
    }

    pub fn push(&self, truth: &Truth) {
        if let Some(lines) = &self.lines {
            let _ = lines.try_send(Box::new(truth.clone()));
        }
    }
}

impl Drop for TraceFile {
    fn drop(&mut self) {
        self.lines = None;
        let _ = self.finished.recv_timeout(FLUSH_TIMEOUT);
    }
}
