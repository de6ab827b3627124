//! The two ways to run the same loops: a thread each on a real clock, or in turn on a virtual one.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Receiver, run_in_real_time};
use crate::control::{Loop, Notify};
use crate::model::{Clock, Time, VirtualClock};

/// The loops' threads. Dropping this ends the loops and closes their devices.
pub struct Threads {
    ending: Arc<AtomicBool>,
    threads: Vec<(Notify, Option<JoinHandle<()>>)>,
    /// When each loop that must not hang began the step that it is in.
    steps: Vec<Arc<Mutex<Option<Time>>>>,
}

impl Threads {
    /// Starts a thread for each loop. Each has made one step when this returns, so the robot's state is known.
    /// `on_panic` hears the name of a loop that has died.
    pub fn start(
        loops: Vec<Loop>,
        clock: &Arc<dyn Clock>,
        on_panic: impl Fn(&str) + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let mut started = Self { ending: Arc::default(), threads: Vec::new(), steps: Vec::new() };
        for Loop { name, notify, mut task, awaited, urgent } in loops {
            let mut due = task.step(clock.now());
            let (clock, ending, on_panic, wake) =
                (clock.clone(), started.ending.clone(), on_panic.clone(), notify.clone());
            let step = Arc::new(Mutex::new(None));
            started.steps.extend(awaited.then(|| step.clone()));
            let run = move || {
                if urgent {
                    run_in_real_time();
                }
                while !ending.load(Ordering::SeqCst) {
                    wake.wait(due - clock.now());
                    let now = *step.lock().insert(clock.now());
                    due = task.step(now);
                    *step.lock() = None;
                }
            };
            let guarded = move || catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| on_panic(name));
            let thread = std::thread::Builder::new().name(name.to_owned()).spawn(guarded)?;
            started.threads.push((notify, awaited.then_some(thread)));
        }
        Ok(started)
    }

    /// How long the slowest of the steps under way has lasted.
    pub fn longest_step(&self, now: Time) -> Duration {
        self.steps.iter().filter_map(|began| *began.lock()).map(|began| now - began).max().unwrap_or_default()
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.ending.store(true, Ordering::SeqCst);
        for (notify, thread) in self.threads.drain(..) {
            notify.notify();
            let _ = thread.map(JoinHandle::join);
        }
    }
}

/// Runs loops on one thread, as fast as they go, and the same way every time.
pub struct Stepper {
    clock: Arc<VirtualClock>,
    loops: Vec<(Loop, Time)>,
}

impl Stepper {
    pub fn new(loops: Vec<Loop>, clock: Arc<VirtualClock>) -> Self {
        let now = clock.now();
        let mut stepper = Self { clock, loops: loops.into_iter().map(|each| (each, now)).collect() };
        stepper.settle();
        stepper
    }

    /// Steps whatever is due or has been woken, until nothing is. No time passes.
    pub fn settle(&mut self) {
        let now = self.clock.now();
        let mut stepped = true;
        while std::mem::take(&mut stepped) {
            for (each, due) in &mut self.loops {
                if each.notify.take_notification() || *due <= now {
                    *due = each.task.step(now);
                    stepped = true;
                }
            }
        }
    }

    pub fn run_until(&mut self, end: Time) {
        self.run_while(end, || true);
    }

    pub fn run_for(&mut self, span: Duration) {
        self.run_until(self.clock.now() + span);
    }

    /// Runs until the receiver answers, or `None` if it has not within `timeout`.
    pub fn wait<T>(&mut self, receiver: &mut Receiver<T>, timeout: Duration) -> Option<T> {
        let mut answer = None;
        self.run_while(self.clock.now() + timeout, || {
            answer = receiver.try_recv().ok().flatten();
            answer.is_none()
        });
        answer
    }

    fn run_while(&mut self, end: Time, mut wanted: impl FnMut() -> bool) {
        self.settle();
        while wanted() && self.clock.now() < end {
            self.clock.advance_to(self.loops.iter().map(|(_, due)| *due).fold(end, Time::min));
            self.settle();
        }
    }
}
