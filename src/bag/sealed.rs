//! An MCAP file that is whole after every flush, so that any reader opens what a killed writer left.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use mcap::MAGIC;
use mcap::records::op;

/// A file to which each flush appends what was written and then an ending, which the next flush overwrites.
pub struct SealedFile {
    file: File,
    /// Where the ending begins.
    length: u64,
    pending: Vec<u8>,
    broken: bool,
}

/// The end of the data and a footer, whose zeros say that there is no checksum and no index.
fn ending() -> Vec<u8> {
    let zeroed = |opcode: u8, length: usize| [&[opcode][..], &(length as u64).to_le_bytes(), &vec![0; length]].concat();
    [&zeroed(op::DATA_END, 4), &zeroed(op::FOOTER, 20), MAGIC].concat()
}

impl SealedFile {
    pub fn new(file: File) -> Self {
        Self { file, length: 0, pending: Vec::new(), broken: false }
    }

    /// Goes back to the last flush. That needs no new space, so it works on a full disk.
    fn reseal(&self) -> io::Result<()> {
        let ending = ending();
        self.file.set_len(self.length + ending.len() as u64)?;
        self.file.write_all_at(&ending, self.length)
    }
}

impl Write for SealedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut bytes = std::mem::take(&mut self.pending);
        if self.broken {
            return Err(io::Error::other("an earlier write failed"));
        }
        let added = bytes.len() as u64;
        if added == 0 {
            return Ok(());
        }
        // A writer that finishes brings an ending of its own, with an index.
        if !bytes.ends_with(MAGIC) {
            bytes.extend(ending());
        }
        self.file.write_all_at(&bytes, self.length).inspect_err(|_| {
            self.broken = true;
            let _ = self.reseal();
        })?;
        self.length += added;
        Ok(())
    }
}
