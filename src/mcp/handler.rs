//! The tools in MCP's words.

use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use crate::model::Call;
use crate::tools::Toolbox;

const INSTRUCTIONS: &str = "These tools move a real robot. Call get_status first. Nothing moves until a person grants \
    GO. A refusal says what was wrong and what to do: repair the call once, then ask the user. Call halt when unsure, \
    and stop at once when told to.";

/// What the endpoint made of a `tools/call` the moment that it arrived.
#[derive(Clone)]
pub struct Arrival {
    pub call: Call,
    pub arguments: Value,
}

#[derive(Clone)]
pub struct Handler(pub Toolbox);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("reins", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.listed().map(|tool| {
            let listed = Tool::new(<&str>::from(tool.name), tool.description.clone(), tool.input_schema());
            match (tool.only_reads(), tool.moves()) {
                (true, _) => listed.annotate(ToolAnnotations::new().read_only(true)),
                // So that no client asks for confirmation of a stop.
                (_, false) => listed.annotate(ToolAnnotations::new().destructive(false).idempotent(true)),
                _ => listed,
            }
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    /// A refusal is a result, never a JSON-RPC error: after three of those, a client may block
    /// the whole server, and its stop with it.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arrival = context.extensions.get_mut::<Parts>().and_then(|parts| parts.extensions.remove::<Arrival>());
        let Arrival { call, arguments } =
            arrival.ok_or_else(|| ErrorData::invalid_request("malformed tools/call", None))?;
        let toolbox = self.0.clone();
        // In a task of its own, a call is seen through and logged even if its caller goes away.
        let answering = tokio::spawn(async move { toolbox.answer(&call, &request.name, arguments).await });
        let answer = answering.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let is_error = !answer.is_ok();
        let envelope = answer.into_json();
        let mut result = CallToolResult::success(vec![ContentBlock::text(format!("{envelope:#}"))]);
        (result.structured_content, result.is_error) = (Some(envelope), Some(is_error));
        Ok(result.into())
    }
}
