//! Which tools are on. The config locks tools off, and the operator switches the rest.

use std::collections::BTreeSet;

use crate::model::{Code, Refusal, ToolName};

pub struct Switches {
    disabled: BTreeSet<ToolName>,
    switched_off: BTreeSet<ToolName>,
}

impl Switches {
    pub fn new(disabled: &[ToolName]) -> Self {
        let disabled = disabled.iter().copied().filter(|tool| tool.can_be_disabled()).collect();
        Self { disabled, switched_off: BTreeSet::new() }
    }

    pub fn is_on(&self, tool: ToolName) -> bool {
        !self.disabled.contains(&tool) && !self.switched_off.contains(&tool)
    }

    /// The operator cannot change it.
    pub fn is_locked(&self, tool: ToolName) -> bool {
        self.disabled.contains(&tool) || !tool.can_be_disabled()
    }

    /// By the operator, whatever the config says.
    pub fn switched_off(&self) -> &BTreeSet<ToolName> {
        &self.switched_off
    }

    pub(super) fn set(&mut self, tool: ToolName, on: bool) -> Result<(), Refusal> {
        if !on && !tool.can_be_disabled() {
            return Err(Refusal::new(Code::Rule, format!("{tool} ends motion, so it cannot be switched off.")));
        }
        if on && self.disabled.contains(&tool) {
            let message = format!("{tool} is locked off by tools.disabled. Change the config, and restart the server.");
            return Err(Refusal::new(Code::Disabled, message));
        }
        if on {
            self.switched_off.remove(&tool);
        } else {
            self.switched_off.insert(tool);
        }
        Ok(())
    }

    pub fn check(&self, tools: impl IntoIterator<Item = ToolName>) -> Result<(), Refusal> {
        let Some(tool) = tools.into_iter().find(|tool| !self.is_on(*tool)) else { return Ok(()) };
        let message = format!("{tool} is switched off on this robot. Do not work around that; tell the user.");
        Err(Refusal::new(Code::Disabled, message))
    }
}
