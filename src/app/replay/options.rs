//! What `reins replay` is asked to do.

use std::path::PathBuf;

use crate::config::Override;

#[derive(Default)]
pub struct ReplayOptions {
    /// A bag or an audit log.
    pub path: PathBuf,
    /// A config to use in place of the recorded one.
    pub config: Option<PathBuf>,
    pub overrides: Vec<Override>,
    /// The topics to play. An empty list means every topic that holds commands.
    pub topics: Vec<String>,
}
