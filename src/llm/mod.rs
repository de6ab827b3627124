//! A language model behind Anthropic's API, OpenAI's, or one that is compatible.

mod advice;
mod api;
mod chat;
mod failure;
mod schema;
mod target;

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};

use crate::config::LlmConfig;
use crate::model::rounded;
pub use chat::{Chat, Message, Part, Reply, ToolCall, ToolResult};
use failure::Failure;
pub use schema::SchemaFormat;
use target::Target;

const MAX_TRIES: u32 = 3;
const MAX_REPLY_BYTES: usize = 8 << 20;

pub struct Llm {
    http: reqwest::Client,
    target: Target,
    timeout: Duration,
}

impl Llm {
    /// Sets up the client. It sends nothing.
    pub fn new(config: &LlmConfig) -> Result<Self> {
        let target = Target::new(config, |name| std::env::var(name).ok())?;
        let mut http = crate::http::client_builder();
        if target.is_local() {
            http = http.no_proxy();
        }
        if target.url.scheme() == "http" {
            http = http.tls_certs_only([]);
        }
        let http = http.build().context("cannot set up https; is ca-certificates installed?")?;
        Ok(Self { http, target, timeout: Duration::try_from_secs_f64(config.timeout_s)? })
    }

    /// Asks for the next turn, and retries a busy provider. All tries together end within `at_most` and the timeout.
    pub async fn ask(&self, chat: &Chat, at_most: Duration) -> Result<Reply> {
        let timeout = self.timeout.min(at_most);
        let end = Instant::now() + timeout;
        let words = match timeout_at(end, self.ask_with_retries(chat, end)).await {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(failure)) => failure.in_words(&self.target),
            Err(_) => format!("did not answer within {} s", rounded(timeout.as_secs_f64(), 1)),
        };
        Err(anyhow!("The model at {} {words}", self.target.url.origin().ascii_serialization()))
    }

    async fn ask_with_retries(&self, chat: &Chat, end: Instant) -> Result<Reply, Failure> {
        let (mut request, mut tries) = (self.target.api.request(&self.target.model, chat), 0);
        loop {
            let failure = match self.post(&request).await {
                Ok(body) => return self.target.api.reply(&body),
                Err(failure) => failure,
            };
            // A model that does no reasoning may refuse to be asked for it.
            if failure.is_about("include")
                && request.as_object_mut().and_then(|it| it.shift_remove("include")).is_some()
            {
                continue;
            }
            tries += 1;
            match failure.pause(tries) {
                Some(pause) if tries < MAX_TRIES && pause < end - Instant::now() => sleep(pause).await,
                _ => return Err(failure),
            }
        }
    }

    async fn post(&self, request: &Value) -> Result<Value, Failure> {
        let post = self.http.post(self.target.url.clone()).header(CONTENT_TYPE, "application/json");
        let sent = self.target.authorised(post).body(request.to_string()).send().await;
        let (mut response, mut body) = (sent.map_err(Failure::Transport)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(Failure::Transport)? {
            body.extend(chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Failure::TooLarge);
            }
        }
        let status = response.status();
        if status.is_success() {
            return serde_json::from_slice(&body).map_err(|_| Failure::NotJson);
        }
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let body = String::from_utf8_lossy(&body).into_owned();
        Err(Failure::Status { status, retry_after: seconds.map(Duration::from_secs), body })
    }
}
