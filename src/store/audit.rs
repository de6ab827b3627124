//! Reads an event as the audit log and a recording store it.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::LaterFormat;
use crate::model::{BaseMotion, Command, Event, Happening, Turn};

/// `None` for a kind of event that this release does not know.
pub fn parse_event(text: &[u8]) -> Result<Option<Event>> {
    let mut written: Value = serde_json::from_slice(text).context("it is cut off or is not JSON")?;
    LaterFormat::check(written["version"].as_u64().unwrap_or(1))?;
    let error = match Event::deserialize(&written) {
        Ok(event) => return Ok(Some(event)),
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
    let mut event: Event = serde_json::from_value(written)?;
    if let (Happening::Command { command, .. }, "stream") = (&mut event.what, name.as_str()) {
        *command = Command::Motion(BaseMotion::Stream { speed: f64::NAN, turn: Turn::YawRate(0.0) }.into());
    }
    Ok(Some(event))
}
