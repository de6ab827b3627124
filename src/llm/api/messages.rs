//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{items, text_of};
use crate::llm::{Chat, Failure, Message, Part, Reply, SchemaFormat, ToolCall, ToolResult};

/// The longest reply. The API demands a limit, and this one leaves a model room to think first.
const MAX_TOKENS: u32 = 16_000;

pub fn request(chat: &Chat) -> Value {
    let result = |it: &ToolResult| json!({"type": "tool_result", "tool_use_id": it.call_id, "content": it.text});
    let mut messages: Vec<Value> = Vec::new();
    for message in &chat.messages {
        let (role, blocks): (_, Vec<Value>) = match message {
            Message::Assistant(content) => ("assistant", items(content).cloned().collect()),
            Message::User(parts) => ("user", parts.iter().map(block).collect()),
            Message::ToolResults(results) => ("user", results.iter().map(result).collect()),
        };
        match messages.last_mut().filter(|last| last["role"] == role).and_then(|last| last["content"].as_array_mut()) {
            Some(earlier) => earlier.extend(blocks),
            None => messages.push(json!({"role": role, "content": blocks})),
        }
    }
    let mut system: Vec<Value> = chat.system.iter().map(|text| json!({"type": "text", "text": text})).collect();
    // The cache holds all up to each mark. Writing to it costs extra, which only a chat with tools lasts long enough to repay.
    if !chat.tools.is_empty() {
        let newest = messages.last_mut().and_then(|message| message["content"].as_array_mut()?.last_mut());
        for block in system.last_mut().into_iter().chain(newest) {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
    }
    let tools = SchemaFormat::Anthropic.render(&chat.tools);
    json!({"max_tokens": MAX_TOKENS, "system": system, "tools": tools, "messages": messages})
}

fn block(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image { mime_type, base64 } => {
            json!({"type": "image", "source": {"type": "base64", "media_type": mime_type, "data": base64}})
        }
    }
}

pub fn reply(body: &Value) -> Option<Result<Reply, Failure>> {
    match body["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => return Some(Err(Failure::OutOfTokens)),
        Some("refusal") => return Some(Err(Failure::Declined)),
        _ => {}
    }
    let (mut content, mut calls) = (body["content"].as_array()?.clone(), Vec::new());
    // The API refuses blank text, and arguments that are no object, even where it sent them itself.
    content
        .retain(|block| block["type"] != "text" || block["text"].as_str().is_some_and(|text| !text.trim().is_empty()));
    for block in content.iter_mut().filter(|block| block["type"] == "tool_use") {
        calls.push(ToolCall::new(block["id"].as_str()?, block["name"].as_str()?, &block["input"]));
        if !block["input"].is_object() {
            block["input"] = json!({});
        }
    }
    let counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    let tokens = counts.iter().filter_map(|count| body["usage"][count].as_u64()).fold(0, u64::saturating_add);
    Some(Ok(Reply { text: text_of(content.iter(), "text"), calls, tokens, verbatim: content.into() }))
}
