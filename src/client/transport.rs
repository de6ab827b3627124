//! Requests that can be abandoned. Dropping one hangs up, and the server then ends its motion.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};

use super::{CONNECT_TIMEOUT, Client, HOW_TO_START};
use crate::http::{client_builder, root_cause};
use crate::model::shortened;

/// The first protocol in which a client can listen for changes with no session.
const SESSIONLESS: &str = "2026-07-28";
/// The largest message that is accepted. Five pictures at their largest fit.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The HTTP client. Each request has its own connection, so none is stale after a restart or lets a later one overtake.
static HTTP: LazyLock<reqwest::Result<reqwest::Client>> = LazyLock::new(|| {
    client_builder().no_proxy().pool_max_idle_per_host(0).connect_timeout(CONNECT_TIMEOUT).tls_certs_only([]).build()
});

/// The JSON messages of a response: one, or each of an event stream.
pub struct Messages<'a> {
    server: &'a Client,
    response: Response,
    unread: Vec<u8>,
}

impl Client {
    /// Sends one MCP request, and gives its result. `on_progress` gets each progress notification's `params`.
    pub async fn send(&self, method: &str, params: Value, mut on_progress: impl FnMut(Value)) -> Result<Value> {
        let mut messages = self.open(self.mcp(method, params)?).await?;
        loop {
            let mut message = messages.expect().await?;
            if message["method"] == "notifications/progress" {
                on_progress(message["params"].take());
                continue;
            }
            let result = message.get_mut("result").map(Value::take);
            return result.with_context(|| format!("The server refused the request: {}", message["error"]));
        }
    }

    /// Gives a message whenever the server's list of tools may have changed, beginning at once.
    pub async fn listen(&self) -> Result<Messages<'_>> {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": SESSIONLESS,
            "io.modelcontextprotocol/clientInfo": {"name": "reins", "version": env!("CARGO_PKG_VERSION")},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let method = "subscriptions/listen";
        let request = self.mcp(method, json!({"_meta": meta, "notifications": {"toolsListChanged": true}}))?;
        self.open(request.header("mcp-protocol-version", SESSIONLESS).header("mcp-method", method)).await
    }

    fn mcp(&self, method: &str, params: Value) -> Result<RequestBuilder> {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        Ok(self.post("/mcp", self.token.as_deref(), &message)?.header(ACCEPT, "application/json, text/event-stream"))
    }

    pub(super) fn post(&self, path: &str, secret: Option<&str>, body: &Value) -> Result<RequestBuilder> {
        let http = HTTP.as_ref().map_err(|error| anyhow!("cannot set up HTTP: {}", root_cause(error)))?;
        let request = http.post(format!("{}{path}", self.origin)).body(body.to_string());
        let request = request.header(CONTENT_TYPE, "application/json").header(USER_AGENT, &self.user_agent);
        Ok(secret.into_iter().fold(request, RequestBuilder::bearer_auth))
    }

    pub(super) async fn open(&self, request: RequestBuilder) -> Result<Messages<'_>> {
        let mut response = request.send().await.map_err(|error| self.unanswered(root_cause(&error)))?;
        let status = response.status();
        if !status.is_success() {
            let said = response.chunk().await.ok().flatten().unwrap_or_default();
            let said = shortened(String::from_utf8_lossy(&said).trim_end_matches('.'), 300);
            bail!("The server at {} answered {status}: {said}", self.origin);
        }
        Ok(Messages { server: self, response, unread: Vec::new() })
    }

    pub(super) fn unanswered(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("No server answers at {} ({cause}). {HOW_TO_START}", self.origin)
    }
}

impl Messages<'_> {
    /// The next message. It is an error if the server has gone without one.
    pub async fn expect(&mut self) -> Result<Value> {
        let content_type = self.response.headers().get(CONTENT_TYPE);
        let is_stream = content_type.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let server = self.server;
        let parse = |text: &[u8]| serde_json::from_slice(text).with_context(|| server.not_reins());
        loop {
            // reins writes each event's data on one line.
            while let Some(end) = is_stream.then(|| self.unread.iter().position(|&byte| byte == b'\n')).flatten() {
                let line: Vec<u8> = self.unread.drain(..=end).collect();
                if let Some(data) = line.strip_prefix(b"data:").filter(|data| !data.trim_ascii().is_empty()) {
                    return parse(data);
                }
            }
            match self.response.chunk().await.map_err(|error| server.unanswered(root_cause(&error)))? {
                Some(chunk) => self.unread.extend(chunk),
                None if is_stream => return Err(server.unanswered("it hung up")),
                None => return parse(&std::mem::take(&mut self.unread)),
            }
            ensure!(self.unread.len() <= MAX_MESSAGE_BYTES, server.not_reins());
        }
    }
}
