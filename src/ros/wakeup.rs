//! Ending the spin thread's wait from another thread.
//!
//! r2r waits on nothing but subscriptions, services, clients and timers: it has no guard condition.
//! So the node listens to a hidden topic of its own, which DDS delivers inside the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use parking_lot::Mutex;
use r2r::std_msgs::msg::Empty;
use r2r::{Node, Publisher, QosProfile};

use super::take_next;

const TOPIC: &str = "~/_wake";

/// Spins a node in a way that any thread can interrupt.
pub struct Wakeup {
    condition: Arc<GuardCondition>,
    wakes: BoxStream<'static, Empty>,
}

impl Wakeup {
    pub fn new(node: &mut Node) -> r2r::Result<Self> {
        // Transient local, so that a wake is heard even before the two ends have matched.
        let qos = QosProfile::default().keep_last(1).transient_local();
        let publisher = Mutex::new(node.create_publisher(TOPIC, qos.clone())?);
        let wakes = node.subscribe::<Empty>(TOPIC, qos)?.boxed();
        Ok(Self { condition: Arc::new(GuardCondition { publisher, pending: AtomicBool::new(false) }), wakes })
    }

    /// A waker that ends the present [`Self::spin_once`], or else the next. Hand the work over first, then wake.
    ///
    /// Waking calls into DDS, so keep it off the bus threads and the path of a stop.
    pub fn waker(&self) -> Waker {
        Arc::clone(&self.condition).into()
    }

    /// Waits for a message, a wake or the timeout. Look for handed-over work after each call.
    pub fn spin_once(&mut self, node: &mut Node, timeout: Duration) {
        node.spin_once(timeout);
        while take_next(&mut self.wakes).is_some() {}
        self.condition.pending.store(false, Ordering::SeqCst);
    }
}

struct GuardCondition {
    publisher: Mutex<Publisher<Empty>>,
    /// Makes any number of wakes between two spins cost one message.
    pending: AtomicBool,
}

impl Wake for GuardCondition {
    fn wake(self: Arc<Self>) {
        if !self.pending.swap(true, Ordering::SeqCst) {
            // This fails once the node is gone, when nobody is left to wake.
            let _ = self.publisher.lock().publish(&Empty::default());
        }
    }
}
