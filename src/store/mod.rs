//! The state folder and the versioned files in it.

mod archive;
mod audit;
mod folder;
mod image_store;
mod latch;
mod lines;
mod log;
mod mirror;
mod pictures;
mod places;
mod records;
mod routines;
mod secret;
mod switches;
mod versioned;

pub use audit::{applied_json, command_json, command_name, event_record, parse_event};
pub use folder::{Ownership, ServerRecord, StateFolder};
pub use image_store::ImageStore;
pub use latch::{LatchFile, LatchStore, MemoryLatch};
pub use lines::{Line, LogReader};
pub use log::BoundedLog;
pub use places::{FrameId, Place, Places};
pub use routines::{Routine, Routines};
pub use secret::new_secret;
pub use versioned::{LaterFormat, Versioned, read_record};
