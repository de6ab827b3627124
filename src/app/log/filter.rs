//! Which entries `reins log` shows.

use std::time::SystemTime;

use super::CallSummary;
use crate::model::Source;

/// The conditions on an entry. It must meet each that is set, and may match any item of a list.
#[derive(Default)]
pub struct LogFilter {
    pub sources: Vec<Source>,
    pub tools: Vec<String>,
    pub refused_only: bool,
    pub since: Option<SystemTime>,
    pub until: Option<SystemTime>,
}

impl LogFilter {
    pub(super) fn admits(&self, entry: &CallSummary) -> bool {
        let is_named = |name: &String| {
            entry.cmd.eq_ignore_ascii_case(name) || entry.tools.iter().any(|tool| <&str>::from(tool) == name)
        };
        let date = || humantime::parse_rfc3339(&entry.ts).ok();
        (self.sources.is_empty() || self.sources.contains(&entry.caller.source))
            && (self.tools.is_empty() || self.tools.iter().any(is_named))
            && (!self.refused_only || entry.ok == Some(false))
            && self.since.is_none_or(|since| date().is_some_and(|date| date >= since))
            && self.until.is_none_or(|until| date().is_some_and(|date| date <= until))
    }
}
