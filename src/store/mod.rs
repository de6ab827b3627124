//! The state folder and the versioned files in it.

mod album;
mod audit;
mod folder;
mod latch;
mod lines;
mod log;
mod pictures;
mod places;
mod switches;

pub use album::Album;
pub use audit::parse_event;
pub use folder::{Ownership, ServerRecord, StateFolder};
pub use latch::{LatchFile, LatchStore, MemoryLatch};
pub use lines::{Line, LogReader};
pub use log::BoundedLog;
pub use places::{Frame, Place, Places};

use serde::{Deserialize, Serialize};

/// How every record is stored: its format's version beside its own fields.
#[derive(Serialize, Deserialize)]
pub struct Versioned<T> {
    pub version: u32,
    #[serde(flatten)]
    pub record: T,
}

impl<T> Versioned<T> {
    pub fn first(record: T) -> Self {
        Self { version: 1, record }
    }
}
