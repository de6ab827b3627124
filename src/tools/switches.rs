//! The operator's switches for each tool, and for the arm and the wheels. The core enforces them; here they are stored and made known.

use serde::Serialize;
use strum::IntoEnumIterator;

use super::Toolbox;
use crate::config::{Group, SwitchName, ToolName, Whole};
use crate::model::{Call, Code, Refusal, shortened};
use crate::robot::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ToolSwitch {
    pub name: SwitchName,
    pub group: Option<Group>,
    pub on: bool,
    /// The whole that it moves, or that it is.
    pub whole: Option<Whole>,
    /// Whether it cannot be changed: it is off by the config, or on because it ends motion.
    pub locked: bool,
}

impl Toolbox {
    /// The switch of each tool that this robot's hardware can serve, and then of each whole that it has.
    pub fn switches(&self) -> Vec<ToolSwitch> {
        let stream = self.robot().limits().arm.as_ref().map(|_| ToolName::Stream);
        let tools = || self.registry.tools.iter().map(|tool| tool.name).chain(stream);
        let wholes = Whole::iter().filter(|&whole| tools().any(|tool| Whole::moved_by(tool) == Some(whole)));
        let names = tools().map(|tool| (SwitchName::Tool(tool), tool.group(), Whole::moved_by(tool)));
        let names = names.chain(wholes.map(|whole| (SwitchName::Whole(whole), None, Some(whole))));
        self.robot().with_switches(|switches| {
            let row = |(name, group, whole): (SwitchName, _, _)| ToolSwitch {
                name,
                group,
                whole,
                on: switches.is_on(name.switch()),
                locked: switches.is_locked(name.switch()),
            };
            names.map(row).collect()
        })
    }

    /// Sets the switch of a tool or a whole. It takes effect at once, then waits for the disk.
    pub fn switch(&self, operator: &Operator, call: &Call, name: &str, on: bool) -> Result<String, Refusal> {
        let known = Vec::from_iter(self.switches().iter().map(|row| row.name.switch()));
        let of_tool = self.registry.find(name).map(|entry| entry.tool.name.switch());
        let Some(switch) = of_tool.or(known.iter().copied().find(|switch| switch.0 == name)) else {
            let names = Vec::from_iter(known.iter().map(|switch| switch.0)).join(", ");
            let message = format!("This robot has no tool {:?}. Its switches are {names}.", shortened(name, 60));
            return Err(Refusal::new(Code::UnknownTool, message));
        };
        let done = operator.switch(call, switch, on)?;
        self.relist();
        // Read under the folder's lock, so that the last to write writes the latest.
        if let Some(folder) = self.folder.lock().as_ref() {
            let off = self.robot().with_switches(|switches| {
                switches.switched_off().iter().filter_map(|switch| switch.0.parse().ok()).collect()
            });
            folder.store_switched_off(off).map_err(|error| {
                Refusal::new(Code::Device, format!("{done}, but only until a restart: it cannot be stored ({error})."))
            })?;
        }
        Ok(done)
    }
}
