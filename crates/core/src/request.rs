//! What the gate is told of a request: who sent it, and how old it is.

use std::time::Duration;

use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use crate::Time;

/// A switch, by a label that means nothing to the core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Switch(pub &'static str);

/// The way by which a request came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString, IntoStaticStr)]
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
    /// The joint stream's HTTP route.
    Stream,
    RosAction,
    RosService,
    RosTopic,
    /// The server itself: a fault, a timer, its start or its exit.
    Reins,
}

/// The sender of a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Caller {
    pub source: Source,
    /// What the caller calls itself, or a topic's name. Nothing has verified it.
    pub client: String,
}

impl Caller {
    const MAX_NAME_CHARS: usize = 100;

    pub fn new(source: Source, client: &str) -> Self {
        let cut = client.char_indices().nth(Self::MAX_NAME_CHARS).map(|(end, _)| format!("{}...", &client[..end]));
        Self { source, client: cut.unwrap_or_else(|| client.to_owned()) }
    }
}

/// A count that a stop, a halt, a reset and the end of GO each raise. A request from an older epoch moves nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Epoch(pub u64);

/// The name of a call, or of one step of a call's behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId {
    pub call: u64,
    /// Zero for the call itself.
    pub step: u64,
}

impl RequestId {
    pub fn is_step(self) -> bool {
        self.step != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Live,
    /// It is checked and planned, and never admitted.
    DryRun,
}

/// A sign that a request's sender may no longer mean it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Staleness {
    /// It was read just after the process had been frozen.
    AfterStall,
    /// Its sender hung up before it was read.
    SenderGone,
    /// By its own stamp it is older than its lease.
    OldStamp { age: Duration, lease: Duration },
    /// It is a message of a stream that began before the last stop, halt or GO.
    OldStream,
    /// It took longer than [`MAX_DELIVERY`](crate::MAX_DELIVERY) to arrive.
    Overdue,
}

impl Staleness {
    /// Judges a message that moves the robot for `lease` by the age of its stamp.
    pub fn of_stamp(age: Duration, lease: Duration) -> Option<Self> {
        (age > lease).then_some(Self::OldStamp { age, lease })
    }
}

/// One request as it stands now. An adapter reports these facts, and the gate judges them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub id: RequestId,
    pub caller: Caller,
    pub mode: Mode,
    /// The epoch in which it arrived.
    pub epoch: Epoch,
    pub staleness: Option<Staleness>,
    /// When the caller needs its answer.
    pub deadline: Option<Time>,
    pub cancelled: bool,
}

impl Request {
    /// A live request that has just arrived, and has no deadline.
    pub fn new(call: u64, caller: Caller, epoch: Epoch) -> Self {
        let id = RequestId { call, step: 0 };
        Self { id, caller, mode: Mode::Live, epoch, staleness: None, deadline: None, cancelled: false }
    }
}

/// A part of the robot that runs one motion at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Device {
    Arm,
    Base,
    Head,
}
