//! The device loops, which alone command motion, and the hub through which they take orders.

mod arm_loop;
mod arm_run;
mod base_loop;
mod events;
mod hub;
mod machine;
mod ranger;
mod scene;

pub use arm_loop::ArmLoop;
pub use base_loop::BaseLoop;
pub use events::{Events, Subscription};
pub use hub::{Hub, Job, Port, Stillness, out_of_touch};
pub use machine::{Bell, Loop, Machine};
pub use ranger::Ranger;
pub use scene::SharedScene;
