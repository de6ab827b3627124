//! The calls: the latest as they happen, and all before them from the audit log.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::entry::{is_listed, is_trouble, shown, unless_repeated};
use crate::control::{Loop, Notify, Subscription};
use crate::model::{Event, Time, timestamp};
use crate::observers::{CallSummary, Folding};
use crate::robot::Robot;
use crate::store::{LogReader, parse_event};

const EVENTS: usize = 8192;
/// How many entries one answer has at most.
const PAGE: usize = 50;
/// How many bytes of the log's end are read first, and how many times more with each further try.
const FIRST_TRY: u64 = 128 << 10;
const GROWTH: u64 = 8;

pub struct CallHistory {
    latest: Arc<Mutex<Latest>>,
    log: PathBuf,
    started: String,
}

/// Kept apart from the log, so that the page has them even while the disk fails.
struct Latest {
    events: Subscription,
    folding: Folding,
    /// The calls that have ended, the newest first.
    ended: VecDeque<CallSummary>,
    /// Counts changes. It starts at random, so that a page does not take a restarted server's calls for those it has.
    revision: u64,
}

impl CallHistory {
    pub fn new(robot: &Robot, log: PathBuf) -> (Self, Loop) {
        let notify = Notify::default();
        let (events, revision) = (robot.events().subscribe_patiently(EVENTS, &notify), fastrand::u64(..));
        let latest = Latest { events, folding: Folding::default(), ended: VecDeque::new(), revision };
        let latest = Arc::new(Mutex::new(latest));
        let written = latest.clone();
        let listening = Loop::new("console", &notify, move |now: Time| {
            written.lock().catch_up();
            now + Duration::from_secs(3600)
        });
        (Self { latest, log, started: timestamp(robot.clock().wall()) }, listening)
    }

    /// The latest calls as JSON, the newest first. They are left out for a page that has `seen` this revision.
    pub fn since(&self, seen: &str) -> Value {
        let mut latest = self.latest.lock();
        latest.catch_up();
        let revision = latest.revision.to_string();
        let running = latest.folding.unfinished().map(|entry| shown(entry, true, &self.started));
        let calls = running.chain(latest.ended.iter().map(|entry| shown(entry, false, &self.started)));
        json!({"calls_revision": revision, "calls": (seen != revision).then(|| calls.take(PAGE).collect::<Value>())})
    }

    /// A page of the log, the newest first: its last entries, or those before the one with the key `before`.
    pub fn page(&self, before: Option<&str>, trouble_only: bool) -> io::Result<Value> {
        let mut bytes = FIRST_TRY;
        loop {
            let mut reader = LogReader::open(&self.log)?;
            let is_whole = reader.size() <= bytes;
            reader.skip_to_last(bytes)?;
            let (entries, found) = read_up_to(reader, before, trouble_only)?;
            // The oldest may have begun in what was skipped, so two are spare.
            if is_whole || (found && entries.len() > PAGE + 1) {
                let calls =
                    entries.iter().rev().take(if found { PAGE } else { 0 }).map(|it| shown(it, false, &self.started));
                return Ok(json!({"calls": calls.collect::<Value>(), "has_more": !found || entries.len() > PAGE}));
            }
            bytes = bytes.saturating_mul(GROWTH);
        }
    }
}

/// The last entries up to the one with the key `before`, the oldest first, and whether that one was met.
fn read_up_to(
    mut reader: LogReader,
    before: Option<&str>,
    trouble_only: bool,
) -> io::Result<(VecDeque<CallSummary>, bool)> {
    let (mut folding, mut kept, mut last) = (Folding::default(), VecDeque::new(), None::<CallSummary>);
    let mut keep = |entry: CallSummary| {
        kept.extend((!trouble_only || is_trouble(&entry)).then_some(entry));
        kept.drain(..kept.len().saturating_sub(PAGE + 2));
    };
    let mut found = before.is_none();
    'reading: while let Some(line) = reader.next_line()? {
        parse_event(&line.text).into_iter().flatten().for_each(|event| folding.on_event(event));
        for entry in folding.take_ready().into_iter().filter(is_listed) {
            if Some(entry.key.as_str()) == before {
                found = true;
                break 'reading;
            }
            if let Some(new) = unless_repeated(last.as_mut(), entry) {
                last.replace(new).map(&mut keep);
            }
        }
    }
    // A stream that still flows has no entry yet, and all that has one is before it.
    found |= folding.unfinished().any(|entry| Some(entry.key.as_str()) == before);
    last.map(keep);
    Ok((kept, found))
}

impl Latest {
    fn catch_up(&mut self) {
        Vec::from_iter(self.events.queue.try_iter().take(EVENTS)).iter().for_each(|event| self.on_event(event));
    }

    fn on_event(&mut self, event: &Event) {
        self.revision = self.revision.wrapping_add(1);
        self.folding.on_event(event.clone());
        for entry in self.folding.take_ready().into_iter().filter(is_listed) {
            if let Some(new) = unless_repeated(self.ended.front_mut(), entry) {
                self.ended.push_front(new);
                self.ended.truncate(PAGE);
            }
        }
    }
}
