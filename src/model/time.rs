//! Time as a value. Logic takes a [`Time`]; only the code that drives it holds a [`Clock`].

use std::ops::{Add, Sub};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// A moment on a steady clock. Written as seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", from = "f64")]
pub struct Time(Duration);

impl Time {
    pub const ZERO: Self = Self(Duration::ZERO);

    pub fn seconds(self) -> f64 {
        self.0.as_secs_f64()
    }
}

impl From<Time> for f64 {
    fn from(time: Time) -> Self {
        time.seconds()
    }
}

impl From<f64> for Time {
    fn from(seconds: f64) -> Self {
        Self(Duration::try_from_secs_f64(seconds).unwrap_or_default())
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span))
    }
}

/// Zero when `earlier` is in fact later.
impl Sub for Time {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

pub trait Clock: Send + Sync {
    /// Never goes back. Every timeout uses this.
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

/// `CLOCK_MONOTONIC`, which all processes of one machine share.
pub struct SteadyClock;

impl Clock for SteadyClock {
    fn now(&self) -> Time {
        let reading = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        Time(Duration::try_from(reading).unwrap_or_default())
    }

    fn wall(&self) -> SystemTime {
        SystemTime::now()
    }

    #[cfg(target_os = "linux")]
    fn slept(&self) -> Duration {
        // Read first, so that a delay between the two readings does not count as sleep.
        let since_boot = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
        Duration::try_from(since_boot).unwrap_or_default().saturating_sub(self.now().0)
    }

    fn pause(&self, span: Duration) {
        std::thread::sleep(span);
    }
}

/// Stands still until it is moved.
#[derive(Default)]
pub struct VirtualClock {
    nanoseconds: AtomicU64,
    seconds_slept: AtomicU64,
}

impl VirtualClock {
    pub fn advance_to(&self, time: Time) {
        let nanoseconds = u64::try_from(time.0.as_nanos()).unwrap_or(u64::MAX);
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
        Time(Duration::from_nanos(self.nanoseconds.load(Ordering::SeqCst)))
    }

    fn wall(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.now().0
    }

    fn slept(&self) -> Duration {
        Duration::from_secs(self.seconds_slept.load(Ordering::SeqCst))
    }

    fn pause(&self, span: Duration) {
        self.advance(span);
    }
}

/// RFC 3339 in UTC, to the millisecond.
pub fn timestamp(date: SystemTime) -> String {
    humantime::format_rfc3339_millis(date.max(SystemTime::UNIX_EPOCH)).to_string()
}
