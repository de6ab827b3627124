//! The shape of everything that runs over time.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::model::Time;

/// Work done in steps. It never sleeps and never reads a clock, so threads and a virtual clock can drive it alike.
pub trait Task: Send {
    /// Does what is due, and says when it next wants a step. An early step does no harm.
    fn step(&mut self, now: Time) -> Time;
}

impl<F: FnMut(Time) -> Time + Send> Task for F {
    fn step(&mut self, now: Time) -> Time {
        self(now)
    }
}

/// Asks for a step at once. A notification during a step is kept for the next.
#[derive(Clone, Default)]
pub struct Notify(Arc<(Mutex<bool>, Condvar)>);

impl Notify {
    pub fn notify(&self) {
        *self.0.0.lock() = true;
        self.0.1.notify_one();
    }

    pub fn take_notification(&self) -> bool {
        std::mem::take(&mut self.0.0.lock())
    }

    pub fn wait(&self, at_most: Duration) {
        let mut notified = self.0.0.lock();
        self.0.1.wait_while_for(&mut notified, |notified| !*notified, at_most);
        *notified = false;
    }
}

pub struct Loop {
    pub name: &'static str,
    pub notify: Notify,
    pub task: Box<dyn Task>,
    /// Whether an exit waits for its last step to end.
    pub awaited: bool,
    /// Whether it runs ahead of all ordinary threads, where the system permits that.
    pub urgent: bool,
}

impl Loop {
    pub fn new(name: &'static str, notify: &Notify, task: impl Task + 'static) -> Self {
        Self { name, notify: notify.clone(), task: Box::new(task), awaited: true, urgent: false }
    }

    /// Marks a loop that stops an actuator. Its steps must be short, since nothing can take the core from it.
    pub fn urgently(self) -> Self {
        Self { urgent: true, ..self }
    }

    /// Marks a loop that an exit does not wait for: it moves nothing, and its device may never answer.
    pub fn may_hang(self) -> Self {
        Self { awaited: false, ..self }
    }
}
