//! The one envelope in which every answer travels.

use std::time::SystemTime;

use serde_json::{Map, Value, json};

use crate::model::{Attachment, Refusal, Report, timestamp};

/// An answer and its pictures. Its fields are MCP's `structuredContent`, and the command line's one line.
#[derive(Clone, Debug, Default)]
pub struct Answer(Map<String, Value>, Vec<Attachment>);

impl Answer {
    pub fn ok(cmd: &str, date: SystemTime, requested: Value, report: Report) -> Self {
        let Report { message, applied, fields, pictures } = report;
        let head = json!({"ok": true, "cmd": cmd, "ts": timestamp(date), "message": message});
        Self::default()
            .with(head)
            .with(json!({"requested": requested, "applied": applied, "artifacts": []}))
            .with(fields)
            .showing(pictures)
    }

    pub fn refused(cmd: &str, date: SystemTime, refusal: &Refusal) -> Self {
        let Refusal { code, message, report, request_id, .. } = refusal;
        Self::default()
            .with(json!({"ok": false, "cmd": cmd, "ts": timestamp(date), "code": code, "error": message}))
            .with(request_id.map_or(Value::Null, |id| json!({"request_id": id.0})))
            .with(report.as_ref().map_or(Value::Null, |report| report.fields.clone()))
            .showing(report.as_ref().map_or_else(Vec::new, |report| report.pictures.clone()))
    }

    /// The answer of a command that takes nothing and adds nothing.
    pub fn plain(cmd: &str, date: SystemTime, result: Result<String, Refusal>) -> Self {
        match result {
            Ok(message) => Self::ok(cmd, date, json!({}), Report::new(message, json!({}))),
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

    /// Adds pictures, whose files `artifacts` lists.
    pub fn showing(mut self, pictures: Vec<Attachment>) -> Self {
        self.1.extend(pictures);
        let paths: Vec<_> =
            self.1.iter().filter_map(|picture| Some(picture.path.as_ref()?.to_string_lossy())).collect();
        let fields = if paths.is_empty() { Value::Null } else { json!({"artifacts": paths}) };
        self.with(fields)
    }

    pub fn withhold(&mut self, fields: &[&str]) {
        self.0.retain(|name, _| !fields.contains(&name.as_str()));
    }

    pub fn pictures(&self) -> &[Attachment] {
        &self.1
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
        envelope["ok"].is_boolean().then(|| Self::default().with(envelope))
    }
}
