//! Who asked for something, and when.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter};

use super::{Time, shortened};

/// How the command line's requests begin their `User-Agent`, so that the log can tell them apart.
pub const CLI_USER_AGENT: &str = "reins-cli/";

/// The door that a command came through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Source {
    Mcp,
    Cli,
    /// Whoever holds the operator key.
    Operator,
    /// The console's STOP, which needs no key.
    Console,
    /// The local socket that can only stop.
    Socket,
    /// The user button of the Robot HAT.
    Button,
    RosAction,
    RosService,
    RosTopic,
    /// The server itself: a fault, a timer, its start or its exit.
    Reins,
}

/// What an HTTP request has proved about its sender. Where no token is set, anyone counts as an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    Onlooker,
    Agent,
    Operator,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub source: Source,
    /// What the caller calls itself, or a topic's name. Nothing has verified it.
    pub client: String,
}

impl Caller {
    const LONGEST_NAME: usize = 100;

    pub fn new(source: Source, client: &str) -> Self {
        Self { source, client: shortened(client, Self::LONGEST_NAME) }
    }
}

/// Stop, halt, reset and the end of GO each begin a new epoch, in which older calls move nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(pub u64);

/// One request, from the moment that it reaches a door. Clones share its cancellation and progress.
#[derive(Clone, Debug)]
pub struct Call {
    pub id: u64,
    pub caller: Caller,
    pub epoch: Epoch,
    /// When the caller needs its answer. A ROS goal has no deadline.
    pub deadline: Option<Time>,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    begun: AtomicBool,
    progress_bits: AtomicU64,
    /// What this is a step of.
    whole: Option<Arc<Shared>>,
}

impl Call {
    pub fn new(id: u64, caller: Caller, epoch: Epoch) -> Self {
        Self { id, caller, epoch, deadline: None, shared: Arc::default() }
    }

    /// A part of this call: it has the same id, epoch and deadline, and is cancelled with it.
    pub fn step(&self) -> Self {
        Self { shared: Arc::new(Shared { whole: Some(self.shared.clone()), ..Shared::default() }), ..self.clone() }
    }

    pub fn is_step(&self) -> bool {
        self.shared.whole.is_some()
    }

    /// True of its clones only. Its steps share its id, and are other calls.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.with_wholes().any(|shared| shared.cancelled.load(Ordering::SeqCst))
    }

    /// A device's loop has taken this on, and with it whatever it is a step of.
    pub fn note_begun(&self) {
        self.with_wholes().for_each(|shared| shared.begun.store(true, Ordering::SeqCst));
    }

    pub fn has_begun(&self) -> bool {
        self.shared.begun.load(Ordering::SeqCst)
    }

    fn with_wholes(&self) -> impl Iterator<Item = &Arc<Shared>> {
        std::iter::successors(Some(&self.shared), |shared| shared.whole.as_ref())
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        f64::from_bits(self.shared.progress_bits.load(Ordering::Relaxed))
    }

    pub fn set_progress(&self, progress: f64) {
        self.shared.progress_bits.store(progress.clamp(0.0, 1.0).to_bits(), Ordering::Relaxed);
    }
}
