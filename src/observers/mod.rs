//! Those who listen to the robot's events. None of them can delay it.

mod audit;
mod entry;
mod folding;
mod notices;
mod record;
pub mod views;

pub use audit::audit_loop;
pub use entry::{Entry, in_brief};
pub use folding::Folding;
pub use notices::notice_loops;
pub use record::record_loop;
