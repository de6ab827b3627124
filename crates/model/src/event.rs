//! The events that observers, such as the audit log, receive.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::{Applied, ApprovalId, CallPath, Caller, Code, GoScope, Motion, Notice, Sent, Stop, Time, Whereabouts};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The date, in RFC 3339.
    pub ts: String,
    /// The time by the steady clock.
    pub t: Time,
    pub what: EventKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// A server started. Ids and the steady clock begin anew.
    Serve {
        release: String,
        config: Value,
        stop: Option<Stop>,
        /// The text of the file that `sim.world` names.
        world: Option<String>,
    },
    /// The core received a command, from any source.
    Command { id: u64, caller: Caller, command: Command, standing: Option<CallContext>, sent: Option<Arc<Sent>> },
    /// The command with this id ended.
    Outcome {
        id: u64,
        ok: bool,
        code: Option<Code>,
        message: String,
        applied: Option<Applied>,
        whereabouts: Option<Arc<Whereabouts>>,
        path: Option<CallPath>,
        /// The request for approval that it has become.
        request_id: Option<ApprovalId>,
    },
    /// A tool call was answered. It shares its id with the command that it became, if any.
    Call {
        id: u64,
        caller: Caller,
        cmd: String,
        requested: Value,
        applied: Value,
        ok: bool,
        code: Option<Code>,
        message: String,
        /// The files of the answer's pictures.
        pictures: Vec<PathBuf>,
        /// The path of a dry run. Any other is in its command's outcome.
        path: Option<CallPath>,
    },
    /// The latch or GO changed.
    Safety { cause: String, stop: Option<Stop>, go: bool, go_seconds_left: Option<f64> },
    /// Something for the owner to hear of.
    Notice(Notice),
    /// A notice did not reach the chat, or was not spoken.
    Undelivered { by: String, text: String, cause: String },
    /// The log could not keep up, and this many events are missing here.
    Lost { count: u64 },
    /// This many events of refusals, reads and repeated stops have made room in the log.
    Folded { count: u64 },
}

/// How a call stood when its command reached the core. A replay needs this to end it the same way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CallContext {
    /// The epoch in which the call began.
    pub epoch: u64,
    /// The time until its deadline, if it has one.
    pub seconds_left: Option<f64>,
    pub cancelled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Ends all motion, and latches until a reset.
    Stop { reason: String },
    /// Ends all motion, and does not latch.
    Halt,
    /// The operator's stop that makes the arm limp at once.
    Release,
    /// Clears the latch. It is `outdated` if it names a stop other than the one that is latched.
    Reset { outdated: bool },
    /// Grants GO. With no `seconds` it never expires.
    Go { seconds: Option<f64>, scope: Option<GoScope> },
    /// Lets the call of one request run once. With no id, the operator named none and none was found.
    Approve { request_id: Option<ApprovalId> },
    /// Ends one request, or with no id all of them.
    Deny { request_id: Option<ApprovalId> },
    /// Ends GO.
    Revoke,
    /// The operator's switch for one tool. A server begins with one for each that was left off.
    Switch { tool: String, on: bool },
    /// A look at the table, which changes what the arm avoids.
    Look { camera: String },
    /// The operator's order to forget the objects that were seen.
    Forget,
    /// Cancels the motion with the same id.
    Cancel,
    /// A request that its adapter could not turn into a motion.
    Unusable { name: String },
    /// A motion, exactly as it was asked for.
    Motion(Motion),
}
