//! The version that every stored record carries.

use std::io::{self, ErrorKind};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// How every record is stored: its format's version beside its own fields.
#[derive(Serialize)]
pub struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    record: T,
}

impl<T> Versioned<T> {
    pub fn first(record: T) -> Self {
        Self { version: 1, record }
    }
}

/// The error for a record from a later release. It cannot be understood, so it must not be written over either.
#[derive(Debug, thiserror::Error)]
#[error("its format has version {0}, which needs a later reins")]
pub struct LaterFormat(u64);

impl LaterFormat {
    pub fn check(version: u64) -> Result<(), Self> {
        if version > 1 { Err(Self(version)) } else { Ok(()) }
    }

    pub fn caused(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }
}

/// Reads a versioned record. `None` if there is no such file. A link that leads nowhere is an error.
pub fn read_record<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok(None);
    }
    let text = std::fs::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}');
    // The version comes first, for a later format may have any shape.
    LaterFormat::check(serde_json::from_str::<Head>(text)?.version).map_err(io::Error::other)?;
    Ok(Some(serde_json::from_str(text)?))
}
