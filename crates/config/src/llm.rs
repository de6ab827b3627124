//! Which language model to ask: the `describe` section, and the flags of `reins agent`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LlmConfig {
    /// The vision model that `perceive` asks: `anthropic/NAME`, or `openai/NAME` for any OpenAI-compatible API.
    /// Pictures go to it. Unset, `describe` is refused.
    pub model: Option<String>,
    /// The API's address, such as `http://localhost:11434/v1`. Unset, it is `ANTHROPIC_BASE_URL` or
    /// `OPENAI_BASE_URL`, or else the provider's own.
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key. Unset, it is `ANTHROPIC_API_KEY` or `OPENAI_API_KEY`.
    pub key_env: Option<String>,
    /// How long the model may take, in seconds. `tools.max_seconds` also applies.
    #[schemars(range(min = 0.1, max = 3600))]
    pub timeout_s: f64,
}

impl Default for LlmConfig {
    fn default() -> Self {
        Self { model: None, base_url: None, key_env: None, timeout_s: 30.0 }
    }
}
