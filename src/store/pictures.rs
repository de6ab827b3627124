//! Where pictures go when the config names no folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::{StateFolder, Versioned};

const FILE: &str = "pictures.json";

#[derive(Serialize, Deserialize)]
struct Pictures {
    dir: PathBuf,
}

impl StateFolder {
    pub fn pictures(&self) -> anyhow::Result<PathBuf> {
        let path = self.path().join(FILE);
        let read = || {
            let text = match std::fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(self.path().join("pictures")),
                text => text?,
            };
            let Versioned::<Pictures> { version, record } = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
            ensure!(version == 1, "its version is {version}, and this release reads version 1");
            Ok(record.dir)
        };
        read().with_context(|| format!("cannot read {}. Delete it, or set pictures.dir", path.display()))
    }

    pub fn send_pictures_to(&self, folder: &Path) -> anyhow::Result<()> {
        self.create()?;
        let record = serde_json::to_vec(&Versioned::first(Pictures { dir: folder.to_owned() }))?;
        self.write_private(FILE, &record).with_context(|| format!("cannot write {FILE} in {}", self.path().display()))
    }
}
