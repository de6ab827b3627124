//! Keeps an eye on the ROS graph, and logs each mistake in the wiring once, when it appears.

use std::time::Duration;

use crate::drivers::ros::Wiring;
use crate::model::Time;
use crate::ros::{Part, Spin, publishers_on};

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct Warnings {
    wiring: Wiring,
    next_look: Time,
    /// What the last look found.
    standing: Vec<String>,
}

impl Warnings {
    pub fn new(wiring: Wiring) -> Self {
        Self { wiring, next_look: Time::ZERO, standing: Vec::new() }
    }
}

impl Part for Warnings {
    fn poll(&mut self, spin: &Spin) -> Option<Time> {
        if spin.now >= self.next_look {
            let found = self.wiring.warnings(|topic| publishers_on(spin.node, topic));
            for warning in found.iter().filter(|warning| !self.standing.contains(warning)) {
                tracing::warn!("{warning}");
            }
            (self.standing, self.next_look) = (found, spin.now + LOOK_EVERY);
        }
        Some(self.next_look)
    }
}
