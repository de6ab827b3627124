//! The HC-SR04 as a [`RangeSensor`].

use std::time::Duration;

use reins_model::{Echo, Time};

use super::protocol::SPEED_OF_SOUND;
use crate::RangeSensor;
use crate::wire::{EchoTimer, Pulse};

/// How long to wait for an echo: enough for the sensor's rated 4 m.
const TIMEOUT: Duration = Duration::from_millis(25);
/// Pings for each measurement. A missed edge is usually the tail of the ping before.
const TRIES: usize = 3;

pub struct Ultrasonic(Box<dyn EchoTimer>);

impl Ultrasonic {
    pub fn new(wire: Box<dyn EchoTimer>) -> Self {
        Self(wire)
    }
}

impl RangeSensor for Ultrasonic {
    fn measure(&mut self, _: Time) -> Echo {
        let mut symptom = "";
        for _ in 0..TRIES {
            match self.0.ping(TIMEOUT) {
                Ok(Pulse::Lasted(time)) => return Echo::Distance(time.as_secs_f64() * SPEED_OF_SOUND / 2.0),
                Ok(Pulse::TimedOut) => return Echo::Nothing,
                Ok(Pulse::MissedEdge) => symptom = "'s echo line stays high",
                Ok(Pulse::Silent) => symptom = " gives no pulse",
                Err(error) => return Echo::Fault(format!("the ultrasonic sensor's GPIO lines failed: {error}")),
            }
        }
        Echo::Fault(format!("the ultrasonic sensor{symptom}; check its cable"))
    }
}
