//! The one MCP client that both servers are measured with.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const PROTOCOL: &str = "2025-06-18";
const SESSION_HEADER: &str = "mcp-session-id";

/// One session on one connection. Dropping it abandons both.
pub struct Session {
    runtime: tokio::runtime::Runtime,
    http: reqwest::Client,
    url: String,
    id: Option<String>,
    requests: u64,
}

impl Session {
    pub fn open(url: &str) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let http =
            reins::http::client_builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(30)).build()?;
        let mut session = Self { runtime, http, url: url.to_owned(), id: None, requests: 0 };
        let client = json!({"name": "bench", "version": "1"});
        session
            .request("initialize", json!({"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client}))?;
        ensure!(session.id.is_some(), "no session was opened");
        session.post(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(session)
    }

    /// Gives the tool's structured answer, be it a refusal or not.
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        let mut result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        result.get_mut("structuredContent").map(Value::take).with_context(|| format!("{tool} gave {result}"))
    }

    /// For a tool of reins that must succeed.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<()> {
        let answer = self.attempt(tool, arguments)?;
        ensure!(answer["ok"] == true, "{tool} gave {answer}");
        Ok(())
    }

    pub fn status(&mut self) -> Result<()> {
        self.call("get_status", json!({}))
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        let body = self.post(&json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}))?;
        // The peer answers in an event stream.
        let text = body.lines().rev().find_map(|line| line.strip_prefix("data:")).unwrap_or(&body);
        let mut reply: Value = serde_json::from_str(text)?;
        reply.get_mut("result").map(Value::take).with_context(|| format!("{method} gave {reply}"))
    }

    fn post(&mut self, message: &Value) -> Result<String> {
        let mut request = self.http.post(&self.url).header("content-type", "application/json");
        request = request.header("accept", "application/json, text/event-stream");
        if let Some(id) = &self.id {
            request = request.header(SESSION_HEADER, id).header("mcp-protocol-version", PROTOCOL);
        }
        self.runtime.block_on(async {
            let response = request.body(message.to_string()).send().await?.error_for_status()?;
            if let Some(id) = response.headers().get(SESSION_HEADER) {
                self.id = Some(id.to_str()?.to_owned());
            }
            Ok(response.text().await?)
        })
    }
}
