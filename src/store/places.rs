//! The places that the car has been told to remember.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Versioned, read_record};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub name: String,
    pub x_m: f64,
    pub y_m: f64,
    pub yaw_deg: f64,
    #[serde(flatten)]
    pub frame: FrameId,
}

/// What a place was measured from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "frame", rename_all = "snake_case")]
pub enum FrameId {
    /// The room's markers.
    Room,
    /// Nav2's map.
    Map,
    /// Wherever the car stood when its odometry began. `origin` names that occasion.
    Odometry { origin: String },
}

#[derive(Serialize, Deserialize)]
struct Listing {
    places: Vec<Place>,
}

/// Where places are kept. The file is read at each use, so a person may edit it while the server runs.
pub enum Places {
    File(PathBuf),
    Memory(Vec<Place>),
}

impl Places {
    pub fn load(&self) -> io::Result<Vec<Place>> {
        match self {
            Self::Memory(places) => Ok(places.clone()),
            Self::File(path) => Ok(read_record(path)?.map_or_else(Vec::new, |Listing { places }| places)),
        }
    }

    /// Replaces them all, or none.
    pub fn store(&mut self, places: Vec<Place>) -> io::Result<()> {
        match self {
            Self::Memory(kept) => *kept = places,
            Self::File(path) => {
                let folder = path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
                let mut file = tempfile::NamedTempFile::new_in(folder)?;
                writeln!(file, "{}", serde_json::to_string_pretty(&Versioned::first(Listing { places }))?)?;
                file.as_file().sync_all()?;
                file.persist(path)?;
            }
        }
        Ok(())
    }
}
