//! The inside of the `reins` and `reins-agent` programs.
//!
//! This library exists for those binaries and their tests, and promises nothing.
//! `docs/architecture.md` has the map.
#![doc(hidden)]

pub mod arm;
pub mod base;
pub mod config;
pub mod drivers;
pub mod model;
#[cfg(feature = "ros")]
pub mod ros;
pub mod sim;
