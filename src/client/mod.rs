//! The HTTP client: how commands reach a running server.

mod transport;

use std::time::Duration;

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::model::{Attachment, CLI_USER_AGENT};
use crate::store::StateFolder;
use crate::tools::Answer;

/// How long a request may take: a little over the longest `tools.max_seconds`. The server keeps its own time.
const TIMEOUT: Duration = Duration::from_secs(3610);
/// The timeout for operator requests. Hanging up withdraws a GO or a reset, which a frozen server would apply later.
const OPERATOR_TIMEOUT: Duration = Duration::from_secs(5);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const HOW_TO_START: &str = "Start one with `reins serve`, or point to it with --url or --state-dir";

#[derive(Clone)]
pub struct Client {
    /// The server's URL without its path.
    origin: String,
    token: Option<String>,
    user_agent: String,
}

impl Client {
    pub fn new(url: &str, token: Option<String>, user_agent: &str) -> Self {
        let origin = url.trim_end_matches('/').trim_end_matches("/mcp");
        let scheme = if origin.contains("://") { "" } else { "http://" };
        Self { origin: format!("{scheme}{origin}"), token, user_agent: fit_for_header(user_agent) }
    }

    /// The server at `url`, or else the one that owns the state folder.
    pub fn find(url: Option<&str>, token: Option<String>, folder: Option<&StateFolder>) -> anyhow::Result<Self> {
        // Another program may have the port of a server that is gone.
        let local = folder.filter(|folder| folder.is_owned()).map_or(Ok(None), StateFolder::read_last_server);
        let local = if url.is_some() { local.unwrap_or_default() } else { local? };
        let url = url.or(local.as_ref().map(|server| server.url.as_str()));
        let url = url.with_context(|| format!("No server is running. {HOW_TO_START}"))?;
        let mut client = Self::new(url, token, &format!("{CLI_USER_AGENT}{}", env!("CARGO_PKG_VERSION")));
        if let Some(server) = local.filter(|server| client.is_for(&server.url)) {
            client.token = client.token.or(server.token);
        }
        Ok(client)
    }

    /// The same server, with this name for the caller in its log.
    pub fn named(&self, caller: &str) -> Self {
        Self::new(&self.origin, self.token.clone(), caller)
    }

    pub fn is_for(&self, url: &str) -> bool {
        url.strip_suffix("/mcp") == Some(&self.origin.replace("localhost", "127.0.0.1"))
    }

    /// Sends one MCP request, and waits for its result.
    pub fn request(&self, method: &str, params: Value) -> anyhow::Result<Value> {
        self.wait(TIMEOUT, self.send(method, params, |_| ()))
    }

    pub fn call(&self, tool: &str, arguments: Value) -> anyhow::Result<Answer> {
        let mut result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let answer = self.envelope(result.get_mut("structuredContent").map(Value::take).unwrap_or_default())?;
        let pictures = pictures_in(&result["content"], &answer);
        Ok(answer.showing(pictures))
    }

    /// Sends an operator's request. `action` is the last part of its route, such as `go`.
    pub fn operate(&self, action: &str, operator_key: &str, body: &Value) -> anyhow::Result<Answer> {
        let request = self.post(&format!("/operator/{action}"), Some(operator_key), body)?;
        self.envelope(self.wait(OPERATOR_TIMEOUT, async { self.open(request).await?.expect().await })?)
    }

    fn envelope(&self, reply: Value) -> anyhow::Result<Answer> {
        Answer::from_json(reply).with_context(|| self.not_reins())
    }

    fn not_reins(&self) -> String {
        format!("What answers at {} is not reins", self.origin)
    }

    /// Runs a request to its end. It blocks this thread, which must not be one of a runtime's.
    fn wait<T>(&self, timeout: Duration, request: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(async { tokio::time::timeout(timeout, request).await });
        // A name lookup that hangs must not keep the program.
        runtime.shutdown_background();
        result.unwrap_or_else(|_| Err(self.unanswered("timeout")))
    }
}

fn fit_for_header(text: &str) -> String {
    text.chars().filter(|letter| letter.is_ascii_graphic() || *letter == ' ').collect::<String>().trim().to_owned()
}

/// A result's images, which come in the order of the envelope's `artifacts`.
fn pictures_in(content: &Value, answer: &Answer) -> Vec<Attachment> {
    let images = content.as_array().into_iter().flatten().filter(|block| block["type"] == "image");
    let picture = |(index, image): (usize, &Value)| {
        let view = answer.get("pictures")[index]["view"].as_str().or(answer.get("camera").as_str());
        Some(Attachment {
            view: view.unwrap_or_default().to_owned(),
            path: answer.get("artifacts")[index].as_str().map(Into::into),
            jpeg: BASE64_STANDARD.decode(image["data"].as_str()?).ok()?.into(),
        })
    };
    images.enumerate().filter_map(picture).collect()
}

/// The picture at its full size if the server's file is within reach, and otherwise the copy that it sent.
pub fn best_jpeg(picture: &Attachment) -> Vec<u8> {
    let file = picture.path.as_ref().filter(|path| path.is_file()).and_then(|path| std::fs::read(path).ok());
    file.unwrap_or_else(|| picture.jpeg.to_vec())
}
