//! The routines that agents have saved.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{StateFolder, Versioned, read_record};

const FILE: &str = "routines.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Routine {
    pub name: String,
    pub summary: String,
    /// Tool calls, each with its `tool` and `arguments`.
    pub steps: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
struct Listing {
    routines: Vec<Routine>,
}

/// The saved routines. With no state folder, they last as long as the process.
#[derive(Clone)]
pub struct Routines {
    folder: Option<StateFolder>,
    saved: Vec<Routine>,
    /// Why the file could not be read at the start, until it has been.
    problem: Option<String>,
}

impl Routines {
    pub fn open(folder: Option<StateFolder>) -> Self {
        let mut routines = Self { folder, saved: Vec::new(), problem: None };
        if let Err(error) = routines.read() {
            tracing::warn!("no saved routine is offered: {error}");
            routines.problem = Some(error.to_string());
        }
        routines
    }

    pub fn saved(&self) -> &[Routine] {
        &self.saved
    }

    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    /// Takes in what a person may have changed in the file. One that cannot be read must not be written over.
    pub fn read(&mut self) -> io::Result<()> {
        let Some(path) = self.folder.as_ref().map(|folder| folder.path().join(FILE)) else { return Ok(()) };
        let listing = read_record(&path).map_err(|error| io::Error::other(format!("cannot read {FILE}: {error}")))?;
        (self.saved, self.problem) = (listing.map_or_else(Vec::new, |Listing { routines }| routines), None);
        Ok(())
    }

    /// Replaces them all, or none.
    pub fn store(&mut self, routines: Vec<Routine>) -> io::Result<()> {
        if let Some(folder) = &self.folder {
            let listing = Versioned::first(Listing { routines: routines.clone() });
            folder.write_private(FILE, &serde_json::to_vec_pretty(&listing)?)?;
        }
        self.saved = routines;
        Ok(())
    }
}
