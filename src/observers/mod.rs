//! Those who listen to the robot's events. None of them can delay it.

mod audit;
mod record;
pub mod views;

pub use audit::audit_loop;
pub use record::record_loop;
