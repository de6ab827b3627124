//! The tools in MCP's words.

use axum::http::request::Parts;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::tell_listener;
use crate::model::{Attachment, Call};
use crate::tools::{Answer, Toolbox, ends_motion};

const INSTRUCTIONS: &str = "These tools move a real robot. Call get_status first. Nothing moves until a person grants \
    GO. A refusal says what was wrong and what to do: repair the call once, then ask the user. Call halt when unsure, \
    and stop at once when told to.";

/// What the endpoint made of a `tools/call` the moment that it arrived.
#[derive(Clone)]
pub struct Arrival(Shared<BoxFuture<'static, Answer>>);

impl Arrival {
    /// A stop or a halt begins here and now. On its way through rmcp it would queue behind other
    /// calls several times, and a wrong header could turn it away.
    pub fn new(toolbox: &Toolbox, call: Call, name: String, arguments: Value) -> Self {
        let (urgent, toolbox) = (ends_motion(&name), toolbox.clone());
        let answering = async move { toolbox.answer(&call, &name, arguments).await }.boxed().shared();
        if urgent && answering.clone().now_or_never().is_none() {
            tokio::spawn(answering.clone());
        }
        Self(answering)
    }

    pub async fn answered(self) -> Answer {
        self.0.await
    }
}

/// One for each request.
pub struct Handler {
    toolbox: Toolbox,
}

impl Handler {
    pub fn new(toolbox: Toolbox) -> Self {
        Self { toolbox }
    }
}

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
        tell_listener(listener, self.toolbox.list_changes()).await;
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        list_result(self.toolbox.listing())
    }

    /// A refusal is a result, never a JSON-RPC error: after three of those, a client may block
    /// the whole server, and its stop with it.
    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arrival = context.extensions.get_mut::<Parts>().and_then(|parts| parts.extensions.remove::<Arrival>());
        let Arrival(answering) = arrival.ok_or_else(|| ErrorData::invalid_request("malformed tools/call", None))?;
        // In a task of its own, a call is seen through and logged even if its caller goes away.
        let answer =
            tokio::spawn(answering).await.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(tool_result(answer).into())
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

/// They follow the envelope, whose paths serve a client that shows its model no images.
fn shown(pictures: &[Attachment]) -> Vec<ContentBlock> {
    let blocks = pictures.iter().flat_map(|Attachment { view, jpeg, .. }| {
        let caption = (pictures.len() > 1).then(|| ContentBlock::text(format!("{view}:")));
        caption.into_iter().chain([ContentBlock::image(BASE64_STANDARD.encode(jpeg), "image/jpeg")])
    });
    blocks.collect()
}
