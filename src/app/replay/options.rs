//! What `reins replay` is asked to do.

use std::path::PathBuf;

use crate::config::Override;

#[derive(Default)]
pub struct ReplayOptions {
    /// A bag or an audit log.
    pub path: PathBuf,
    /// In place of the recorded config.
    pub config: Option<PathBuf>,
    pub overrides: Vec<Override>,
    /// None is every topic that holds commands.
    pub topics: Vec<String>,
}
