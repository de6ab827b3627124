//! `reins replay`: recorded commands through the real core and the simulator, on a virtual clock.

mod bag;
mod engine;
mod foreign;
mod log;
mod pace;
mod played;
mod report;
mod run;
mod stage;

use std::path::PathBuf;

use crate::config::Override;
use engine::Engine;
pub use report::Report;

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

/// Whatever goes wrong is in the report, beside what had been counted until then.
pub fn replay(options: &ReplayOptions) -> Report {
    let mut engine = Engine::new(options);
    let played =
        if log::is_log(&options.path) { log::play(options, &mut engine) } else { bag::play(options, &mut engine) };
    engine.finish(played)
}
