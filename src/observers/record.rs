//! `serve --record`: writes what reins shows to a bag.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Context;

use super::views::{Layout, Out, Sink, View, Views, audit_line};
use crate::bag::messages::Text;
use crate::bag::{BagWriter, Channel, Outlet};
use crate::control::Loop;
use crate::model::{Event, EventKind, Time};
use crate::robot::Robot;

const CONFIG: Outlet<Text> = Outlet::latched("reins/config");
const CALLS: Outlet<Text> = Outlet::new("reins/calls", 1000);
/// How often the bag is flushed. With the time between two looks at an idle robot, this stays under a second.
const FLUSH_PERIOD: Duration = Duration::from_millis(500);

struct Recorder {
    /// The open bag. `None` once a write has failed.
    bag: Option<BagWriter>,
    /// The start's time and date. Later dates count on from it by the steady clock, so that a bag's time never jumps.
    start: (Time, Duration),
    flush_due: Time,
}

/// The loop that records. Make it before the `Serve` event is emitted: the bag gets its config from there.
pub fn record_loop(robot: &Robot, layout: &Layout, folder: &Path) -> anyhow::Result<Loop> {
    let date = robot.clock().wall().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let start = (robot.clock().now(), date);
    let mut views = Views::new(layout);
    views.add([RecordingOnly]);
    let bag = BagWriter::create(folder, views.channels(), date);
    let bag = bag.with_context(|| format!("cannot record to {}", folder.display()))?;
    Ok(views.into_loop("record", robot, Recorder { bag: Some(bag), start, flush_due: Time::ZERO }))
}

/// What only a recording holds: the config, and every tool call, also those that never became a command.
struct RecordingOnly;

impl View for RecordingOnly {
    fn channels(&self) -> Vec<Channel> {
        vec![CONFIG.channel(), CALLS.channel()]
    }

    fn on_event(&mut self, _: &Robot, event: &Event, out: &mut Out) {
        let line = |_| Text { data: audit_line(event) };
        match event.what {
            EventKind::Serve { .. } => out.send(&CONFIG, line),
            EventKind::Call { .. } => out.send(&CALLS, line),
            _ => {}
        }
    }
}

impl Recorder {
    fn attempt(&mut self, write: impl FnOnce(&mut BagWriter) -> anyhow::Result<()>) {
        if let Some(Err(error)) = self.bag.as_mut().map(write) {
            tracing::error!("the recording ends here, and keeps what it has: {error:#}");
            self.bag = None;
        }
    }
}

impl Sink for Recorder {
    fn date(&self, now: Time) -> Duration {
        self.start.1 + (now - self.start.0)
    }

    fn wants(&self, _: &str) -> bool {
        self.bag.is_some()
    }

    fn send(&mut self, topic: &str, now: Time, bytes: &[u8]) {
        let date = self.date(now);
        self.attempt(|bag| bag.write(topic, date, bytes));
    }

    fn settle(&mut self, now: Time) {
        if now >= self.flush_due {
            self.flush_due = now + FLUSH_PERIOD;
            self.attempt(BagWriter::flush);
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.bag.take().map(BagWriter::finish) {
            tracing::error!("the recording lacks its last second: {error:#}");
        }
    }
}
