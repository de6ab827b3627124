//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{function_call, items, text_of};
use crate::llm::{Chat, Failure, Message, Part, Reply, SchemaFormat, ToolResult};

pub fn request(chat: &Chat) -> Value {
    let result = |it: &ToolResult| json!({"type": "function_call_output", "call_id": it.call_id, "output": it.text});
    let mut input = Vec::new();
    for message in &chat.messages {
        match message {
            Message::Assistant(output) => input.extend(items(output).cloned()),
            Message::User(parts) => {
                input.push(json!({"role": "user", "content": Value::from_iter(parts.iter().map(block))}))
            }
            Message::ToolResults(results) => input.extend(results.iter().map(result)),
        }
    }
    // Strict mode, which is the default here, would have the model fill in every optional argument.
    let tool = |listed: &Value| {
        let (name, description) = (SchemaFormat::plain_name(listed), &listed["description"]);
        json!({"type": "function", "name": name, "description": description, "parameters": listed["inputSchema"], "strict": false})
    };
    json!({
        "instructions": chat.system,
        "tools": Value::from_iter(chat.tools.iter().map(tool)),
        "input": input,
        // The provider is to keep no pictures. So the model's reasoning must travel with its turn.
        "store": false,
        "include": (!chat.tools.is_empty()).then_some(["reasoning.encrypted_content"]),
    })
}

fn block(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "input_text", "text": text}),
        Part::Image { mime_type, base64 } => {
            json!({"type": "input_image", "image_url": format!("data:{mime_type};base64,{base64}"), "detail": "auto"})
        }
    }
}

pub fn reply(body: &Value) -> Option<Result<Reply, Failure>> {
    let mut output = body["output"].as_array().filter(|_| body["error"].is_null())?.clone();
    let said = || output.iter().filter(|item| item["type"] == "message").flat_map(|item| items(&item["content"]));
    if body["incomplete_details"]["reason"] == "content_filter" || said().any(|block| block["type"] == "refusal") {
        return Some(Err(Failure::Declined));
    }
    if body["status"] == "incomplete" {
        return Some(Err(Failure::OutOfTokens));
    }
    let (text, mut calls) = (text_of(said(), "output_text"), Vec::new());
    for item in output.iter_mut().filter(|item| item["type"] == "function_call") {
        let id = item["call_id"].as_str()?.to_owned();
        calls.push(function_call(&id, item)?);
    }
    let tokens = body["usage"]["total_tokens"].as_u64().unwrap_or_default();
    Some(Ok(Reply { text, calls, tokens, verbatim: output.into() }))
}
