//! The ROS 2 adapter.
//!
//! To add something to the node, make its topics, services or clients on [`Node::ros`], and hand what
//! must be polled to [`Node::add`] as a [`Part`]. `app::ros` does so for each part before the node spins.

pub mod action;
mod adapter;
mod camera;
pub mod context;
pub mod devices;
mod dispatch;
mod find_objects;
mod goal_server;
mod goals;
mod graph;
mod joint_targets;
mod nav2_client;
mod node;
mod parameter_files;
pub mod parameters;
mod pending_goals;
mod refusal_log;
mod servers;
mod services;
mod streams;
pub mod survey;
pub mod topics;
pub mod wakeup;

use std::sync::Mutex;
use std::time::Duration;

use futures::{FutureExt, Stream, StreamExt};
use r2r::{ServiceRequest, WrappedServiceTypeSupport};

use crate::drivers::ros::{Names, PublisherInfo};
pub use adapter::Adapter;
pub use camera::TopicCamera;
pub use nav2_client::Nav2Client;
pub use node::{Node, Part, Spin, Spinning};

/// The next item that a spin has left in one of r2r's streams, without waiting.
///
/// Take all of them after every spin: a stream holds about ten, and then drops the newest.
pub fn take_next<S: Stream + Unpin>(stream: &mut S) -> Option<S::Item> {
    stream.next().now_or_never().flatten()
}

/// Tells the full names of a node's topics and actions.
pub fn names_of(node: &r2r::Node) -> r2r::Result<Names> {
    let arguments: Vec<String> = std::env::args_os().map(|each| each.to_string_lossy().into_owned()).collect();
    Ok(Names::new(&node.namespace()?, &node.name()?, &arguments))
}

/// Who publishes on the topic of this full name.
pub fn publishers_on(node: &r2r::Node, topic: &str) -> Vec<PublisherInfo> {
    // r2r asserts on the QoS that another node announces.
    let ask = std::panic::AssertUnwindSafe(|| node.get_publishers_info_by_topic(topic, false));
    let publishers = std::panic::catch_unwind(ask).ok().and_then(Result::ok).unwrap_or_default();
    let publishers = publishers.into_iter().map(|each| PublisherInfo {
        node: format!("{}/{}", each.node_namespace.trim_end_matches('/'), each.node_name),
        kind: each.topic_type,
    });
    publishers.collect()
}

/// Text that r2r can send: it panics on a NUL.
pub fn sendable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// The time on a node's ROS clock, or zero if that cannot be read.
fn ros_time(clock: &Mutex<r2r::Clock>) -> Duration {
    clock.lock().ok().and_then(|mut clock| clock.get_now().ok()).unwrap_or_default()
}

fn seconds_of(stamp: &r2r::builtin_interfaces::msg::Time) -> f64 {
    f64::from(stamp.sec) + f64::from(stamp.nanosec) / 1e9
}

/// Answers a request, and only logs a failure: a client that has gone away is no reason to disturb the others.
fn respond<S: WrappedServiceTypeSupport + 'static>(request: ServiceRequest<S>, response: S::Response) {
    if let Err(error) = request.respond(response) {
        tracing::warn!("a service's answer was not sent: {error}");
    }
}
