//! Those who listen to the robot's events. None of them can delay it.

mod audit;
mod folding;
mod notices;
mod record;
mod requests;
mod scenery;
mod summary;
pub mod views;

pub use audit::audit_loop;
pub use folding::Folding;
pub use notices::notice_loops;
pub use record::record_loop;
pub use requests::request_fields;
pub use scenery::Scenery;
pub use summary::{CallSummary, in_brief};
