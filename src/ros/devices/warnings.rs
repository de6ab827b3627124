//! Watches the ROS graph, and logs each mistake in the wiring once, when it appears.

use std::time::Duration;

use crate::drivers::ros::Wiring;
use crate::model::Time;
use crate::ros::{Part, Spin, publishers_on};

const CHECK_EVERY: Duration = Duration::from_secs(1);

pub struct Warnings {
    wiring: Wiring,
    next_check: Time,
    /// What the last check found.
    known: Vec<String>,
}

impl Warnings {
    pub fn new(wiring: Wiring) -> Self {
        Self { wiring, next_check: Time::ZERO, known: Vec::new() }
    }
}

impl Part for Warnings {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        if spin.now >= self.next_check {
            let found = self.wiring.warnings(|topic| publishers_on(spin.node, topic));
            for warning in found.iter().filter(|warning| !self.known.contains(warning)) {
                tracing::warn!("{warning}");
            }
            (self.known, self.next_check) = (found, spin.now + CHECK_EVERY);
        }
        Some(self.next_check)
    }
}
