//! The HTTP routes that do nothing but end motion. The server takes them ahead of all others.

pub const CONSOLE_STOP: &str = "/console/stop";
pub const RELEASE: &str = "/operator/release";
pub const REVOKE: &str = "/operator/revoke";
pub const ALL: [&str; 3] = [CONSOLE_STOP, RELEASE, REVOKE];
