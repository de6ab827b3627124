//! The names of the tools. They live here because the core applies the switches to every source.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolName {
    GetStatus,
    Stop,
    Halt,
    MoveToPose,
    MoveJoints,
    OpenGripper,
    CloseGripper,
    GoHome,
    Park,
    Drive,
    Steer,
    Head,
    Ultrasonic,
    DriveDistance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Arm,
    Base,
}

impl ToolName {
    pub fn group(self) -> Option<Group> {
        use ToolName::*;
        match self {
            GetStatus | Stop | Halt => None,
            MoveToPose | MoveJoints | OpenGripper | CloseGripper | GoHome | Park => Some(Group::Arm),
            Drive | Steer | Head | Ultrasonic | DriveDistance => Some(Group::Base),
        }
    }

    /// Nothing may take away a way to end motion.
    pub fn can_be_disabled(self) -> bool {
        !matches!(self, Self::Stop | Self::Halt)
    }
}
