//! What a running robot offers at this moment: its tool registry, less what is switched off or gated.

use serde_json::Value;
use tokio::sync::watch;

use super::skills::suits;
use super::{Action, Registration, Tool, Toolbox};
use crate::config::{ToolName, Whole};
use crate::model::{Caller, Code, Refusal, Source, misspelt, shortened};

impl Toolbox {
    /// The tools that are switched on, whatever the vocabulary and the skills.
    pub fn listed(&self) -> impl Iterator<Item = &Tool> {
        self.registry.tools.iter().filter(|tool| self.check_switches(tool.name).is_ok())
    }

    /// What agents are shown.
    pub fn offered(&self) -> Vec<Registration<'_>> {
        self.registry.listed(|tool| self.check_switches(tool).is_ok() && self.is_ungated(tool))
    }

    /// The `tools` of `tools/list`.
    pub fn listing(&self) -> Vec<Value> {
        self.offered().iter().map(Registration::to_mcp).collect()
    }

    /// Tells clients if the list of tools has changed. Call it after whatever may have changed the list.
    pub fn relist(&self) {
        self.offered_names.send_if_modified(|names| {
            let now = self.names();
            std::mem::replace(names, now.clone()) != now
        });
    }

    pub fn list_changes(&self) -> watch::Receiver<Vec<&'static str>> {
        self.offered_names.subscribe()
    }

    /// The tool of this name in any vocabulary, if it is switched on.
    pub fn find(&self, name: &str) -> Result<&Tool, Refusal> {
        self.entry(name).map(|entry| entry.tool)
    }

    /// Whether this names the stop that latches.
    pub fn latches(&self, name: &str) -> bool {
        self.registry.find(name).is_some_and(|entry| entry.tool.name == ToolName::Stop)
    }

    /// Whether this names a tool that waits for nothing.
    pub fn answers_at_once(&self, name: &str) -> bool {
        self.registry.find(name).is_some_and(|entry| matches!(entry.tool.action, Action::Read(_)))
    }

    /// The tool, if this caller may use it. Skills gate only agents: a ROS node or the operator has read no skill.
    pub(super) fn entry_for(&self, caller: &Caller, name: &str) -> Result<Registration<'_>, Refusal> {
        let entry = self.entry(name)?;
        if !matches!(caller.source, Source::Mcp | Source::Cli) || self.is_ungated(entry.tool.name) {
            return Ok(entry);
        }
        let skills = self.skills().all();
        let opening = skills
            .iter()
            .map(|(skill, _)| skill)
            .filter(|skill| suits(self, skill) && skill.groups().any(|group| entry.tool.name.group() == Some(group)));
        let cure = match opening.map(|skill| skill.id.as_str()).collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => "No skill on this robot opens it; tell the user.".to_owned(),
            ids => format!("Call activate_skill with one of: {ids}."),
        };
        Err(Refusal::new(Code::Disabled, format!("{name} is closed until a skill that opens it is active. {cure}")))
    }

    fn entry(&self, name: &str) -> Result<Registration<'_>, Refusal> {
        let Some(entry) = self.registry.find(name) else {
            let names = self.names();
            let near = misspelt(name, names.iter().copied()).map(|near| format!(" The nearest is {near}."));
            let why = if super::vision::is_for_cameras(name) { ", because it lacks the camera for it" } else { "" };
            let message = format!(
                "This robot has no tool {:?}{why}.{} Call one of: {}.",
                shortened(name, 60),
                near.unwrap_or_default(),
                names.join(", ")
            );
            return Err(Refusal::new(Code::UnknownTool, message));
        };
        self.check_switches(entry.tool.name).map(|()| entry)
    }

    /// Checks a tool's own switch, and that of the whole which it moves.
    pub(super) fn check_switches(&self, tool: ToolName) -> Result<(), Refusal> {
        let mut switches = [tool.switch()].into_iter().chain(Whole::moved_by(tool).map(Whole::switch));
        switches.try_for_each(|switch| self.robot().check_enabled(switch))
    }

    fn names(&self) -> Vec<&'static str> {
        self.offered().iter().map(|entry| entry.name).collect()
    }

    fn is_ungated(&self, tool: ToolName) -> bool {
        !self.registry.gated || tool.group().is_none_or(|group| self.skills().opens(group))
    }
}
