//! What a replay found.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::{Code, Refusal, rounded, shortened};
use crate::tools::Answer;

/// How many differences, and how many warnings, are listed. The counts go on beyond that.
const MAX_LISTED: usize = 100;

#[derive(Default, Serialize)]
pub struct ReplayReport {
    /// How many messages were read from each topic.
    pub topics: BTreeMap<String, u64>,
    /// How long the commands took to record.
    pub seconds: f64,
    /// Motions that began. The next three counts are among these.
    pub accepted: u64,
    pub clamped: u64,
    pub deadman_stops: u64,
    /// Motions that anything else ended early, by code.
    pub cut_short: BTreeMap<Code, u64>,
    /// Motions that never began.
    pub refused: u64,
    pub refusals: BTreeMap<Code, u64>,
    /// Messages or lines that could not be decoded.
    pub unreadable: u64,
    /// Commands of any kind whose recorded outcome was compared with the replayed one.
    pub compared: u64,
    pub differing: u64,
    pub differences: Vec<Difference>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) commands: u64,
    #[serde(skip)]
    pub(super) failure: Option<Refusal>,
}

#[derive(Serialize)]
pub struct Difference {
    /// The command's date and id in the recording.
    pub ts: String,
    pub id: u64,
    pub command: String,
    /// A code, or `ok`.
    pub recorded: String,
    pub replayed: String,
    pub recorded_message: String,
    pub replayed_message: String,
    /// What ended elsewhere than in the recording, in words.
    pub apart: Vec<String>,
}

impl ReplayReport {
    pub(super) fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_LISTED && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Counts an unreadable message. Only the first is described: the rest usually have the same cause.
    pub(super) fn skip_unreadable(&mut self, what: &str, cause: &anyhow::Error) {
        if self.unreadable == 0 {
            let cause = shortened(&format!("{cause:#}"), 200);
            self.warn(format!("{what} cannot be read, and was left out: {cause}"));
        }
        self.unreadable += 1;
    }

    pub(super) fn differ(&mut self, difference: Difference) {
        self.differing += 1;
        if self.differences.len() < MAX_LISTED {
            self.differences.push(difference);
        }
    }

    pub fn into_answer(mut self) -> Answer {
        self.seconds = rounded(self.seconds, 3);
        let Self { accepted, clamped, refused, deadman_stops, compared, differing, .. } = self;
        let mut message =
            format!("{accepted} accepted ({clamped} clamped), {refused} refused, {deadman_stops} dead-man stops");
        if compared > 0 {
            message += &format!("; {differing} of {compared} outcomes differ from the recording");
        }
        let head = match &self.failure {
            Some(failure) => Answer::refused("replay", SystemTime::now(), failure),
            None => {
                let words = if differing == 0 { "message" } else { "error" };
                let ts = crate::model::timestamp(SystemTime::now());
                Answer::default().with(json!({"ok": differing == 0, "cmd": "replay", "ts": ts, words: message}))
            }
        };
        head.with(serde_json::to_value(&self).unwrap_or(Value::Null))
    }
}
