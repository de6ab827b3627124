//! The device loops, which alone command motion, and the shared state through which they take orders.

mod arm_loop;
mod arm_run;
mod asking;
mod base_loop;
mod events;
mod range_loop;
mod requests;
mod scene;
mod senders;
mod shared;
mod stream_run;
mod task;

pub use arm_loop::ArmLoop;
pub use base_loop::BaseLoop;
pub use events::{Events, Subscription};
pub use range_loop::RangeLoop;
pub use requests::{AskedCall, Preview, Requests};
pub use scene::SharedScene;
pub use senders::{Sender, Senders};
pub use shared::{ArmOrder, Job, SharedState, StopAck, out_of_touch};
pub use task::{Loop, Notify, Task};
