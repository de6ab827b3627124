//! The latest calls, and what an agent that waits for GO has asked for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::control::{Loop, Notify};
use crate::model::{Code, Event, EventKind, Time, shortened};
use crate::observers::{CallSummary, Folding, in_brief};
use crate::robot::Robot;

const EVENTS: usize = 8192;
const MAX_CALLS: usize = 50;
const MAX_MESSAGE: usize = 600;

pub struct CallHistory(Arc<Mutex<History>>);

struct History {
    folding: Folding,
    /// The calls that have ended, the newest first.
    ended: VecDeque<CallSummary>,
    wanted: Option<Value>,
    /// Counts changes. It starts at random, so that a page does not take a restarted server's calls for those it has.
    revision: u64,
}

impl CallHistory {
    pub fn new(robot: &Robot) -> (Self, Loop) {
        let history =
            History { folding: Folding::default(), ended: VecDeque::new(), wanted: None, revision: fastrand::u64(..) };
        let (history, notify) = (Arc::new(Mutex::new(history)), Notify::default());
        let (written, wake) = (history.clone(), notify.clone());
        let events = robot.events().subscribe(EVENTS, move || wake.notify());
        let listening = Loop::new("console", &notify, move |now: Time| {
            events.queue.try_iter().take(EVENTS).for_each(|event| written.lock().on_event(&event));
            now + Duration::from_secs(3600)
        });
        (Self(history), listening)
    }

    /// The history as JSON. The calls are left out for a page that has `seen` this revision.
    pub fn since(&self, seen: &str) -> Value {
        let history = self.0.lock();
        let revision = history.revision.to_string();
        let calls = (seen != revision)
            .then(|| history.folding.unfinished().chain(&history.ended).take(MAX_CALLS).map(shown).collect::<Value>());
        json!({"wanted": history.wanted, "calls_revision": revision, "calls": calls})
    }
}

impl History {
    fn on_event(&mut self, event: &Event) {
        self.revision = self.revision.wrapping_add(1);
        match event.what {
            EventKind::Safety { go: true, .. } => self.wanted = None,
            EventKind::Safety { .. } | EventKind::Serve { .. } | EventKind::Notice(_) => {}
            _ => self.folding.on_event(event.clone()),
        }
        for mut entry in self.folding.take_ready() {
            if entry.code == Some(Code::NoGo) && entry.applied.is_null() {
                self.wanted = Some(shown(&entry));
            }
            // An agent that polls must not push everything else off the list.
            let is_repeated = |earlier: &mut CallSummary| {
                entry.repeats(earlier) && (&entry.cmd, &entry.requested) == (&earlier.cmd, &earlier.requested)
            };
            if self.ended.front_mut().is_some_and(is_repeated) {
                entry.count += self.ended.pop_front().map_or(0, |earlier| earlier.count);
            }
            self.ended.push_front(entry);
            self.ended.truncate(MAX_CALLS);
        }
    }
}

fn shown(entry: &CallSummary) -> Value {
    // Until a tool answers, only the core's command is known.
    let name = match (entry.ok, entry.tools.as_slice()) {
        (None, [tool]) => tool.to_string(),
        _ => entry.cmd.clone(),
    };
    json!({
        "name": name,
        "source": entry.caller.source.to_string(),
        "client": entry.caller.client,
        "ts": entry.ts,
        "asked": in_brief(&entry.requested),
        "applied": in_brief(&entry.applied),
        "ok": entry.ok,
        "code": entry.code,
        "message": shortened(&entry.message, MAX_MESSAGE),
        "times": entry.count,
    })
}
