//! One line of `reins log` or the console: a request with its ending, or something that the server did.

use std::fmt;
use std::path::PathBuf;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::config::ToolName;
use crate::model::{ArmMotion, CallPath, Caller, Code, Command, Motion, Sent, Source, rounded, shortened};
use crate::store::{command_json, command_name};

const MAX_ARGUMENTS: usize = 160;
const MAX_POINTS: usize = 200;

#[derive(Serialize)]
pub struct CallSummary {
    /// When it ended.
    pub ts: String,
    #[serde(flatten, serialize_with = "source_and_client")]
    pub caller: Caller,
    pub cmd: String,
    pub requested: Value,
    pub applied: Value,
    /// Whether it succeeded. `None` until a request has ended, and for what is no request.
    pub ok: Option<bool>,
    pub code: Option<Code>,
    pub message: String,
    /// How many messages of a stream this stands for. The other fields are those of the last.
    pub count: u64,
    /// The tools whose work it did, whatever it was called.
    #[serde(skip)]
    pub tools: Vec<ToolName>,
    /// Tells it from every other entry, from its first event on.
    #[serde(skip)]
    pub key: String,
    #[serde(skip)]
    pub path: Option<CallPath>,
    #[serde(skip)]
    pub pictures: Vec<PathBuf>,
}

fn source_and_client<S: Serializer>(caller: &Caller, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([("source", caller.source.into()), ("client", caller.client.as_str())])
}

impl CallSummary {
    pub fn new(ts: String, caller: Caller, cmd: &str, message: String) -> Self {
        let (cmd, requested, applied) = (cmd.to_owned(), json!({}), Value::Null);
        let (key, (ok, code, tools, path, pictures)) = (format!("{ts} {cmd}"), Default::default());
        Self { ts, caller, cmd, requested, applied, ok, code, message, count: 1, tools, key, path, pictures }
    }

    pub fn of_server(ts: String, cmd: &str, message: String) -> Self {
        Self::new(ts, Caller::new(Source::Reins, ""), cmd, message)
    }

    /// A command that has not ended. A tool call is given as it was `sent`, and any other in the core's own units.
    pub fn begun(ts: String, caller: Caller, command: &Command, sent: Option<&Sent>) -> Self {
        let mut entry = Self::new(ts, caller, &command_name(command), "no ending is in the log".to_owned());
        let fields = match command {
            // As JSON it would take over a hundred megabytes.
            Command::Motion(Motion::Arm(ArmMotion::Trajectory(trajectory))) if trajectory.points.len() > MAX_POINTS => {
                json!({"names": trajectory.names, "point_count": trajectory.points.len()})
            }
            Command::Go { seconds, scope } => {
                json!({"seconds": seconds, "scope": scope.as_ref().map(ToString::to_string)})
            }
            _ => command_json(command),
        };
        if let Value::Object(mut fields) = fields {
            fields.retain(|name, value| name != "type" && !value.is_null());
            entry.requested = fields.into();
        }
        match command {
            Command::Motion(motion) => entry.tools = ToolName::governing(motion),
            Command::Switch { tool, .. } => entry.tools = tool.parse().into_iter().collect(),
            Command::Unusable { .. } => entry.requested = json!({}),
            _ => {}
        }
        if let Some(Sent { cmd, requested }) = sent.cloned() {
            (entry.cmd, entry.requested) = (cmd, requested);
        }
        entry
    }

    /// The same entry, with a key that has its call's id in it.
    pub fn of_call(self, id: u64) -> Self {
        Self { key: format!("{} {id}", self.ts), ..self }
    }

    pub fn repeats(&self, earlier: &Self) -> bool {
        (&self.caller, self.ok, self.code) == (&earlier.caller, earlier.ok, earlier.code)
    }
}

impl fmt::Display for CallSummary {
    fn fmt(&self, line: &mut fmt::Formatter) -> fmt::Result {
        let Self { ts, caller: Caller { source, client }, cmd, requested, message, count, .. } = self;
        let verdict = match (self.code, self.ok) {
            (Some(code), _) => code.to_string(),
            (None, Some(true)) => "ok".to_owned(),
            (None, Some(false)) => "failed".to_owned(),
            (None, None) => "-".to_owned(),
        };
        // What reins vouches for comes first, so that no caller's words can pass for it.
        write!(line, "{ts}  {verdict:<12}  {source:<10}  ")?;
        if !client.is_empty() {
            write!(line, "[{client}] ")?;
        }
        write!(line, "{}", format!("{cmd} {}", in_brief(requested)).trim_end())?;
        if *count > 1 {
            write!(line, " (last of {count})")?;
        }
        write!(line, ": {message}")
    }
}

/// Arguments on one short line, such as `speed=30 direction="forward"`.
pub fn in_brief(arguments: &Value) -> String {
    let words = match arguments {
        Value::Null => String::new(),
        Value::Object(fields) => fields.iter().map(|(name, value)| format!(" {name}={}", brief(value))).collect(),
        other => other.to_string(),
    };
    shortened(words.trim_start(), MAX_ARGUMENTS)
}

fn brief(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => json!(number.as_f64().map(|number| rounded(number, 4))),
        Value::Array(items) => items.iter().take(MAX_ARGUMENTS).map(brief).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), brief(value))).collect(),
        other => other.clone(),
    }
}
