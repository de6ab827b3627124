//! The arguments of `reins replay`.

use std::path::PathBuf;

use clap::Args;

use crate::app::{self, ReplayOptions};
use crate::config::Override;
use crate::tools::Answer;

#[derive(Args)]
#[command(after_help = "It opens no hardware. It exits 1 if an outcome differs from the recorded one.")]
pub struct Replay {
    /// A bag's folder, its metadata.yaml, an .mcap or .db3 file, or an audit.jsonl
    #[arg(value_name = "BAG")]
    path: PathBuf,
    /// A YAML file, or the name of a shipped config [default: the recorded config, or else sim]
    #[arg(long, value_name = "NAME|FILE")]
    config: Option<PathBuf>,
    /// Override one setting, such as sim.trace=trace.jsonl
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
    /// Play this topic only. May be given more than once
    #[arg(long = "topic", value_name = "NAME")]
    topics: Vec<String>,
}

impl Replay {
    pub fn run(self) -> Answer {
        let Self { path, config, overrides, topics } = self;
        app::replay(&ReplayOptions { path, config, overrides, topics }).into_answer()
    }
}
