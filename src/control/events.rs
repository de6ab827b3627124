//! Tells observers what happens, without ever waiting for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};

use super::Notify;
use crate::drivers::PriorityMutex;
use crate::model::{Clock, Event, EventKind, timestamp};

/// How many successful calls may wait for a patient subscriber before it is woken.
const BATCH: usize = 32;

pub struct Events {
    clock: Arc<dyn Clock>,
    subscribers: PriorityMutex<Vec<Subscriber>>,
}

struct Subscriber {
    queue: SyncSender<Arc<Event>>,
    lost: Arc<AtomicU64>,
    notify: Notify,
    /// How many successful calls wake it, and how many have come since it was last woken.
    batch: usize,
    unannounced: usize,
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
        Self { clock, subscribers: PriorityMutex::default() }
    }

    /// Opens a queue of events, and notifies after each.
    pub fn subscribe(&self, capacity: usize, notify: &Notify) -> Subscription {
        self.open(capacity, notify, 1)
    }

    /// The same for a subscriber that need not hear at once of a call that succeeded. To wake it would slow the answer.
    pub fn subscribe_patiently(&self, capacity: usize, notify: &Notify) -> Subscription {
        self.open(capacity, notify, BATCH.min(capacity))
    }

    fn open(&self, capacity: usize, notify: &Notify, batch: usize) -> Subscription {
        let (sender, queue) = sync_channel(capacity);
        let (lost, notify) = (Arc::<AtomicU64>::default(), notify.clone());
        self.subscribers.lock().push(Subscriber { queue: sender, lost: lost.clone(), notify, batch, unannounced: 0 });
        Subscription { queue, lost }
    }

    pub fn stamp(&self, what: EventKind) -> Event {
        Event { ts: timestamp(self.clock.wall()), t: self.clock.now(), what }
    }

    pub fn emit(&self, what: EventKind) {
        let (can_wait, mut to_wake) = (matches!(what, EventKind::Call { ok: true, .. }), Vec::new());
        let mut subscribers = self.subscribers.lock();
        let event = Arc::new(self.stamp(what));
        subscribers.retain_mut(|subscriber| {
            match subscriber.queue.try_send(event.clone()) {
                Ok(()) => subscriber.unannounced += 1,
                Err(TrySendError::Full(_)) => _ = subscriber.lost.fetch_add(1, Ordering::Relaxed),
                Err(TrySendError::Disconnected(_)) => return false,
            }
            if !can_wait || subscriber.unannounced >= subscriber.batch {
                subscriber.unannounced = 0;
                to_wake.push(subscriber.notify.clone());
            }
            true
        });
        // A thread that is woken may take this one's core, and a stop needs the lock.
        drop(subscribers);
        to_wake.iter().for_each(Notify::notify);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Caller, Source, VirtualClock};

    fn call(ok: bool) -> EventKind {
        let (caller, none) = (Caller::new(Source::Mcp, "test"), serde_json::Value::Null);
        let (cmd, message, requested, applied) = ("get_status".into(), String::new(), none.clone(), none);
        EventKind::Call {
            id: 1,
            caller,
            cmd,
            requested,
            applied,
            ok,
            code: None,
            message,
            pictures: vec![],
            path: None,
        }
    }

    #[test]
    fn a_patient_subscriber_gets_every_event_and_is_woken_for_all_but_a_few_successful_calls() {
        let (events, [prompt, patient]) = (Events::new(Arc::new(VirtualClock::default())), <[Notify; 2]>::default());
        let queues = [events.subscribe(100, &prompt), events.subscribe_patiently(100, &patient)];
        let woken_by = |event| {
            events.emit(event);
            [&prompt, &patient].map(Notify::take_notification)
        };
        assert!((1..BATCH).all(|_| woken_by(call(true)) == [true, false]));
        assert_eq!([true, true, false].map(|ok| woken_by(call(ok))), [[true, true], [true, false], [true, true]]);
        assert_eq!(queues.map(|each| each.queue.try_iter().count()), [BATCH + 2; 2]);
    }
}
