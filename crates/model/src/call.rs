//! A request as the parts of the server share it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;
use reins_core::{Caller, Epoch, Mode, Request, RequestId, Scope, Staleness, Time};
use serde_json::Value;

use super::{CallPath, Point};

/// How the command line's requests begin their `User-Agent`, so that the log can tell them apart.
pub const CLI_USER_AGENT: &str = "reins-cli/";

/// What an HTTP request has proved about its sender. Where no token is set, anyone counts as an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    Anonymous,
    Agent,
    Operator,
}

/// A tool call as its caller wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sent {
    pub cmd: String,
    pub requested: Value,
}

/// What binds a motion and its steps, beyond the robot's own limits.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub scope: Scope,
    /// Whether it is approved by itself, or is being planned for that. It then makes no move that cannot be forecast.
    pub is_exact: bool,
    /// The path that a person approved.
    pub shown: Option<Arc<CallPath>>,
}

/// One request, from the moment that it reaches an adapter. Clones share its cancellation and progress.
#[derive(Clone, Debug)]
pub struct Call {
    pub id: u64,
    pub caller: Caller,
    /// The epoch in which it arrived.
    pub epoch: Epoch,
    pub staleness: Option<Staleness>,
    /// When the caller needs its answer. A ROS goal has no deadline.
    pub deadline: Option<Time>,
    /// Whether it follows a path that was planned on the room's map, which it checks itself with more foresight.
    pub follows_map: bool,
    /// The tool call that it is, if it is one.
    pub sent: Option<Arc<Sent>>,
    mode: Mode,
    step: u64,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    begun: AtomicBool,
    progress_bits: AtomicU64,
    terms: Mutex<Terms>,
    path: Mutex<Option<Arc<CallPath>>>,
    /// The call that this is a step of.
    parent: Option<Arc<Shared>>,
}

impl Call {
    pub fn new(id: u64, caller: Caller, epoch: Epoch) -> Self {
        Self {
            id,
            caller,
            epoch,
            staleness: None,
            deadline: None,
            follows_map: false,
            sent: None,
            mode: Mode::Live,
            step: 0,
            shared: Arc::default(),
        }
    }

    /// A part of this call: it has the same id, epoch, mode and deadline, and is cancelled with it.
    pub fn step(&self) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let shared = Arc::new(Shared { parent: Some(self.shared.clone()), ..Shared::default() });
        Self { step: NEXT.fetch_add(1, Ordering::Relaxed), shared, ..self.clone() }
    }

    /// The same call as a dry run, which is checked and planned, needs no GO, and can move nothing.
    pub fn dry_run(&self) -> Self {
        Self { mode: Mode::DryRun, ..self.clone() }
    }

    /// The call as it stands now, for the gate.
    pub fn request(&self) -> Request {
        let Self { epoch, staleness, deadline, mode, .. } = *self;
        let (id, caller, cancelled) = (self.request_id(), self.caller.clone(), self.is_cancelled());
        Request { id, caller, mode, epoch, staleness, deadline, cancelled }
    }

    pub fn request_id(&self) -> RequestId {
        RequestId { call: self.id, step: self.step }
    }

    pub fn is_step(&self) -> bool {
        self.request_id().is_step()
    }

    pub fn is_dry_run(&self) -> bool {
        self.mode == Mode::DryRun
    }

    /// Whether it is a command of its own in the audit log.
    pub fn is_logged(&self) -> bool {
        !self.is_step() && !self.is_dry_run()
    }

    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.with_ancestors().any(|shared| shared.cancelled.load(Ordering::SeqCst))
    }

    /// Records that a device's loop has taken this on, and with it whatever it is a step of.
    pub fn note_begun(&self) {
        self.with_ancestors().for_each(|shared| shared.begun.store(true, Ordering::SeqCst));
    }

    pub fn has_begun(&self) -> bool {
        self.shared.begun.load(Ordering::SeqCst)
    }

    /// What binds it. A step has the terms of its behaviour.
    pub fn terms(&self) -> Terms {
        self.with_ancestors().last().map(|root| root.terms.lock().clone()).unwrap_or_default()
    }

    pub fn bind(&self, terms: Terms) {
        *self.shared.terms.lock() = terms;
    }

    /// Whether the path through these points is one that it may take. An approved call has only the one that was shown.
    pub fn may_take(&self, points: impl FnOnce() -> Vec<Point>) -> bool {
        match self.terms() {
            Terms { shown: Some(shown), .. } => shown.covers(&points()),
            Terms { is_exact, .. } => !is_exact || self.is_dry_run() || points().is_empty(),
        }
    }

    /// The way that it takes, or would have taken.
    pub fn path(&self) -> Option<Arc<CallPath>> {
        self.shared.path.lock().clone()
    }

    pub fn set_path(&self, path: Option<CallPath>) {
        *self.shared.path.lock() = path.map(Arc::new);
    }

    fn with_ancestors(&self) -> impl Iterator<Item = &Arc<Shared>> {
        std::iter::successors(Some(&self.shared), |shared| shared.parent.as_ref())
    }

    /// How much of the motion is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        f64::from_bits(self.shared.progress_bits.load(Ordering::Relaxed))
    }

    pub fn set_progress(&self, progress: f64) {
        self.shared.progress_bits.store(progress.clamp(0.0, 1.0).to_bits(), Ordering::Relaxed);
    }
}
