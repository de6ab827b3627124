//! Writes every event to the audit log, one JSON line each.

use std::io;
use std::time::Duration;

use crate::control::{Loop, Notify, Subscription, Task};
use crate::model::{Event, EventKind, Source, Stop, Time};
use crate::robot::Robot;
use crate::store::{BoundedLog, event_record};

const QUEUE: usize = 8192;

struct Audit {
    robot: Robot,
    events: Subscription,
    log: BoundedLog,
    /// How many events are missing from the log, and have yet to be noted there as lost.
    lost: u64,
}

pub fn audit_loop(robot: &Robot, log: BoundedLog) -> Loop {
    let notify = Notify::default();
    let events = robot.events().subscribe(QUEUE, &notify);
    Loop::new("audit", &notify, Audit { robot: robot.clone(), events, log, lost: 0 })
}

impl Audit {
    fn write(&mut self, event: &Event) -> io::Result<()> {
        if self.lost > 0 {
            let lost = self.robot.events().stamp(EventKind::Lost { count: self.lost });
            self.log.append_record(&event_record(&lost))?;
            self.lost = 0;
        }
        self.log.append_record(&event_record(event))
    }
}

impl Task for Audit {
    fn step(&mut self, now: Time) -> Time {
        while let Ok(event) = self.events.queue.try_recv() {
            if let EventKind::Safety { cause, stop: Some(Stop { source: Source::Reins, .. }), .. } = &event.what {
                tracing::warn!("stopped: {cause:?}");
            }
            let fault = self.write(&event).err().map(|error| format!("the audit log cannot be written: {error}"));
            self.robot.note_log_fault(fault.clone());
            if let Some(fault) = fault {
                if self.lost == 0 {
                    tracing::error!("{fault}");
                }
                self.lost += 1;
            }
            self.lost += self.events.take_lost();
        }
        now + Duration::from_secs(3600)
    }
}

/// Writes what is still queued, since the last events of a server are those of its exit.
impl Drop for Audit {
    fn drop(&mut self) {
        self.step(Time::ZERO);
    }
}
