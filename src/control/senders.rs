//! The senders of joint streams: what each has sent, and how its stream stands.

use futures::channel::oneshot::{self, Receiver};

use crate::model::{Call, Caller, Outcome, Refusal, StreamTally, Time};
use crate::rules::NewestTargets;

/// How many senders are remembered after their stream has ended, to tell them why.
const MAX_ENDED: usize = 16;

pub struct Sender {
    pub call: Call,
    pub targets: NewestTargets,
    pub tally: StreamTally,
    /// When the arm's loop was last woken for it.
    pub woke: Time,
    /// Told when the arm's loop has acted on the newest target.
    pub listener: Option<oneshot::Sender<()>>,
    outcome: Result<Outcome, Receiver<Outcome>>,
}

impl Sender {
    pub fn new(call: Call, outcome: Receiver<Outcome>, tally: StreamTally) -> Self {
        Self { call, targets: NewestTargets::default(), tally, woke: Time::ZERO, listener: None, outcome: Err(outcome) }
    }

    /// `None` while its stream has not ended.
    pub fn ending(&mut self) -> Option<Result<(), Refusal>> {
        if let Err(receiver) = &mut self.outcome {
            self.outcome = Ok(receiver.try_recv().ok()??);
        }
        Some(self.outcome.as_ref().ok()?.result.as_ref().map(drop).map_err(Refusal::clone))
    }
}

/// The gate bounds those whose stream has not ended. Its lock may be taken inside this one, and never around it.
#[derive(Default)]
pub struct Senders(Vec<Sender>);

impl Senders {
    pub fn of(&mut self, caller: &Caller) -> Option<&mut Sender> {
        self.0.iter_mut().find(|sender| sender.call.caller == *caller)
    }

    /// The sender of this call's stream, or of its latest step's.
    pub fn within(&mut self, call: &Call) -> Option<&mut Sender> {
        self.of(&call.caller).filter(|sender| sender.call.id == call.id)
    }

    /// Adds a sender, in place of any of the same name.
    pub fn add(&mut self, sender: Sender) {
        self.0.retain(|known| known.call.caller != sender.call.caller);
        let excess = self.0.len().saturating_sub(MAX_ENDED);
        // A policy's tally must outlast any number of refused senders.
        self.0.extract_if(.., |it| !it.call.is_step() && it.ending().is_some()).take(excess).for_each(drop);
        self.0.retain(|known| !(known.call.is_step() && sender.call.is_step()));
        self.0.push(sender);
    }
}
