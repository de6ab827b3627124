//! The one envelope in which every answer travels.

use std::time::SystemTime;

use serde_json::{Map, Value, json};

use crate::model::{Refusal, Report, timestamp};

#[derive(Clone, Debug)]
pub struct Success {
    pub message: String,
    /// What the core made of the arguments, in the tool's units. An object.
    pub applied: Value,
    /// What the tool adds to the envelope. An object.
    pub fields: Value,
}

impl Success {
    pub fn new(message: impl Into<String>, fields: Value) -> Self {
        Self { message: message.into(), applied: json!({}), fields }
    }

    pub fn applying(self, applied: Value) -> Self {
        Self { applied, ..self }
    }
}

impl From<Report> for Success {
    fn from(report: Report) -> Self {
        Self::new(report.message, report.fields)
    }
}

/// MCP's `structuredContent`, and the command line's one line.
#[derive(Clone, Debug, Default)]
pub struct Answer(Map<String, Value>);

impl Answer {
    pub fn ok(cmd: &str, date: SystemTime, requested: Value, success: Success) -> Self {
        let Success { message, applied, fields } = success;
        let head = json!({"ok": true, "cmd": cmd, "ts": timestamp(date), "message": message});
        Self(Map::new())
            .with(head)
            .with(json!({"requested": requested, "applied": applied, "artifacts": []}))
            .with(fields)
    }

    pub fn refused(cmd: &str, date: SystemTime, refusal: &Refusal) -> Self {
        let Refusal { code, message, report, .. } = refusal;
        Self(Map::new())
            .with(json!({"ok": false, "cmd": cmd, "ts": timestamp(date), "code": code, "error": message}))
            .with(report.as_ref().map_or(Value::Null, |report| report.fields.clone()))
    }

    /// For a command that takes nothing and adds nothing.
    pub fn plain(cmd: &str, date: SystemTime, result: Result<String, Refusal>) -> Self {
        match result {
            Ok(message) => Self::ok(cmd, date, json!({}), Success::new(message, json!({}))),
            Err(refusal) => Self::refused(cmd, date, &refusal),
        }
    }

    /// Adds the fields of an object.
    pub fn with(mut self, fields: Value) -> Self {
        if let Value::Object(fields) = fields {
            self.0.extend(fields);
        }
        self
    }

    pub fn get(&self, field: &str) -> &Value {
        self.0.get(field).unwrap_or(&Value::Null)
    }

    pub fn is_ok(&self) -> bool {
        self.get("ok") == true
    }

    /// What happened, or why it did not.
    pub fn words(&self) -> &str {
        self.get(if self.is_ok() { "message" } else { "error" }).as_str().unwrap_or_default()
    }

    pub fn into_json(self) -> Value {
        self.0.into()
    }

    /// An envelope as a server sent it.
    pub fn from_json(envelope: Value) -> Option<Self> {
        envelope["ok"].is_boolean().then(|| Self(Map::new()).with(envelope))
    }
}
