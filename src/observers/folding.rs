//! Makes one entry of the several events of a request, and one of a stream's many messages.

use std::collections::{BTreeMap, BTreeSet};

use super::CallSummary;
use crate::model::{Command, Event, EventKind, Source};
use crate::store::applied_json;

/// The most commands remembered: far more than can be under way at once. Only lost events leave any behind.
const MAX_OPEN: usize = 1024;

#[derive(Default)]
pub struct Folding {
    /// Commands that wait for their ending, by id.
    open: BTreeMap<u64, CallSummary>,
    /// Recent commands that have had their entry, so that a tool's answer adds no second.
    shown: BTreeSet<u64>,
    stream: Option<CallSummary>,
    ready: Vec<CallSummary>,
}

impl Folding {
    pub fn on_event(&mut self, Event { ts, what, .. }: Event) {
        match what {
            EventKind::Serve { release, stop, .. } => {
                self.end_run();
                let latch = stop.map(|stop| format!(", with a stop latched: {}", stop.reason)).unwrap_or_default();
                self.add(CallSummary::of_server(ts, "serve", format!("reins {release} started{latch}")));
            }
            // The motion's own ending tells of it.
            EventKind::Command { command: Command::Cancel, .. } => {}
            EventKind::Command { id, caller, command, sent, .. } => {
                // A call of two motions is one entry.
                let entry = CallSummary::begun(ts, caller, &command, sent.as_deref()).of_call(id);
                let key = self.open.remove(&id).map_or_else(|| entry.key.clone(), |earlier| earlier.key);
                self.open.insert(id, CallSummary { key, ..entry });
                if self.open.len() > MAX_OPEN {
                    self.open.pop_first().into_iter().for_each(|(_, entry)| self.add(entry));
                }
            }
            EventKind::Outcome { id, ok, code, message, applied, path, .. } => {
                let Some(begun) = self.open.remove(&id) else { return };
                let entry =
                    CallSummary { ts, ok: Some(ok), code, message, applied: applied_json(applied), path, ..begun };
                // A tool's answer follows, in the caller's own words and units.
                if matches!(entry.caller.source, Source::Mcp | Source::Cli) {
                    self.open.insert(id, entry);
                    return;
                }
                self.shown.insert(id);
                if self.shown.len() > MAX_OPEN {
                    self.shown.pop_first();
                }
                self.add(entry);
            }
            EventKind::Call { id, .. } if self.shown.contains(&id) => {}
            EventKind::Call { id, caller, cmd, requested, applied, ok, code, message, pictures, path } => {
                let mut entry = CallSummary { path, ..CallSummary::new(ts, caller, &cmd, message).of_call(id) };
                if let Some(CallSummary { tools, key, path, .. }) = self.open.remove(&id) {
                    entry = CallSummary { tools, key, path, ..entry };
                }
                self.add(CallSummary { requested, applied, ok: Some(ok), code, pictures, ..entry });
            }
            EventKind::Safety { cause, stop, go, .. } => {
                let state = match stop {
                    Some(stop) => format!("STOPPED by {}", stop.source),
                    None => if go { "GO" } else { "no GO" }.to_owned(),
                };
                self.add(CallSummary::of_server(ts, "safety", format!("{state} ({cause})")));
            }
            EventKind::Notice(notice) => self.add(CallSummary::of_server(ts, "notice", notice.text)),
            EventKind::Undelivered { by, text, cause } => {
                let entry = CallSummary::of_server(ts, "notice", format!("not delivered by {by} ({cause}): {text}"));
                self.add(CallSummary { ok: Some(false), ..entry });
            }
            EventKind::Folded { count } => {
                let message = format!("{count} events of refusals, reads and repeated stops were here");
                self.add(CallSummary::of_server(ts, "folded", message));
            }
            EventKind::Lost { count } => {
                self.add(CallSummary::of_server(ts, "lost", format!("{count} events are missing here")));
            }
        }
    }

    /// Whether it has heard this command, and has yet to make its entry.
    pub fn awaits(&self, id: u64) -> bool {
        self.open.contains_key(&id)
    }

    /// Makes entries of the open commands, since no more is to come for them.
    pub fn end_run(&mut self) {
        self.shown.clear();
        std::mem::take(&mut self.open).into_values().for_each(|entry| self.add(entry));
    }

    pub fn end_stream(&mut self) {
        self.ready.extend(self.stream.take());
    }

    /// The commands that have not ended, the newest first, and a stream that may go on.
    pub fn unfinished(&self) -> impl Iterator<Item = &CallSummary> {
        self.open.values().rev().chain(&self.stream)
    }

    pub fn take_ready(&mut self) -> Vec<CallSummary> {
        std::mem::take(&mut self.ready)
    }

    fn add(&mut self, mut entry: CallSummary) {
        let is_stream = entry.caller.source == Source::RosTopic && entry.cmd == "stream";
        match &self.stream {
            Some(earlier) if is_stream && entry.repeats(earlier) => {
                (entry.count, entry.key) = (entry.count + earlier.count, earlier.key.clone())
            }
            _ => self.end_stream(),
        }
        if is_stream { self.stream = Some(entry) } else { self.ready.push(entry) }
    }
}
