//! Keeps measuring the distance ahead, away from the bus that stops the wheels.

use std::sync::Arc;
use std::time::Duration;

use super::{SharedState, Task};
use crate::drivers::RangeSensor;
use crate::model::{Echo, Time};

/// The shortest time between pings. Any sooner, and the last ping's echoes are still about.
const MIN_GAP: Duration = Duration::from_millis(60);
/// The time between pings of a parked car. It still measures, so that a drive can start at once.
const PARKED_GAP: Duration = Duration::from_millis(200);

pub struct RangeLoop {
    shared: Arc<SharedState>,
    sensor: Box<dyn RangeSensor>,
    last_ping: Option<Time>,
}

impl RangeLoop {
    pub fn new(shared: Arc<SharedState>, sensor: Box<dyn RangeSensor>) -> Self {
        Self { shared, sensor, last_ping: None }
    }
}

impl Task for RangeLoop {
    fn step(&mut self, now: Time) -> Time {
        if let Some(earliest) = self.last_ping.map(|last| last + MIN_GAP).filter(|&earliest| now < earliest) {
            return earliest;
        }
        self.last_ping = Some(now);
        let listeners = std::mem::take(&mut *self.shared.listeners.lock());
        let echo = self.sensor.measure(now);
        if let Echo::Distance(distance) = echo {
            self.shared.with_gate(now, |gate| gate.monitor.on_echo(now, distance));
        }
        for listener in listeners {
            let _ = listener.send(echo.clone());
        }
        let mut state = self.shared.base.state.lock();
        state.echo = Some((now, echo));
        now + if state.speed == 0.0 { PARKED_GAP } else { MIN_GAP }
    }
}
