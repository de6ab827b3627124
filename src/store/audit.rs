//! Events as the audit log and a recording store them.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::mirror::Convert;
use super::records::{AppliedRecord, CommandRecord, EventRecord};
use super::{LaterFormat, Versioned};
use crate::model::{Applied, ArmMotion, BaseMotion, Command, Event, EventKind, Motion, Turn};

/// An event in its stored form.
pub fn event_record(event: &Event) -> impl Serialize + use<> {
    Versioned::<EventRecord>::first(event.convert())
}

/// A command's stored fields, with its `type`.
pub fn command_json(command: &Command) -> Value {
    json!(Convert::<CommandRecord>::convert(command))
}

pub fn applied_json(applied: Option<Applied>) -> Value {
    json!(Convert::<Option<AppliedRecord>>::convert(&applied))
}

/// A command's `type` in the log, or for one that is unusable the name that it came with.
pub fn command_name(command: &Command) -> String {
    match command {
        Command::Unusable { name } => name.clone(),
        // Its points could take a hundred megabytes as JSON.
        Command::Motion(Motion::Arm(ArmMotion::Trajectory(_))) => "trajectory".to_owned(),
        _ => command_json(command)["type"].as_str().unwrap_or_default().to_owned(),
    }
}

/// Reads one stored event. `None` for a kind of event that this release does not know.
pub fn parse_event(text: &[u8]) -> Result<Option<Event>> {
    let mut written: Value = serde_json::from_slice(text).context("it is cut off or is not JSON")?;
    LaterFormat::check(written["version"].as_u64().unwrap_or(1))?;
    let error = match EventRecord::deserialize(&written) {
        Ok(record) => return Ok(Some(record.convert())),
        Err(error) => error,
    };
    match written["event"].as_str() {
        Some("command") => {}
        Some("serve" | "outcome" | "call" | "safety" | "lost") | None => return Err(error).context("it is no event"),
        Some(_) => return Ok(None),
    }
    // JSON has no NaN or infinity, so a command that was refused for one has null in its place.
    let name = written["command"]["type"].as_str().unwrap_or_default().to_owned();
    written["command"] = json!({"type": "unusable", "name": name});
    let mut event: Event = EventRecord::deserialize(written)?.convert();
    if let (EventKind::Command { command, .. }, "stream") = (&mut event.what, name.as_str()) {
        *command = Command::Motion(BaseMotion::Stream { speed: f64::NAN, turn: Turn::YawRate(0.0) }.into());
    }
    Ok(Some(event))
}
