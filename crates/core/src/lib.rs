//! The safety core of reins: whether anything may move.
//!
//! It holds the stop latch, GO and its scope, approvals, epochs, claims on devices, leases and watchdogs. It does no I/O, takes time as an
//! argument, and answers with facts, which others put into words. A driver moves only on a [`Permit`], and only a
//! [`Gate`] makes one.

mod approvals;
mod claims;
mod collision_monitor;
mod demand;
mod denial;
mod gate;
mod intake;
mod joint_streams;
mod request;
mod scope;
mod stop;
mod stop_request;
mod streams;
mod switches;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(test)]
mod tests;
mod time;
mod watchdog;

pub use approvals::{APPROVAL_TIME, ApprovalRequest, Approvals, WAITING_TIME};
pub use claims::{Lease, MAX_LEASE};
pub use collision_monitor::{CollisionMonitor, Hazard};
pub use demand::{ApprovalId, Demand, JointSpeed, MotionKind};
pub use denial::Denial;
pub use gate::{Admission, Change, Gate, GoEnd, OperatorKey, Permit, SafetyState};
pub use intake::{Backlog, Batch, Intake, MAX_DELIVERY, StreamIntake, is_overdue};
pub use joint_streams::{JOINT_STREAM_LEASE, JointStreams};
pub use request::{Caller, Device, Epoch, Mode, Request, RequestId, Source, Staleness, Switch};
pub use scope::Scope;
pub use stop::{Stop, StopCause};
pub use stop_request::{ArmCondition, ArmDuty, BrakeDuty, StopRequest, Torque};
pub use streams::STREAM_LEASE;
pub use switches::Switches;
pub use time::Time;
pub use watchdog::{Activity, FaultTimer, IDLE_PERIOD, PERIOD, STALE_AFTER, Watchdog};
