//! Requests that can be abandoned. Dropping one hangs up, and the server then ends its motion.

use anyhow::Context;
use reqwest::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};

use super::{CONNECT_PATIENCE, Client};

/// The first protocol in which a client can listen for changes with no session.
const SESSIONLESS: &str = "2026-07-28";

pub struct Link(reqwest::Client);

/// Yields whenever the server's list of tools may have changed, beginning at once.
pub struct ListChanges(Response);

impl Link {
    pub fn new() -> anyhow::Result<Self> {
        let builder = crate::http::client_builder().no_proxy();
        // A connection for each request: none is stale after a restart, and none lets a later request overtake.
        let builder = builder.pool_max_idle_per_host(0).connect_timeout(CONNECT_PATIENCE).tls_certs_only([]);
        Ok(Self(builder.build()?))
    }

    /// Sends one MCP request, and gives its result.
    pub async fn request(&self, server: &Client, caller: &str, method: &str, params: Value) -> anyhow::Result<Value> {
        let response = self.post(server, method, params).header(USER_AGENT, super::fit_for_header(caller)).send().await;
        let response = response.map_err(|error| server.unanswered(root_cause(error)))?;
        let status = response.status();
        let text = response.text().await.map_err(|error| server.unanswered(root_cause(error)))?;
        super::result_of(server.parse_reply(status, &text)?)
    }

    pub async fn listen(&self, server: &Client) -> anyhow::Result<ListChanges> {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": SESSIONLESS,
            "io.modelcontextprotocol/clientInfo": {"name": "reins", "version": env!("CARGO_PKG_VERSION")},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let method = "subscriptions/listen";
        let request = self.post(server, method, json!({"_meta": meta, "notifications": {"toolsListChanged": true}}));
        let response = request.header("mcp-protocol-version", SESSIONLESS).header("mcp-method", method).send().await;
        response.and_then(Response::error_for_status).map(ListChanges).context("cannot listen for changes")
    }

    fn post(&self, server: &Client, method: &str, params: Value) -> RequestBuilder {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let request = self.0.post(format!("{}/mcp", server.origin)).body(message.to_string());
        let request =
            request.header(CONTENT_TYPE, "application/json").header(ACCEPT, "application/json, text/event-stream");
        server.token.iter().fold(request, RequestBuilder::bearer_auth)
    }
}

impl ListChanges {
    /// False once the server has gone.
    pub async fn next(&mut self) -> bool {
        while let Ok(Some(chunk)) = self.0.chunk().await {
            // A keep-alive is a colon and line ends.
            if chunk.iter().any(u8::is_ascii_alphabetic) {
                return true;
            }
        }
        false
    }
}

fn root_cause(error: reqwest::Error) -> String {
    anyhow::Error::new(error).root_cause().to_string()
}
