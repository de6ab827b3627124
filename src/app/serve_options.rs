//! What `reins serve` is asked to do.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::config::Override;
use crate::store::StateFolder;

pub struct ServeOptions {
    pub config: PathBuf,
    pub overrides: Vec<Override>,
    pub listen: SocketAddr,
    pub go: bool,
    /// The folder of a bag to write.
    pub record: Option<PathBuf>,
    pub folder: StateFolder,
    /// The ROS namespace, unless the process's ROS arguments give one.
    pub namespace: String,
}
