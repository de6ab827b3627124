//! The `skills` section.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SkillsConfig {
    /// Folders of your own skills, as `SKILL.md` files or with a `skills_list.json`. One with a shipped skill's id
    /// replaces it.
    pub dirs: Vec<PathBuf>,
    /// Agents see and call a group of tools only while an active skill lists that group in `cap_groups`.
    pub gate_tools: bool,
}
