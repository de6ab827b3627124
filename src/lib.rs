//! The inside of the `reins` and `reins-agent` programs.
//!
//! This library exists for those binaries and their tests, and promises nothing.
//! `docs/development/architecture.md` has the map.
#![doc(hidden)]

pub mod agent;
pub mod app;
pub mod bag;
pub mod behaviours;
pub mod cli;
pub mod client;
pub mod console;
pub mod control;
pub mod desk;
pub mod http;
pub mod llm;
pub mod mcp;
pub mod observers;
pub mod robot;
#[cfg(feature = "ros")]
pub mod ros;
pub mod skills;
pub mod store;
pub mod tools;

pub use reins_config as config;
pub use reins_core as safety;
pub use reins_drivers as drivers;
pub use reins_model as model;
pub use reins_motion::{arm, base, hands, rules};
pub use reins_sim as sim;
pub use reins_vision as vision;

#[cfg(doctest)]
#[doc = include_str!("../tests/does_not_compile.md")]
mod does_not_compile {}
