//! The `skills` section.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SkillsConfig {
    /// Folders of further skills, in either layout. One with a shipped skill's id replaces it.
    pub dirs: Vec<PathBuf>,
    /// Agents see and call a group of tools only while a skill that opens it is active.
    pub gate_tools: bool,
}
