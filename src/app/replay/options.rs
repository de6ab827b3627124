//! What `reins replay` is asked to do.

use crate::config::Override;
use std::path::PathBuf;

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
