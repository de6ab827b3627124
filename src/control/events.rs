//! Tells observers what happens, without ever waiting for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};

use parking_lot::Mutex;

use crate::model::{Clock, Event, EventKind, timestamp};

pub struct Events {
    clock: Arc<dyn Clock>,
    subscribers: Mutex<Vec<Subscriber>>,
}

struct Subscriber {
    queue: SyncSender<Arc<Event>>,
    lost: Arc<AtomicU64>,
    wake: Box<dyn Fn() + Send>,
}

pub struct Subscription {
    pub queue: Receiver<Arc<Event>>,
    lost: Arc<AtomicU64>,
}

impl Subscription {
    /// How many events found the queue full since this was last asked.
    pub fn take_lost(&self) -> u64 {
        self.lost.swap(0, Ordering::Relaxed)
    }
}

impl Events {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { clock, subscribers: Mutex::default() }
    }

    /// Opens a queue of events. `wake` is called after each, on the thread that made it. It must return at once and
    /// must not call back into the robot.
    pub fn subscribe(&self, capacity: usize, wake: impl Fn() + Send + 'static) -> Subscription {
        let (sender, queue) = sync_channel(capacity);
        let lost = Arc::<AtomicU64>::default();
        self.subscribers.lock().push(Subscriber { queue: sender, lost: lost.clone(), wake: Box::new(wake) });
        Subscription { queue, lost }
    }

    pub fn stamp(&self, what: EventKind) -> Event {
        Event { ts: timestamp(self.clock.wall()), t: self.clock.now(), what }
    }

    pub fn emit(&self, what: EventKind) {
        let mut subscribers = self.subscribers.lock();
        let event = Arc::new(self.stamp(what));
        subscribers.retain(|subscriber| {
            match subscriber.queue.try_send(event.clone()) {
                Ok(()) => (subscriber.wake)(),
                Err(TrySendError::Full(_)) => _ = subscriber.lost.fetch_add(1, Ordering::Relaxed),
                Err(TrySendError::Disconnected(_)) => return false,
            }
            true
        });
    }
}
