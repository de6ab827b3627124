//! Robots that another ROS stack moves, on a virtual clock. Models take the place of that stack.

mod arm;
mod base;
mod controllers;

use std::path::Path;

use reins::config::{Config, Override};

fn config(name: &str, settings: &[&str]) -> Config {
    let overrides: Vec<Override> = settings.iter().map(|setting| setting.parse().unwrap()).collect();
    Config::load(Path::new(name), &overrides).unwrap()
}
