//! The flags that every command takes, to find its server.

use std::path::PathBuf;

use clap::Args;

use crate::client::Client;
use crate::store::StateFolder;

#[derive(Args, Clone)]
#[command(next_help_heading = "Finding the server")]
pub struct Connection {
    /// The folder that keeps a stop, the operator key and the audit log [default: $XDG_STATE_HOME/reins]
    #[arg(long, global = true, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// The server's address [default: the one saved in the state folder]. Set REINS_TOKEN if it has an agent token
    #[arg(long, global = true)]
    url: Option<String>,
    /// Makes `doctor`, `calibrate desk` and `calibrate camera` print JSON, as the other commands always do
    #[arg(long, global = true, hide = true)]
    pub json: bool,
}

/// Reads an environment variable. An empty one counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Connection {
    pub fn token() -> Option<String> {
        variable("REINS_TOKEN")
    }

    /// The state folder that the flag names, or else `REINS_STATE_DIR`.
    fn named_folder(&self) -> Option<PathBuf> {
        let from_environment = std::env::var_os("REINS_STATE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from);
        self.state_dir.clone().or(from_environment)
    }

    pub fn folder(&self) -> anyhow::Result<StateFolder> {
        StateFolder::locate(self.named_folder().as_deref())
    }

    /// The server's URL, if one is named. Flags come first, so that a stray `REINS_URL` cannot overrule `--state-dir`.
    pub fn url(&self) -> Option<String> {
        self.url.clone().or_else(|| variable("REINS_URL").filter(|_| self.state_dir.is_none()))
    }

    /// Whether a URL or a state folder has been named, by a flag or a variable.
    pub fn names_a_robot(&self) -> bool {
        self.url().is_some() || self.named_folder().is_some()
    }

    pub fn client(&self) -> anyhow::Result<Client> {
        Client::find(self.url().as_deref(), Self::token(), self.folder().ok().as_ref())
    }
}
