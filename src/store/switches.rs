//! Keeps the operator's tool switches across restarts.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::{StateFolder, Versioned};
use crate::model::ToolName;

const FILE: &str = "switches.json";

#[derive(Serialize, Deserialize)]
struct Switches {
    off: BTreeSet<ToolName>,
}

impl StateFolder {
    /// A file that cannot be read is an error, because to guess would switch tools on.
    pub fn switched_off(&self) -> anyhow::Result<BTreeSet<ToolName>> {
        let path = self.path().join(FILE);
        if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Ok(BTreeSet::new());
        }
        let read = || {
            let text = std::fs::read_to_string(&path)?;
            let Versioned::<Switches> { version, record } = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
            ensure!(version == 1, "its version is {version}, and this release reads version 1");
            ensure!(record.off.iter().all(|tool| tool.can_be_disabled()), "stop and halt cannot be switched off");
            Ok(record.off)
        };
        read().with_context(|| {
            format!(
                "cannot read the tool switches in {}. Repair that file, or delete it to switch every tool on",
                path.display()
            )
        })
    }

    pub fn store_switched_off(&self, off: BTreeSet<ToolName>) -> io::Result<()> {
        self.write_private(FILE, &serde_json::to_vec(&Versioned::first(Switches { off }))?)?;
        std::fs::File::open(self.path())?.sync_all()
    }
}
