//! The three APIs: each turns a chat into a request's body, and a response's body into a reply.

mod chat_completions;
mod messages;
mod responses;

use serde_json::Value;

use super::{Chat, Failure, Reply, ToolCall};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Anthropic's API.
    Messages,
    /// OpenAI's older API, which most other servers speak.
    ChatCompletions,
    /// OpenAI's newer API.
    Responses,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Messages, Self::ChatCompletions, Self::Responses];

    /// The path that follows the base URL.
    pub fn endpoint(self) -> &'static str {
        match self {
            Self::Messages => "/messages",
            Self::ChatCompletions => "/chat/completions",
            Self::Responses => "/responses",
        }
    }

    pub fn request(self, model: &str, chat: &Chat) -> Value {
        let mut body = match self {
            Self::Messages => messages::request(chat),
            Self::ChatCompletions => chat_completions::request(chat),
            Self::Responses => responses::request(chat),
        };
        body["model"] = model.into();
        // A provider may refuse a null, or an empty list of tools.
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
        }
        body
    }

    pub fn reply(self, body: &Value) -> Result<Reply, Failure> {
        let reply = match self {
            Self::Messages => messages::reply(body),
            Self::ChatCompletions => chat_completions::reply(body),
            Self::Responses => responses::reply(body),
        };
        reply.unwrap_or_else(|| Err(Failure::Unexpected(body.to_string())))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The text of the blocks of this type.
fn text_of<'a>(blocks: impl Iterator<Item = &'a Value>, kind: &str) -> String {
    let texts: Vec<_> =
        blocks.filter(|block| block["type"] == kind).filter_map(|block| block["text"].as_str()).collect();
    texts.join("\n").trim().to_owned()
}

/// Reads an OpenAI `name` and `arguments`. It blanks broken arguments, which a provider may refuse if sent back.
fn function_call(id: &str, function: &mut Value) -> Option<ToolCall> {
    let call = ToolCall::new(id, function["name"].as_str()?, &function["arguments"]);
    let is_blank = function["arguments"].as_str().is_none_or(|text| text.trim().is_empty());
    if !call.arguments.is_object() {
        function["arguments"] = "{}".into();
    } else if is_blank {
        function["arguments"] = call.arguments.to_string().into();
    }
    Some(call)
}
