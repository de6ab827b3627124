//! The list of tools, as each API for models wants it.

use serde_json::{Value, json};
use strum::{EnumString, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum SchemaFormat {
    Mcp,
    /// The Messages API.
    Anthropic,
    /// The Chat Completions API.
    Openai,
}

impl SchemaFormat {
    /// A tool's name with `_` for `.`, since neither API takes a dot. The server answers to this spelling too.
    pub fn plain_name(listed: &Value) -> String {
        listed["name"].as_str().unwrap_or_default().replace('.', "_")
    }

    /// Converts the `tools` of a `tools/list` to the `tools` of a request in this format.
    pub fn render(self, listed: &[Value]) -> Value {
        let convert = |tool: &Value| {
            let name = Self::plain_name(tool);
            let (description, schema) = (&tool["description"], &tool["inputSchema"]);
            match self {
                Self::Mcp => tool.clone(),
                Self::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
                Self::Openai => {
                    json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
                }
            }
        };
        listed.iter().map(convert).collect()
    }
}
