//! A language model behind Anthropic's API or an OpenAI-compatible one.

mod failure;
mod reply;
mod target;

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ReasoningEffort};
use tokio::time::{Instant, sleep, timeout_at};

use crate::config::LlmConfig;
use crate::model::rounded;
pub use reply::Reply;
use target::Target;

const MOST_TRIES: u32 = 3;

pub struct Llm {
    client: genai::Client,
    target: Target,
    patience: Duration,
}

impl Llm {
    /// Sends nothing.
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
        let mut options = ChatOptions::default().with_capture_raw_body(true);
        if target.api == AdapterKind::OpenAI {
            // This sends nothing. Without it, the client takes the end of a name such as `qwen3-max` for an effort.
            options = options.with_reasoning_effort(ReasoningEffort::Budget(0));
        }
        let client = genai::Client::builder().with_reqwest(http).with_chat_options(options).build()?;
        Ok(Self { client, target, patience: Duration::try_from_secs_f64(config.timeout_s)? })
    }

    /// A busy provider is tried again. All tries together take no longer than `at_most` or the timeout.
    pub async fn ask(&self, request: &ChatRequest, at_most: Duration) -> Result<Reply> {
        let patience = self.patience.min(at_most);
        let end = Instant::now() + patience;
        let late = |_| Err(format!("did not answer within {} s", rounded(patience.as_secs_f64(), 1)));
        let reply = timeout_at(end, self.persist(request, end)).await.unwrap_or_else(late);
        let reply = reply.and_then(|reply| reply.flaw().map_or(Ok(reply), |flaw| Err(flaw.to_owned())));
        reply.map_err(|words| anyhow!("The model at {} {words}", self.target.url.origin().ascii_serialization()))
    }

    async fn persist(&self, request: &ChatRequest, end: Instant) -> Result<Reply, String> {
        let mut tries = 0;
        loop {
            tries += 1;
            let error = match self.client.exec_chat(self.target.service(), request.clone(), None).await {
                Ok(response) => return Ok(response.into()),
                Err(error) => error,
            };
            if let genai::Error::ChatResponseGeneration { response_body, .. } = &error
                && let Some(reply) = Reply::salvaged(response_body)
            {
                return Ok(reply);
            }
            match failure::pause(&error, tries) {
                Some(pause) if tries < MOST_TRIES && pause < end - Instant::now() => sleep(pause).await,
                _ => return Err(failure::in_words(&error, &self.target)),
            }
        }
    }
}
