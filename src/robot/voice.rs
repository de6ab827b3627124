//! What an agent has asked the robot to say, on its way to the loop that speaks.

use std::collections::VecDeque;
use std::time::Duration;

use futures::channel::oneshot;
use parking_lot::Mutex;

use super::Receiver;
use crate::control::Notify;
use crate::model::{Code, Refusal, Time};

const MINUTE: Duration = Duration::from_secs(60);

pub struct Speech {
    pub text: String,
    /// When its call must be answered.
    pub deadline: Option<Time>,
    /// Takes the cause of a failure.
    pub reply: oneshot::Sender<Result<(), String>>,
}

#[derive(Default)]
pub struct Voice {
    pub notify: Notify,
    waiting: Mutex<Option<Speech>>,
    /// When each of the last minute's speeches was asked for.
    recent: Mutex<VecDeque<Time>>,
}

impl Voice {
    pub const MAX_LETTERS: usize = 300;
    pub const MAX_A_MINUTE: usize = 10;

    /// Queues a text. The receiver answers when it has been spoken.
    pub fn say(
        &self,
        now: Time,
        text: String,
        deadline: Option<Time>,
    ) -> Result<Receiver<Result<(), String>>, Refusal> {
        let (mut waiting, mut recent) = (self.waiting.lock(), self.recent.lock());
        recent.retain(|&then| now - then < MINUTE);
        if let Some(&first) = recent.front().filter(|_| recent.len() >= Self::MAX_A_MINUTE) {
            let (most, wait) = (Self::MAX_A_MINUTE, (first + MINUTE - now).as_secs() + 1);
            let message =
                format!("The robot speaks at most {most} times a minute. Wait {wait} s, or answer in the chat.");
            return Err(Refusal::new(Code::RateLimited, message));
        }
        if waiting.as_ref().is_some_and(|speech| !speech.reply.is_canceled()) {
            return Err(Refusal::new(Code::Busy, "The robot is still speaking. Call again when it has finished."));
        }
        let (reply, receiver) = oneshot::channel();
        *waiting = Some(Speech { text, deadline, reply });
        recent.push_back(now);
        self.notify.notify();
        Ok(receiver)
    }

    /// The next speech that somebody still waits for.
    pub fn take(&self) -> Option<Speech> {
        self.waiting.lock().take().filter(|speech| !speech.reply.is_canceled())
    }
}
