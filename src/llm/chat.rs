//! A conversation with a model, in terms that fit every API.

use serde_json::{Value, json};

/// What a model is sent.
#[derive(Default)]
pub struct Chat {
    pub system: Option<String>,
    /// The tools, as `tools/list` gives them.
    pub tools: Vec<Value>,
    pub messages: Vec<Message>,
}

pub enum Message {
    User(Vec<Part>),
    /// An earlier turn of the model: a [`Reply::verbatim`].
    Assistant(Value),
    /// How each call of the turn before ended.
    ToolResults(Vec<ToolResult>),
}

#[derive(Debug, PartialEq)]
pub enum Part {
    Text(String),
    Image { mime_type: String, base64: String },
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The call's arguments. If they are not JSON, this is the text that the model wrote.
    pub arguments: Value,
}

pub struct ToolResult {
    pub call_id: String,
    pub text: String,
}

/// One turn of a model.
#[derive(Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The tokens used, in and out together, if the provider says.
    pub tokens: u64,
    /// The turn as it came, to be sent back: providers refuse a turn that has lost their signatures or reasoning.
    pub verbatim: Value,
}

impl ToolCall {
    /// Reads arguments that a model wrote, as JSON or as text that should hold JSON.
    pub fn new(id: &str, name: &str, arguments: &Value) -> Self {
        let arguments = match arguments {
            Value::Null => json!({}),
            Value::String(text) if text.trim().is_empty() => json!({}),
            Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
            other => other.clone(),
        };
        Self { id: id.to_owned(), name: name.to_owned(), arguments }
    }
}
