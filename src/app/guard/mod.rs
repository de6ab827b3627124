//! The guard: a second process that zeroes the motors when the server cannot. The Robot HAT has no
//! watchdog, and goes on driving when its host dies.
//!
//! The two talk over a socket, a byte at a time. The system closes it when either dies.

mod link;
mod process;
mod watch;

pub use link::Guard;
pub use process::guard;

/// From the server, before each write that may turn the wheels.
const DRIVING: u8 = b'd';
/// From the server, once the wheels are at zero. A server that stalls now is no danger.
const STILL: u8 = b's';
/// From the server, once it has latched a stop and its car has applied it.
const LATCHED: u8 = b'l';
/// From the server. The guard sends it back, and sends one unasked when it can reach the motors.
const ALIVE: u8 = b'a';
/// From the guard, when it begins to zero the motors.
const TRIPPED: u8 = b't';
