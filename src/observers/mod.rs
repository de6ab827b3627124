//! Those who listen to the robot's events. None of them can delay it.

mod audit;

pub use audit::audit_loop;
