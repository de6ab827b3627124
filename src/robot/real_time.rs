//! Real-time priority, for the threads that a motion or a stop waits for.

use std::cell::Cell;

use thread_priority::{RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy};

thread_local! {
    static IS_REAL_TIME: Cell<bool> = const { Cell::new(false) };
}

/// Takes the lowest real-time priority: ahead of every ordinary thread, and behind the kernel's own for interrupts.
/// False for most accounts, which are refused it. The thread then stays as it is.
pub fn run_in_real_time() -> bool {
    let (thread, policy) = (thread_priority::thread_native_id(), RealtimeThreadSchedulePolicy::Fifo);
    let policy = ThreadSchedulePolicy::Realtime(policy);
    IS_REAL_TIME.set(thread_priority::set_thread_priority_and_policy(thread, ThreadPriority::Min, policy).is_ok());
    IS_REAL_TIME.get()
}

/// For a thread that others can keep busy. Nothing takes the core from a real-time thread for one of the same priority.
pub fn let_control_loops_run() {
    if IS_REAL_TIME.get() {
        std::thread::yield_now();
    }
}
