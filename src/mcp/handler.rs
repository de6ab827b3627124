//! The tools in MCP's words.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CallToolResult, ContentBlock, Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::tell_listener;
use crate::model::Attachment;
use crate::tools::{Answer, Toolbox};

const INSTRUCTIONS: &str = "These tools move a real robot. Call get_status first. Nothing moves until a person grants \
    GO. A refusal says what was wrong and what to do: repair the call once, then ask the user. Call halt when unsure, \
    and stop at once when told to.";

/// Answers what rmcp passes on, which is everything but `tools/call`. One is made for each request.
pub struct Handler(pub Toolbox);

pub fn server_info() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
        .with_server_info(Implementation::new("reins", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
}

pub fn list_result(tools: Vec<Value>) -> Result<ListToolsResult, ErrorData> {
    let tools = serde_json::from_value(tools.into());
    tools.map(ListToolsResult::with_all_items).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        server_info()
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, listener: SubscriptionContext) -> Result<(), ErrorData> {
        tell_listener(listener, self.0.list_changes()).await;
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        list_result(self.0.listing())
    }
}

pub fn tool_result(answer: Answer) -> CallToolResult {
    let is_error = !answer.is_ok();
    let pictures = shown(answer.pictures());
    let envelope = answer.into_json();
    let mut result = CallToolResult::success(vec![ContentBlock::text(format!("{envelope:#}"))]);
    result.content.extend(pictures);
    (result.structured_content, result.is_error) = (Some(envelope), Some(is_error));
    result
}

/// The pictures as content blocks. They follow the envelope, whose paths serve a client that shows its model no images.
fn shown(pictures: &[Attachment]) -> Vec<ContentBlock> {
    let blocks = pictures.iter().flat_map(|Attachment { view, jpeg, .. }| {
        let caption = (pictures.len() > 1).then(|| ContentBlock::text(format!("{view}:")));
        caption.into_iter().chain([ContentBlock::image(BASE64_STANDARD.encode(jpeg), "image/jpeg")])
    });
    blocks.collect()
}
