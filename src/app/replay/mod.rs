//! `reins replay`: recorded commands through the real core and the simulator, on a virtual clock.

mod apart;
mod bag;
mod ending;
mod engine;
mod foreign;
mod judge;
mod log;
mod options;
mod pace;
mod played;
mod report;
mod run;
mod stage;

use engine::Engine;
pub use options::ReplayOptions;
pub use report::ReplayReport;

/// Plays a recording. Whatever goes wrong is in the report, beside what had been counted until then.
pub fn replay(options: &ReplayOptions) -> ReplayReport {
    let mut engine = Engine::new(options);
    let played =
        if log::is_log(&options.path) { log::play(options, &mut engine) } else { bag::play(options, &mut engine) };
    engine.finish(played)
}
