//! The inside of the `reins` and `reins-agent` programs.
//!
//! This library exists for those binaries and their tests, and promises nothing.
//! `docs/architecture.md` has the map.
#![doc(hidden)]

pub mod agent;
pub mod app;
pub mod arm;
pub mod bag;
pub mod base;
pub mod behaviours;
pub mod cli;
pub mod client;
pub mod config;
pub mod console;
pub mod control;
pub mod desk;
pub mod drivers;
pub mod http;
pub mod llm;
pub mod mcp;
pub mod model;
pub mod observers;
pub mod process;
pub mod robot;
#[cfg(feature = "ros")]
pub mod ros;
pub mod safety;
pub mod sim;
pub mod skills;
pub mod store;
pub mod tools;
pub mod vision;
