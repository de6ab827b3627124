//! One entry in the page's list of calls.

use serde_json::{Value, json};

use crate::model::{Mover, Source, shortened};
use crate::observers::{CallSummary, in_brief};

const MAX_MESSAGE: usize = 600;

/// Adds an entry behind `latest`, or counts it into that. An agent that polls must not push all else out of sight.
pub fn unless_repeated(latest: Option<&mut CallSummary>, entry: CallSummary) -> Option<CallSummary> {
    let is_repeated = |earlier: &&mut CallSummary| {
        let is_alike = (&entry.cmd, &entry.requested) == (&earlier.cmd, &earlier.requested) && entry.repeats(earlier);
        // Each of these has something of its own to show.
        is_alike && entry.ok.is_some() && entry.pictures.is_empty() && (entry.path.is_none() || entry.ok == Some(false))
    };
    let Some(earlier) = latest.filter(is_repeated) else { return Some(entry) };
    *earlier = CallSummary { count: earlier.count + entry.count, key: std::mem::take(&mut earlier.key), ..entry };
    None
}

/// Whether it is a refusal, a failure, a stop or a gap.
pub fn is_trouble(entry: &CallSummary) -> bool {
    let is_own = entry.caller.source == Source::Reins;
    entry.ok == Some(false) || (is_own && (entry.cmd == "lost" || entry.message.starts_with("STOPPED")))
}

/// Whether the list has it. A change of GO is left out, since the command that made it is there.
pub fn is_listed(entry: &CallSummary) -> bool {
    let is_granted =
        ["GO (", "no GO (GO was revoked", "no GO (the stop was reset"].iter().any(|it| entry.message.starts_with(it));
    !(entry.caller.source == Source::Reins && entry.cmd == "safety" && is_granted)
}

/// `started` is when this server did. The odometry of an earlier one had another origin, so its drives cannot be drawn.
pub fn shown(entry: &CallSummary, is_running: bool, started: &str) -> Value {
    let path = entry.path.as_ref().filter(|path| path.of == Mover::Arm || entry.ts.as_str() >= started);
    let pictures = entry.pictures.iter().filter_map(|file| file.file_name()?.to_str());
    json!({
        "key": entry.key,
        "name": entry.cmd,
        "source": entry.caller.source.to_string(),
        "client": entry.caller.client,
        "ts": entry.ts,
        "asked": in_brief(&entry.requested),
        "applied": in_brief(&entry.applied),
        "running": is_running && entry.ok.is_none(),
        "ok": entry.ok,
        "code": entry.code,
        "trouble": is_trouble(entry),
        "message": shortened(if is_running && entry.ok.is_none() { "" } else { &entry.message }, MAX_MESSAGE),
        "times": entry.count,
        "path": path.map(|path| json!({"of": path.of, "points": path.points})),
        "pictures": Vec::from_iter(pictures),
    })
}
