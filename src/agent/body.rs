//! The robot, as any agent has it: through `/mcp`, with the agent token at most.

use anyhow::{Context, Result};
use genai::chat::{ContentPart, Tool};
use serde_json::{Value, json};

use crate::client::{Client, Link};
use crate::mcp::SchemaFormat;
use crate::tools::Answer;

/// How the audit log names the caller.
const NAME: &str = "reins-agent-loop";

pub struct Body {
    link: Link,
    server: Client,
}

/// What the server lists just now. A skill or a switch can change it.
pub struct Listing(Vec<Value>);

pub struct Heard {
    pub answer: Answer,
    /// The pictures, with their captions.
    pub sights: Vec<ContentPart>,
}

impl Body {
    pub fn new(server: Client) -> Result<Self> {
        Ok(Self { link: Link::new()?, server })
    }

    /// What the server tells every agent.
    pub async fn instructions(&self) -> Result<String> {
        let client = json!({"name": NAME, "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        Ok(self.request("initialize", hello).await?["instructions"].as_str().unwrap_or_default().to_owned())
    }

    pub async fn listing(&self) -> Result<Listing> {
        let listed = self.request("tools/list", json!({})).await?;
        Ok(Listing(listed["tools"].as_array().context("The server sent no list of tools")?.clone()))
    }

    /// Dropping this hangs up, which ends its motion.
    pub async fn call(&self, tool: &str, arguments: &Value) -> Result<Heard> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments})).await?;
        let answer = Answer::from_json(result["structuredContent"].clone()).context("The server is not reins")?;
        let sight = |block: &Value| match block["data"].as_str() {
            Some(data) => Some(ContentPart::from_binary_base64(block["mimeType"].as_str()?, data, None)),
            None => block["text"].as_str().map(ContentPart::from_text),
        };
        // The first block is the envelope again.
        let sights = result["content"].as_array().into_iter().flatten().skip(1).filter_map(sight).collect();
        Ok(Heard { answer, sights })
    }

    async fn request(&self, method: &str, params: Value) -> Result<Value> {
        self.link.request(&self.server, NAME, method, params).await
    }
}

impl Listing {
    pub fn for_model(&self) -> Vec<Tool> {
        let tool = |listed: &Value| {
            let tool = Tool::new(SchemaFormat::plain_name(listed)).with_schema(listed["inputSchema"].clone());
            tool.with_description(listed["description"].as_str().unwrap_or_default())
        };
        self.0.iter().map(tool).collect()
    }

    pub fn only_reads(&self, name: &str) -> bool {
        self.hint(name, "readOnlyHint") == Some(true)
    }

    /// Under any vocabulary's name.
    pub fn ends_motion(&self, name: &str) -> bool {
        matches!(name, "stop" | "halt")
            || (self.hint(name, "destructiveHint"), self.hint(name, "idempotentHint")) == (Some(false), Some(true))
    }

    fn hint(&self, name: &str, hint: &str) -> Option<bool> {
        self.0.iter().find(|listed| SchemaFormat::plain_name(listed) == name)?["annotations"][hint].as_bool()
    }
}
