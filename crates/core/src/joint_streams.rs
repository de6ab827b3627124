//! Lets only a sender that has been silent begin a joint stream. One that flows on through a stop, a halt, a restart, the end of
//! GO or a refusal must not take the arm when that has passed.

use std::time::Duration;

use crate::{Caller, Time};

/// How long one target moves the arm. A sender that is silent for this long has ended its stream.
pub const JOINT_STREAM_LEASE: Duration = Duration::from_millis(250);
const MAX_SENDERS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct JointStreams {
    /// The senders heard within one lease, each with when.
    heard: Vec<(Caller, Time)>,
    /// Until when a sender may be flowing unheard: since before the start, or with no room for it above.
    unsure_until: Time,
}

impl JointStreams {
    /// Nothing is known of who has been silent before now.
    pub(crate) fn listen_from(&mut self, now: Time) {
        self.unsure_until = now + JOINT_STREAM_LEASE;
    }

    /// Notes a message, and says whether it is its sender's first after a silence.
    pub fn on_message(&mut self, now: Time, caller: &Caller) -> bool {
        if self.renew(now, caller) {
            return false;
        }
        let is_first = self.heard.len() < MAX_SENDERS && now >= self.unsure_until;
        if self.heard.len() < MAX_SENDERS {
            self.heard.push((caller.clone(), now));
        } else {
            self.listen_from(now);
        }
        is_first
    }

    /// Notes a message of a sender that is flowing. False for any other.
    pub fn renew(&mut self, now: Time, caller: &Caller) -> bool {
        self.heard.retain(|&(_, heard)| now - heard < JOINT_STREAM_LEASE);
        self.heard.iter_mut().find(|(known, _)| known == caller).map(|(_, heard)| *heard = now).is_some()
    }
}
