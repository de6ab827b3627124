//! Where pictures go when the config names no folder.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{StateFolder, Versioned, read_record};

const FILE: &str = "pictures.json";

#[derive(Serialize, Deserialize)]
struct Pictures {
    dir: PathBuf,
}

impl StateFolder {
    pub fn pictures(&self) -> anyhow::Result<PathBuf> {
        let path = self.path().join(FILE);
        let stored = read_record(&path)
            .with_context(|| format!("cannot read {}. Delete it, or set pictures.dir", path.display()))?;
        Ok(stored.map_or_else(|| self.path().join("pictures"), |Pictures { dir }| dir))
    }

    pub fn send_pictures_to(&self, folder: &Path) -> anyhow::Result<()> {
        self.create()?;
        self.refuse_later_format(FILE)?;
        let record = serde_json::to_vec(&Versioned::first(Pictures { dir: folder.to_owned() }))?;
        self.write_private(FILE, &record).with_context(|| format!("cannot write {FILE} in {}", self.path().display()))
    }
}
