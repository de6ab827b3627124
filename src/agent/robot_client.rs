//! The robot, as any agent has it: through `/mcp`, with the agent token at most.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::client::Client;
use crate::llm::Part;
use crate::tools::Answer;

/// How the audit log names the caller.
const NAME: &str = "reins-agent-loop";

pub struct RobotClient(Client);

pub struct CallResult {
    pub answer: Answer,
    /// The pictures, with their captions.
    pub pictures: Vec<Part>,
}

impl RobotClient {
    pub fn new(server: &Client) -> Self {
        Self(server.named(NAME))
    }

    /// Fetches the instructions that the server gives every agent.
    pub async fn instructions(&self) -> Result<String> {
        let client = json!({"name": NAME, "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        Ok(self.request("initialize", hello).await?["instructions"].as_str().unwrap_or_default().to_owned())
    }

    /// The tools that the server lists just now. A skill or a switch can change them.
    pub async fn tools(&self) -> Result<Vec<Value>> {
        let listed = self.request("tools/list", json!({})).await?;
        listed["tools"].as_array().cloned().context("The server sent no list of tools")
    }

    /// Calls a tool. Dropping the future hangs up, which ends the call's motion.
    pub async fn call(&self, tool: &str, arguments: &Value) -> Result<CallResult> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments})).await?;
        let answer = Answer::from_json(result["structuredContent"].clone()).context("The server is not reins")?;
        let picture = |block: &Value| match block["data"].as_str() {
            Some(data) => {
                Some(Part::Image { mime_type: block["mimeType"].as_str()?.to_owned(), base64: data.to_owned() })
            }
            None => block["text"].as_str().map(|text| Part::Text(text.to_owned())),
        };
        // The first block is the envelope again.
        let pictures = result["content"].as_array().into_iter().flatten().skip(1).filter_map(picture).collect();
        Ok(CallResult { answer, pictures })
    }

    async fn request(&self, method: &str, params: Value) -> Result<Value> {
        self.0.send(method, params, |_| ()).await
    }
}
