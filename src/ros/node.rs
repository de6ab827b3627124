//! The node, and the one thread that spins it and polls its parts.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::thread::JoinHandle;
use std::time::Duration;

use futures::Stream;

use super::wakeup::Wakeup;
use super::{context, take_next};
use crate::control::Notify;
use crate::model::{Call, Caller, Time};
use crate::robot::Robot;
use crate::safety::{Batch, Intake};

const NAME: &str = "reins";

/// Something that lives on the spin thread.
pub trait Part: Send {
    /// Called after every spin, and must not block. It empties its streams, and may name the time
    /// by which it wants the next call even if no message comes.
    fn poll(&mut self, spin: &Spin) -> Option<Time>;

    /// Called after that, for a part that can make a topic or a client only once the graph has shown its type.
    fn grow(&mut self, _now: Time, _node: &mut r2r::Node) {}
}

/// A part that only hands each item of a stream to a handler.
struct Listener<S, Handler>(S, Handler);

impl<S: Stream + Unpin + Send, Handler: FnMut(Time, S::Item) + Send> Part for Listener<S, Handler> {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        let Self(items, handler) = self;
        while let Some(item) = take_next(items) {
            handler(spin.now, item);
        }
        None
    }
}

/// What the parts are given after one spin.
pub struct Spin<'a> {
    pub now: Time,
    /// How old the messages that it brought may be.
    pub batch: Batch,
    pub robot: &'a Robot,
    /// The node, for questions about the graph.
    pub node: &'a r2r::Node,
}

impl Spin<'_> {
    /// Opens the call for a message that this spin brought.
    pub fn call(&self, caller: Caller) -> Call {
        let mut call = self.robot.call(caller);
        call.epoch = self.batch.epoch;
        call
    }
}

/// A node that does not spin yet. Parts make their topics and services on `ros`, and are then added.
pub struct Node {
    pub ros: r2r::Node,
    wakeup: Wakeup,
    relay: Arc<Relay>,
    parts: Vec<Box<dyn Part>>,
}

impl Node {
    /// Makes the node. The process's own ROS arguments overrule `namespace`.
    pub fn new(namespace: &str) -> anyhow::Result<Self> {
        let mut ros = r2r::Node::create(context::start()?, NAME, namespace)?;
        Ok(Self { wakeup: Wakeup::new(&mut ros)?, ros, relay: Arc::default(), parts: Vec::new() })
    }

    pub fn add(&mut self, part: impl Part + 'static) {
        self.parts.push(Box::new(part));
    }

    /// Has `handler` called with each message or request of a stream, and the time of its arrival.
    pub(super) fn listen<S: Stream + Unpin + Send + 'static>(
        &mut self,
        items: S,
        handler: impl FnMut(Time, S::Item) + Send + 'static,
    ) {
        self.add(Listener(items, handler));
    }

    /// Adds a part that is polled before all others.
    pub(super) fn add_first(&mut self, part: impl Part + 'static) {
        self.parts.insert(0, Box::new(part));
    }

    /// A waker that has the parts polled soon. Hand the work over first, then wake. It never calls into DDS, so
    /// bus threads and the path of a stop may use it.
    pub fn waker(&self) -> Waker {
        self.relay.clone().into()
    }

    /// Starts the node's threads. `on_panic` hears that the spin thread has died.
    pub fn spin(self, robot: Robot, on_panic: impl FnOnce(&str) + Send + 'static) -> io::Result<Spinning> {
        let Self { mut ros, mut wakeup, relay, mut parts } = self;
        let mut spinning = Spinning { relay: relay.clone(), threads: Vec::new() };
        let (relayed, through_dds) = (relay.clone(), wakeup.waker());
        spinning.start("ros-wake", move || relayed.forward_to(&through_dds))?;
        let run = move || {
            let mut wait = Duration::ZERO;
            let (mut intake, mut ending) = (Intake::new(robot.clock().now(), robot.epoch()), false);
            // One more round follows the end, in which the goals that an exit has halted are answered.
            while !std::mem::replace(&mut ending, relay.ending.load(Ordering::SeqCst)) {
                wakeup.spin_once(&mut ros, if ending { Duration::ZERO } else { wait });
                let batch = intake.on_read(robot.clock().now(), robot.epoch());
                let spin = Spin { now: batch.now, batch, robot: &robot, node: &ros };
                let due = parts.iter_mut().filter_map(|part| part.poll(&spin)).fold(intake.next_read(), Time::min);
                parts.iter_mut().for_each(|part| part.grow(batch.now, &mut ros));
                wait = due - robot.clock().now();
            }
        };
        spinning.start("ros", move || catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| on_panic("ROS")))?;
        Ok(spinning)
    }
}

/// A node that spins. Dropping this ends it.
pub struct Spinning {
    relay: Arc<Relay>,
    threads: Vec<JoinHandle<()>>,
}

impl Spinning {
    fn start(&mut self, name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        self.threads.push(std::thread::Builder::new().name(name.to_owned()).spawn(work)?);
        Ok(())
    }
}

impl Drop for Spinning {
    fn drop(&mut self) {
        self.relay.ending.store(true, Ordering::SeqCst);
        self.relay.notify.notify();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

/// Passes wakes on from a thread of its own, because a call into DDS can block.
#[derive(Default)]
struct Relay {
    notify: Notify,
    ending: AtomicBool,
}

impl Relay {
    fn forward_to(&self, spin_thread: &Waker) {
        while !self.ending.load(Ordering::SeqCst) {
            self.notify.wait(Duration::from_secs(3600));
            spin_thread.wake_by_ref();
        }
        spin_thread.wake_by_ref();
    }
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.notify.notify();
    }
}
