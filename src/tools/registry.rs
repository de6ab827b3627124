//! Every name that a robot answers to, and which of them are listed.

use serde_json::{Value, json};

use super::annotations::{Hints, title};
use super::tool::object_schema;
use super::vocabulary::{self, Translation, Wording};
use super::{Action, Parameter, Tool, table};
use crate::config::{Config, ToolName, Vocabulary};
use crate::model::Limits;

pub struct ToolRegistry {
    pub(super) tools: Vec<Tool>,
    translations: Vec<Translation>,
    vocabulary: Vocabulary,
    /// Whether a tool group is closed until a skill opens it.
    pub(super) gated: bool,
    has_chat: bool,
}

/// A tool under one of its names.
#[derive(Clone, Copy)]
pub struct Registration<'a> {
    pub name: &'static str,
    pub tool: &'a Tool,
    translation: Option<&'a Translation>,
    has_chat: bool,
}

impl ToolRegistry {
    pub fn new(limits: &Limits, config: &Config) -> Self {
        let tools = table(limits);
        let translations = vocabulary::translations(limits, &tools);
        let (vocabulary, gated) = (config.tools.vocabulary, config.skills.gate_tools);
        Self { tools, translations, vocabulary, gated, has_chat: limits.has_chat }
    }

    /// The `tools/list` of a server that has just started with this config.
    pub fn listing_for(config: &Config) -> Vec<Value> {
        let (registry, off) = (Self::new(&config.limits(), config), config.tools.disabled_tools());
        let is_open = |tool: ToolName| !off.contains(&tool) && (!registry.gated || tool.group().is_none());
        registry.listed(is_open).iter().map(Registration::to_mcp).collect()
    }

    pub(super) fn find(&self, name: &str) -> Option<Registration<'_>> {
        self.entries().find(|entry| vocabulary::answers_to(entry.name, name))
    }

    pub(super) fn listed(&self, is_open: impl Fn(ToolName) -> bool) -> Vec<Registration<'_>> {
        let in_vocabulary = |entry: &Registration| match (entry.translation, entry.tool.name) {
            (Some(translation), _) => translation.vocabulary == self.vocabulary,
            (None, ToolName::Stop | ToolName::GetStatus) => true,
            (None, ToolName::Halt) if self.gated => true,
            // Without the skill tools, nothing would ever open a gate.
            (None, _) => {
                self.vocabulary == Vocabulary::Reins
                    || (self.gated
                        && matches!(entry.tool.action, Action::Skills(_))
                        && entry.tool.name.group().is_none())
            }
        };
        self.entries().filter(|entry| in_vocabulary(entry) && is_open(entry.tool.name)).collect()
    }

    fn entries(&self) -> impl Iterator<Item = Registration<'_>> {
        let registration = |name, tool, translation| Registration { name, tool, translation, has_chat: self.has_chat };
        let own = self.tools.iter().map(move |tool| registration(tool.name.into(), tool, None));
        own.chain(self.translations.iter().filter_map(move |translation| {
            let tool = self.tools.iter().find(|tool| tool.name == translation.onto)?;
            Some(registration(translation.name, tool, Some(translation)))
        }))
    }
}

impl<'a> Registration<'a> {
    pub(super) fn wording(&self) -> Option<&'a Wording> {
        self.translation?.wording.as_ref()
    }

    pub(super) fn parameters(&self) -> &'a [Parameter] {
        self.wording().map_or(&self.tool.parameters, |wording| &wording.parameters)
    }

    /// The tool as `tools/list` shows it.
    pub fn to_mcp(&self) -> Value {
        let (description, schema) = match self.wording() {
            Some(wording) => (&wording.description, object_schema(&wording.parameters, true)),
            None => (&self.tool.description, self.tool.input_schema()),
        };
        let (title, hints) = (title(self.tool.name), Hints::of(self.tool, self.has_chat));
        json!({"name": self.name, "title": title, "description": description, "inputSchema": schema, "annotations": hints})
    }
}
