//! The ROS 2 door.

pub mod action;
pub mod context;
pub mod wakeup;

use futures::{FutureExt, Stream, StreamExt};

/// The next item that a spin has left in one of r2r's streams, without waiting.
///
/// Take all of them after every spin: a stream holds about ten, and then drops the newest.
pub fn take_next<S: Stream + Unpin>(stream: &mut S) -> Option<S::Item> {
    stream.next().now_or_never().flatten()
}
