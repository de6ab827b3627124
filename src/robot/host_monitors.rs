//! What a served robot has beside its devices: the button on its HAT, and the computer that it runs on.

use std::time::Duration;

use super::Robot;
use crate::control::{Loop, Notify};
use crate::drivers::wire::Button;
use crate::model::{Caller, HostHealth, Source, Time};
use crate::safety::PERIOD;

const HOST_PERIOD: Duration = Duration::from_secs(2);

impl Robot {
    pub fn host(&self) -> HostHealth {
        self.host.lock().clone()
    }

    /// Keeps [`Self::host`] fresh, so that nobody who asks waits for `read`.
    pub fn host_loop(&self, read: fn() -> HostHealth) -> Loop {
        let host = self.host.clone();
        let step = move |now: Time| {
            let reading = read();
            *host.lock() = reading;
            now + HOST_PERIOD
        };
        Loop::new("host", &Notify::default(), step).may_hang()
    }

    /// The loop that stops the robot when its button is pressed. A button that is held down outlasts a reset.
    pub fn button_loop(&self, mut button: Box<dyn Button>) -> Loop {
        let (robot, mut was_down, mut was_readable) = (self.clone(), false, true);
        Loop::new("button", &Notify::default(), move |now: Time| {
            let reading = button.was_pressed();
            if let (Err(error), true) = (&reading, was_readable) {
                tracing::warn!("the stop button cannot be read: {error}");
            }
            was_readable = reading.is_ok();
            let down = reading.unwrap_or(false);
            if down && !(was_down && robot.state().safety.stop.is_some()) {
                let call = robot.call(Caller::new(Source::Button, ""));
                let _unanswered = robot.stop(&call, "the button on the robot was pressed");
            }
            was_down = down;
            now + PERIOD
        })
    }
}
