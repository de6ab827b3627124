//! Keeps the operator's switches across restarts.

use std::collections::BTreeSet;
use std::io;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::{StateFolder, Versioned, read_record};
use crate::config::SwitchName;

const FILE: &str = "switches.json";

#[derive(Serialize, Deserialize)]
struct Switches {
    off: BTreeSet<SwitchName>,
}

impl StateFolder {
    /// What is switched off. An unreadable file is an error, because to guess would switch tools on.
    pub fn switched_off(&self) -> anyhow::Result<BTreeSet<SwitchName>> {
        let path = self.path().join(FILE);
        let read = || {
            let off = read_record(&path)?.map_or_else(BTreeSet::new, |Switches { off }| off);
            ensure!(
                off.iter().all(|name| !matches!(name, SwitchName::Tool(tool) if !tool.can_be_disabled())),
                "stop and halt cannot be switched off"
            );
            Ok(off)
        };
        read().with_context(|| {
            format!(
                "cannot read the tool switches in {}. Repair that file, or delete it to switch every tool on",
                path.display()
            )
        })
    }

    pub fn store_switched_off(&self, off: BTreeSet<SwitchName>) -> io::Result<()> {
        self.write_private(FILE, &serde_json::to_vec(&Versioned::first(Switches { off }))?)?;
        std::fs::File::open(self.path())?.sync_all()
    }
}
