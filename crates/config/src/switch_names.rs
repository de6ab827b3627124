//! The operator's switches: one for each tool, and one each for the arm and the wheels as wholes.

use std::str::FromStr;

use reins_core::{Device, Switch};
use reins_model::Motion;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use super::{Group, ToolName};

/// A device whose switch governs all that moves it, whatever the tool.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, EnumIter, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Whole {
    Arm,
    Wheels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SwitchName {
    Tool(ToolName),
    Whole(Whole),
}

impl Whole {
    pub fn switch(self) -> Switch {
        Switch(self.into())
    }

    /// The whole that this tool moves.
    pub fn moved_by(tool: ToolName) -> Option<Self> {
        use ToolName::*;
        match tool {
            Drive | Steer | DriveDistance | DriveStep | NavigateTo | FollowLine => Some(Self::Wheels),
            SaveRoutine => None,
            _ => (tool.group() == Some(Group::Arm)).then_some(Self::Arm),
        }
    }

    fn device(self) -> Device {
        if self == Self::Arm { Device::Arm } else { Device::Base }
    }
}

impl SwitchName {
    pub fn switch(self) -> Switch {
        match self {
            Self::Tool(tool) => tool.switch(),
            Self::Whole(whole) => whole.switch(),
        }
    }

    /// The switches that govern a motion: its tools', and then its whole's.
    pub fn governing(motion: &Motion) -> Vec<Switch> {
        let wholes = Whole::iter().filter(|whole| motion.devices().contains(&whole.device()));
        ToolName::governing(motion).into_iter().map(ToolName::switch).chain(wholes.map(Whole::switch)).collect()
    }

    /// The switches that a GO allows when it is only for this tool, group or whole.
    pub fn allowed_by(name: &str) -> Option<Vec<Switch>> {
        let (group, whole) = (name.parse::<Group>().ok(), name.parse::<Whole>().ok());
        let is_named = |tool: &ToolName| {
            <&str>::from(tool) == name
                || (group.is_some() && tool.group() == group)
                || (whole.is_some() && Whole::moved_by(*tool) == whole)
        };
        let mut tools = Vec::from_iter(ToolName::iter().filter(is_named));
        // A sweep moves the head and nothing else.
        tools.extend(tools.contains(&ToolName::Head).then_some(ToolName::Perceive));
        let switches = tools.iter().flat_map(|&tool| [Some(tool.switch()), Whole::moved_by(tool).map(Whole::switch)]);
        Some(Vec::from_iter(switches.flatten())).filter(|switches| !switches.is_empty())
    }
}

impl FromStr for SwitchName {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        name.parse().map(Self::Tool).or_else(|_| name.parse().map(Self::Whole))
    }
}
