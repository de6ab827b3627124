//! The robot, as any agent has it: through `/mcp`, with the agent token at most.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::client::Client;
use crate::llm::{Part, SchemaFormat};
use crate::tools::Answer;

/// How the audit log names the caller.
const NAME: &str = "reins-agent-loop";

pub struct RobotClient {
    server: Client,
}

/// What the server lists just now. A skill or a switch can change it.
pub struct Listing(pub Vec<Value>);

pub struct Heard {
    pub answer: Answer,
    /// The pictures, with their captions.
    pub sights: Vec<Part>,
}

impl RobotClient {
    pub fn new(server: &Client) -> Self {
        Self { server: server.named(NAME) }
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
            Some(data) => {
                Some(Part::Image { mime_type: block["mimeType"].as_str()?.to_owned(), base64: data.to_owned() })
            }
            None => block["text"].as_str().map(|text| Part::Text(text.to_owned())),
        };
        // The first block is the envelope again.
        let sights = result["content"].as_array().into_iter().flatten().skip(1).filter_map(sight).collect();
        Ok(Heard { answer, sights })
    }

    async fn request(&self, method: &str, params: Value) -> Result<Value> {
        self.server.send(method, params, |_| ()).await
    }
}

impl Listing {
    pub fn only_reads(&self, name: &str) -> bool {
        self.0
            .iter()
            .any(|listed| SchemaFormat::plain_name(listed) == name && listed["annotations"]["readOnlyHint"] == true)
    }
}
