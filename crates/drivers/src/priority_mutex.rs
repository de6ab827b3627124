//! The mutex for what a real-time thread shares with ordinary ones.

/// Its holder runs at the priority of whoever waits for it. Otherwise a stop would wait for a holder that has lost its core.
#[cfg(target_os = "linux")]
pub type PriorityMutex<T> = priority_inheriting_lock::PriorityInheritingLock<T>;

#[cfg(not(target_os = "linux"))]
pub type PriorityMutex<T> = parking_lot::Mutex<T>;
