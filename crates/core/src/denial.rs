//! Why the gate says no.

use crate::{ApprovalId, Device, JointSpeed, Staleness, Switch};

/// The fact that keeps a request from going ahead. A `reason` is that of the latched stop, as it was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Denial {
    Stopped {
        reason: String,
    },
    /// A GO cannot be granted over a stop.
    GrantWhileStopped {
        reason: String,
    },
    /// The reset was meant for an earlier stop.
    StoppedAgain {
        reasons: Vec<String>,
    },
    NoGo,
    /// GO's scope leaves out this switch.
    OutOfScope(Switch),
    /// GO's scope does not allow this speed.
    TooFast(JointSpeed),
    /// There is no room for another request for approval.
    TooManyRequests,
    /// No request with this id waits for approval, or with no id, none at all.
    NotWaiting(Option<ApprovalId>),
    /// An approval that names no request could mean any of these, or one that has just ended.
    WhichRequest(Vec<ApprovalId>),
    /// The request arrived under a GO that has since ended.
    GoEnded,
    /// The request arrived before a stop, a halt or a reset.
    Halted,
    Stale(Staleness),
    Cancelled,
    OutOfTime,
    DryRun,
    /// The request holds no device.
    NotAdmitted,
    /// The request holds a device that moves only on a lease, and has none running.
    NoLease,
    /// A stream's lease ran out while the wheels were turning.
    StreamWentSilent,
    /// A newer trajectory has taken over.
    Preempted,
    Busy(Device),
    RateLimited {
        per_second: usize,
    },
    SwitchedOff(Switch),
    /// The config keeps this switch off.
    LockedOff(Switch),
    /// This switch is for a way to end motion, and is always on.
    LockedOn(Switch),
}
