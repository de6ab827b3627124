//! The operator's switch for each tool. The core enforces it; here it is stored and made known.

use serde::Serialize;

use super::Toolbox;
use crate::config::{Group, ToolName};
use crate::model::{Call, Code, Refusal, shortened};
use crate::robot::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ToolSwitch {
    pub name: ToolName,
    pub group: Option<Group>,
    pub on: bool,
    /// Whether it cannot be changed: it is off by the config, or on because it ends motion.
    pub locked: bool,
}

impl Toolbox {
    /// The switch of each tool that this robot's hardware can serve.
    pub fn switches(&self) -> Vec<ToolSwitch> {
        let names = self.registry.tools.iter().map(|tool| tool.name);
        self.robot().with_switches(|switches| {
            let row = |name: ToolName| ToolSwitch {
                name,
                group: name.group(),
                on: switches.is_on(name.switch()),
                locked: switches.is_locked(name.switch()),
            };
            names.map(row).collect()
        })
    }

    /// Sets a tool's switch. It takes effect at once, then waits for the disk.
    pub fn switch(&self, operator: &Operator, call: &Call, name: &str, on: bool) -> Result<String, Refusal> {
        let Some(entry) = self.registry.find(name) else {
            let names: Vec<&str> = self.registry.tools.iter().map(|tool| tool.name.into()).collect();
            let message =
                format!("This robot has no tool {:?}. Its tools are {}.", shortened(name, 60), names.join(", "));
            return Err(Refusal::new(Code::UnknownTool, message));
        };
        let done = operator.switch(call, entry.tool.name.switch(), on)?;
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
