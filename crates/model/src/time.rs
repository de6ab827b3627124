//! Clocks. Logic takes a [`Time`]; only the code that drives it holds a [`Clock`].

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use reins_core::Time;

pub trait Clock: Send + Sync {
    /// The steady time, which never goes back. Every timeout uses this.
    fn now(&self) -> Time;
    /// The date, for people to read.
    fn wall(&self) -> SystemTime;
    /// At least how long the computer has been suspended, in all. [`Self::now`] stands still meanwhile.
    fn slept(&self) -> Duration {
        Duration::ZERO
    }
    /// Returns once `span` has passed. It is for emulated wires: logic never waits.
    fn pause(&self, span: Duration);
}

/// `CLOCK_MONOTONIC`, which all processes of one computer share.
pub struct SteadyClock;

impl Clock for SteadyClock {
    fn now(&self) -> Time {
        let reading = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        Time::ZERO + Duration::try_from(reading).unwrap_or_default()
    }

    fn wall(&self) -> SystemTime {
        SystemTime::now()
    }

    #[cfg(target_os = "linux")]
    fn slept(&self) -> Duration {
        // Read first, so that a delay between the two readings does not count as sleep.
        let since_boot = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
        Duration::try_from(since_boot).unwrap_or_default().saturating_sub(self.now() - Time::ZERO)
    }

    fn pause(&self, span: Duration) {
        std::thread::sleep(span);
    }
}

/// A clock that stands still until it is moved.
#[derive(Default)]
pub struct VirtualClock {
    nanoseconds: AtomicU64,
    seconds_slept: AtomicU64,
}

impl VirtualClock {
    pub fn advance_to(&self, time: Time) {
        let nanoseconds = u64::try_from((time - Time::ZERO).as_nanos()).unwrap_or(u64::MAX);
        self.nanoseconds.fetch_max(nanoseconds, Ordering::SeqCst);
    }

    pub fn advance(&self, span: Duration) {
        self.advance_to(self.now() + span);
    }

    pub fn suspend_for(&self, seconds: u64) {
        self.seconds_slept.fetch_add(seconds, Ordering::SeqCst);
    }
}

impl Clock for VirtualClock {
    fn now(&self) -> Time {
        Time::ZERO + Duration::from_nanos(self.nanoseconds.load(Ordering::SeqCst))
    }

    fn wall(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + (self.now() - Time::ZERO)
    }

    fn slept(&self) -> Duration {
        Duration::from_secs(self.seconds_slept.load(Ordering::SeqCst))
    }

    fn pause(&self, span: Duration) {
        self.advance(span);
    }
}

/// Writes a date as RFC 3339 in UTC, to the millisecond.
pub fn timestamp(date: SystemTime) -> String {
    humantime::format_rfc3339_millis(date.max(SystemTime::UNIX_EPOCH)).to_string()
}

/// A date in milliseconds since 1970.
pub fn milliseconds(date: SystemTime) -> u64 {
    u64::try_from(date.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis()).unwrap_or_default()
}

/// The [`timestamp`] of a date in milliseconds. `None` for zero, and for one that RFC 3339 cannot write.
pub fn timestamp_of(milliseconds: u64) -> Option<String> {
    const YEAR_10000: u64 = 253_402_300_800_000;
    (1..YEAR_10000)
        .contains(&milliseconds)
        .then(|| timestamp(SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds)))
}
