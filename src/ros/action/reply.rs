//! Answers that may never come, and a bound on what they cost.
//!
//! r2r keeps a small record of each request until its answer arrives, and has no way to drop one.
//! So requests are counted, and past a limit no more are sent until some are answered.

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;

/// The most open requests for each service. A server that dies strands only the few then in flight.
const MAX_UNANSWERED: usize = 1024;

#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    #[error("the action server has left {MAX_UNANSWERED} requests unanswered. Check that it runs, then restart reins.")]
    Unanswered,
    #[error("ROS could not reach the action server: {0}")]
    Ros(String),
}

impl From<r2r::Error> for CallError {
    fn from(error: r2r::Error) -> Self {
        Self::Ros(error.to_string())
    }
}

type Answer<T> = Shared<BoxFuture<'static, Result<T, CallError>>>;

/// An answer to await or to look in on. It has no timeout: drop it to give up.
#[derive(Clone)]
pub struct Reply<T>(Answer<T>);

impl<T: Clone> Reply<T> {
    pub(super) fn new(answer: impl Future<Output = Result<T, CallError>> + Send + 'static) -> Self {
        Self(answer.boxed().shared())
    }

    /// The answer, if it has come.
    pub fn peek(&self) -> Option<Result<T, CallError>> {
        self.0.clone().now_or_never()
    }
}

impl<T: Clone> IntoFuture for Reply<T> {
    type Output = Result<T, CallError>;
    type IntoFuture = Answer<T>;

    fn into_future(self) -> Answer<T> {
        self.0
    }
}

/// The requests to one service that have had no answer.
pub(super) struct Unanswered<T>(Mutex<Vec<Reply<T>>>);

impl<T: Clone> Unanswered<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Calls `send`, unless too many earlier requests are still open.
    pub fn admit(&self, send: impl FnOnce() -> Result<Reply<T>, CallError>) -> Result<Reply<T>, CallError> {
        let mut open = self.0.lock();
        open.retain(|reply| reply.peek().is_none());
        if open.len() == MAX_UNANSWERED {
            return Err(CallError::Unanswered);
        }
        let reply = send()?;
        open.push(reply.clone());
        Ok(reply)
    }
}

#[cfg(test)]
mod tests {
    use futures::channel::oneshot;

    use super::*;

    #[test]
    fn the_1025th_open_request_is_not_sent_until_a_late_answer_makes_room() {
        let unanswered = Unanswered::<u8>::new();
        let request = || {
            let (sender, receiver) = oneshot::channel();
            unanswered.admit(|| Ok(Reply::new(receiver.map(|answer| Ok(answer.unwrap()))))).map(|_| sender)
        };
        let mut senders: Vec<_> = (0..1024).map(|_| request().unwrap()).collect();
        assert!(matches!(unanswered.admit(|| panic!("sent")), Err(CallError::Unanswered)));
        senders.pop().unwrap().send(1).unwrap();
        assert!(request().is_ok());
    }

    #[test]
    fn a_reply_can_be_looked_at_before_and_after_it_is_awaited() {
        let (sender, receiver) = oneshot::channel();
        let reply = Reply::new(receiver.map(|answer| Ok(answer.unwrap())));
        assert!(reply.peek().is_none());
        sender.send(7).unwrap();
        assert_eq!(futures::executor::block_on(reply.clone().into_future()).unwrap(), 7);
        assert_eq!(reply.peek().unwrap().unwrap(), 7);
    }
}
