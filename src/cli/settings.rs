//! The flags that choose a config.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Connection;
use crate::app;
use crate::config::{Config, Override};

#[derive(Args)]
pub struct Settings {
    /// A YAML file, or the name of a shipped config
    #[arg(long, value_name = "NAME|FILE")]
    config: Option<PathBuf>,
    /// Override one setting, such as arm.port=/dev/ttyACM0
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
}

impl Settings {
    pub fn is_empty(&self) -> bool {
        self.config.is_none() && self.overrides.is_empty()
    }

    pub fn load(&self, default: &str) -> anyhow::Result<Config> {
        Ok(Config::load(self.config.as_deref().unwrap_or(Path::new(default)), &self.overrides)?)
    }

    pub fn doctor(&self, connection: &Connection) -> anyhow::Result<()> {
        let folder = connection.folder()?;
        let (origin, config) = match folder.last_server() {
            Some(last) if self.is_empty() => {
                ("the one last served".to_owned(), Config::restore(last.config).map_err(Into::into))
            }
            _ => (self.config.as_ref().map_or("sim".into(), |name| name.display().to_string()), self.load("sim")),
        };
        app::doctor(&origin, config, &folder, connection.json)
    }
}
