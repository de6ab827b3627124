//! The Chat Completions API.

use serde_json::{Value, json};

use super::{function_call, items, text_of};
use crate::llm::{Chat, Failure, Message, Part, Reply, SchemaFormat, ToolResult};

pub fn request(chat: &Chat) -> Value {
    let result = |it: &ToolResult| json!({"role": "tool", "tool_call_id": it.call_id, "content": it.text});
    let mut messages: Vec<Value> = chat.system.iter().map(|text| json!({"role": "system", "content": text})).collect();
    for message in &chat.messages {
        match message {
            Message::Assistant(turn) => messages.push(turn.clone()),
            Message::User(parts) => messages.push(json!({"role": "user", "content": content(parts)})),
            Message::ToolResults(results) => messages.extend(results.iter().map(result)),
        }
    }
    json!({"tools": SchemaFormat::Openai.render(&chat.tools), "messages": messages})
}

/// A user message's content. A lone text goes as a string, since a text-only server may take no list of parts.
fn content(parts: &[Part]) -> Value {
    let block = |part: &Part| match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image { mime_type, base64 } => {
            json!({"type": "image_url", "image_url": {"url": format!("data:{mime_type};base64,{base64}")}})
        }
    };
    match parts {
        [Part::Text(text)] => text.as_str().into(),
        _ => parts.iter().map(block).collect(),
    }
}

pub fn reply(body: &Value) -> Option<Result<Reply, Failure>> {
    let choice = &body["choices"][0];
    let mut message = Value::Object(choice["message"].as_object()?.clone());
    match choice["finish_reason"].as_str() {
        Some("length") => return Some(Err(Failure::OutOfTokens)),
        Some("content_filter") => return Some(Err(Failure::Declined)),
        _ if message["refusal"].as_str().is_some_and(|words| !words.is_empty()) => return Some(Err(Failure::Declined)),
        _ => message["role"] = "assistant".into(),
    }
    let mut calls = Vec::new();
    for (index, call) in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten().enumerate() {
        // Some servers give a call no id, and its result needs one.
        let id = call["id"].as_str().filter(|id| !id.is_empty()).map_or_else(|| format!("call_{index}"), str::to_owned);
        calls.push(function_call(&id, call.get_mut("function")?)?);
        call["id"] = id.into();
    }
    let content = &message["content"];
    let text = content.as_str().map_or_else(|| text_of(items(content), "text"), |text| text.trim().to_owned());
    let tokens = body["usage"]["total_tokens"].as_u64().unwrap_or_default();
    Some(Ok(Reply { text, calls, tokens, verbatim: message }))
}
