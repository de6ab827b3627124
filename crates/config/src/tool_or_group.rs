//! A name that `tools.disabled` takes: a tool's, or a group's.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use strum::{IntoEnumIterator, VariantNames};

use super::{Group, ToolName};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ToolOrGroup {
    Tool(ToolName),
    Group(Group),
}

impl ToolOrGroup {
    /// The tools that it names. A group takes with it the tools of other groups that cannot work without it.
    pub fn tools(self) -> impl Iterator<Item = ToolName> {
        ToolName::iter().filter(move |tool| match self {
            Self::Tool(named) => *tool == named,
            Self::Group(group) => [tool.group(), tool.also_needs()].contains(&Some(group)),
        })
    }
}

/// One flat list of names, so that a misspelt one is told its nearest.
impl JsonSchema for ToolOrGroup {
    fn schema_name() -> Cow<'static, str> {
        "ToolOrGroup".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<&str> = Group::VARIANTS.iter().copied().chain(ToolName::iter().map(Into::into)).collect();
        json_schema!({"type": "string", "enum": names})
    }
}
