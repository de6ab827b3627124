//! ROS messages as bytes, and the bags that hold them. None of it needs ROS.

mod cdr;
pub mod messages;
mod schema;

pub use cdr::{CdrError, decode, encode};
pub use schema::{Field, Message, Schema, Shape};
