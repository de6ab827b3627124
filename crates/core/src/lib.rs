//! The safety core of reins: whether anything may move.
//!
//! It holds the stop latch, GO, epochs, claims on devices, leases and watchdogs. It does no I/O, takes time as an
//! argument, and answers with facts, which others put into words. A driver moves only on a [`Permit`], and only a
//! [`Gate`] makes one.

mod claims;
mod collision_monitor;
mod denial;
mod gate;
mod intake;
mod request;
mod stop_request;
mod streams;
mod switches;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(test)]
mod tests;
mod time;
mod watchdog;

pub use claims::{Lease, MAX_LEASE};
pub use collision_monitor::{CollisionMonitor, Hazard};
pub use denial::Denial;
pub use gate::{Change, Gate, GoEnd, OperatorKey, Permit, SafetyState, Stop};
pub use intake::{Backlog, Batch, Intake, MAX_DELIVERY, StreamIntake, is_overdue};
pub use request::{Caller, Demand, Device, Epoch, Mode, MotionKind, Request, RequestId, Source, Staleness, Switch};
pub use stop_request::{ArmCondition, ArmDuty, BrakeDuty, StopRequest, Torque};
pub use streams::STREAM_LEASE;
pub use switches::Switches;
pub use time::Time;
pub use watchdog::{Activity, FaultTimer, IDLE_PERIOD, PERIOD, STALE_AFTER, Watchdog};
