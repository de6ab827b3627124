//! The device loops, which alone command motion, and the hub through which they take orders.

mod arm_loop;
mod arm_run;
mod base_loop;
mod events;
mod hub;
mod machine;
mod ranger;

pub use arm_loop::ArmLoop;
pub use base_loop::{BaseLoop, STREAM_WENT_SILENT};
pub use events::{Events, Subscription};
pub use hub::{Hub, Job, Port, Stillness, out_of_touch};
pub use machine::{Bell, Loop, Machine};
pub use ranger::Ranger;

use std::time::Duration;

/// 50 Hz, while anything moves.
pub const PERIOD: Duration = Duration::from_millis(20);
/// Often enough to watch heat and the floor, and seldom enough to cost nothing.
pub const IDLE_PERIOD: Duration = Duration::from_millis(100);
