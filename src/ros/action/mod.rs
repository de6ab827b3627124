//! The ROS 2 action protocol, over r2r's plain services and topics.
//!
//! r2r's own action server and client keep every goal for ever, and the server never completes a cancel.

mod client;
mod goals;
mod reply;
mod server;

use r2r::unique_identifier_msgs::msg::UUID;
use r2r::{QosProfile, WrappedActionTypeSupport, WrappedServiceTypeSupport};

pub use client::{ActionClient, Finished};
pub use goals::{CancelCode, Ending, Rejection};
pub use reply::{CallError, Reply};
pub use server::{ActionServer, Event, GoalRequest};

/// Any of r2r's action types, such as `r2r::reins::action::Drive::Action`.
pub trait Action:
    WrappedActionTypeSupport<
        Result: Send + Sync,
        Goal: Send,
        SendGoal: WrappedServiceTypeSupport<Response: Send>,
        GetResult: WrappedServiceTypeSupport<Response: Send>,
    > + 'static
{
}

impl<A> Action for A where
    A: WrappedActionTypeSupport<
            Result: Send + Sync,
            Goal: Send,
            SendGoal: WrappedServiceTypeSupport<Response: Send>,
            GetResult: WrappedServiceTypeSupport<Response: Send>,
        > + 'static
{
}

/// A goal's UUID, which its sender chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GoalId(pub [u8; 16]);

impl GoalId {
    /// In a cancel request, this stands for no goal in particular.
    const ZERO: Self = Self([0; 16]);
}

impl From<&UUID> for GoalId {
    fn from(id: &UUID) -> Self {
        // The field is a fixed array on the wire; only r2r makes it a Vec.
        id.uuid.as_slice().try_into().map_or(Self::ZERO, Self)
    }
}

impl From<GoalId> for UUID {
    fn from(id: GoalId) -> Self {
        Self { uuid: id.0.to_vec() }
    }
}

/// The QoS of services. It is deeper than the usual 10, so that a burst of requests is answered and not overwritten.
pub(super) const SERVICE_QOS: QosProfile = QosProfile::services_default().keep_last(32);

/// Names the parts of an action. rcl remaps only those, so a remap of the action's own name is applied here.
fn endpoints(node: &r2r::Node, action: &str) -> r2r::Result<impl Fn(&str) -> String + use<>> {
    let action = super::names_of(node)?.topic(action);
    Ok(move |part: &str| format!("{action}/_action/{part}"))
}
