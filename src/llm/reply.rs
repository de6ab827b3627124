//! One turn of a model.

use genai::chat::{ChatResponse, ContentPart, MessageContent, StopReason, ToolCall};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Reply {
    /// Arguments that are not JSON are here as the text that they were.
    pub content: MessageContent,
    /// In and out together, if the provider says.
    pub tokens: u64,
    pub stop: Option<StopReason>,
}

impl From<ChatResponse> for Reply {
    fn from(response: ChatResponse) -> Self {
        let tokens = response.usage.total_tokens.and_then(|tokens| tokens.try_into().ok()).unwrap_or_default();
        Self { content: response.content, tokens, stop: response.stop_reason }
    }
}

impl Reply {
    /// The client rejects a whole Chat Completions answer for one call's broken JSON. The model
    /// should hear of that instead, and try again.
    pub(super) fn salvaged(body: &Value) -> Option<Self> {
        let choice = &body["choices"][0];
        let call = |(index, call): (usize, &Value)| {
            let fn_arguments = match &call["function"]["arguments"] {
                Value::String(text) if text.trim().is_empty() => json!({}),
                Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
                other => other.clone(),
            };
            let call_id = call["id"].as_str().map_or_else(|| format!("call_{index}"), str::to_owned);
            let fn_name = call["function"]["name"].as_str()?.to_owned();
            Some(ContentPart::ToolCall(ToolCall { call_id, fn_name, fn_arguments, thought_signatures: None }))
        };
        let said = choice["message"]["content"].as_str().filter(|text| !text.is_empty()).map(ContentPart::from_text);
        let calls = choice["message"]["tool_calls"].as_array()?.iter().enumerate().map(call);
        Some(Self {
            content: said.map(Some).into_iter().chain(calls).collect::<Option<_>>()?,
            tokens: body["usage"]["total_tokens"].as_u64().unwrap_or_default(),
            stop: choice["finish_reason"].as_str().map(|reason| reason.to_owned().into()),
        })
    }

    pub fn text(&self) -> String {
        self.content.texts().join("\n").trim().to_owned()
    }

    /// Why nothing of this turn can be used. A call that was cut short may lack the argument that mattered.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        match self.stop {
            Some(StopReason::MaxTokens(_)) => Some("ran out of tokens in the middle of its answer"),
            Some(StopReason::ContentFilter(_)) => Some("declined to answer"),
            Some(_) => None,
            None => {
                self.content.is_empty().then_some("gave an empty answer. Check the base URL, and which API it speaks")
            }
        }
    }
}
