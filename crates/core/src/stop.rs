//! A latched stop, and the reasons that have been given for it.

use crate::{Caller, Source};

const MAX_CAUSES: usize = 16;

/// One order to stop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StopCause {
    pub reason: String,
    pub caller: Caller,
    /// When it came, in milliseconds since 1970. Zero if that is not known.
    pub date: u64,
}

/// A latched stop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stop {
    /// Differs from one stop to the next, so that a reset can name the stop that it clears.
    pub id: u64,
    /// The first reason that was given, and its source.
    pub reason: String,
    pub source: Source,
    /// Every order since the last reset, the oldest first. Empty if no more is known than the fields above.
    pub causes: Vec<StopCause>,
}

impl From<StopCause> for Stop {
    /// The date makes ids differ across restarts too.
    fn from(cause: StopCause) -> Self {
        Self { causes: vec![cause.clone()], ..Self::new(cause.date, &cause.reason, cause.caller.source) }
    }
}

impl Stop {
    pub fn new(id: u64, reason: &str, source: Source) -> Self {
        Self { id, reason: reason.to_owned(), source, causes: Vec::new() }
    }

    /// Every order that is known, which is at least the first.
    pub fn all_causes(&self) -> Vec<StopCause> {
        let first = || StopCause { reason: self.reason.clone(), caller: Caller::new(self.source, ""), date: self.id };
        if self.causes.is_empty() { vec![first()] } else { self.causes.clone() }
    }

    /// This stop after a further one. It keeps its first reason, and takes a new id.
    pub fn followed_by(self, next: &Self) -> Self {
        let mut causes = self.all_causes();
        for cause in next.all_causes() {
            let is_repeated =
                |earlier: &StopCause| (&earlier.reason, &earlier.caller) == (&cause.reason, &cause.caller);
            if !causes[..1].iter().any(is_repeated) {
                causes.retain(|earlier| !is_repeated(earlier));
                causes.push(cause);
            }
            // The source that has said most makes room, so that no flood hides what another has said.
            let count = |source: Source| causes[1..].iter().filter(|it| it.caller.source == source).count();
            let crowded = (1..causes.len()).rev().max_by_key(|&index| count(causes[index].caller.source));
            if let Some(index) = crowded.filter(|_| causes.len() > MAX_CAUSES) {
                causes.remove(index);
            }
        }
        Self { id: next.id.max(self.id.saturating_add(1)), causes, ..self }
    }
}
