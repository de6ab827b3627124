//! ROS messages as bytes, and the bags that hold them. None of it needs ROS.

mod cdr;
mod channel;
pub mod messages;
mod read;
mod schema;
mod sealed;
mod write;

pub use cdr::{CdrError, decode, encode};
pub use channel::{Channel, Outlet};
pub use read::{Bag, BagMessage, Topic};
pub use schema::{Field, Message, Schema, Shape};
pub use write::BagWriter;
