//! The arm's servos, by the names and IDs that LeRobot gives them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Servo {
    ShoulderPan,
    ShoulderLift,
    ElbowFlex,
    WristFlex,
    WristRoll,
    Gripper,
}

impl Servo {
    pub const JOINTS: [Self; 5] =
        [Self::ShoulderPan, Self::ShoulderLift, Self::ElbowFlex, Self::WristFlex, Self::WristRoll];
    pub const ALL: [Self; 6] =
        [Self::ShoulderPan, Self::ShoulderLift, Self::ElbowFlex, Self::WristFlex, Self::WristRoll, Self::Gripper];

    pub const fn index(self) -> usize {
        self as usize
    }

    pub const fn id(self) -> u8 {
        self as u8 + 1
    }

    /// Whether gravity loads the joint. Pan turns about the vertical, and roll about the gripper's own middle.
    pub const fn bears_weight(self) -> bool {
        matches!(self, Self::ShoulderLift | Self::ElbowFlex | Self::WristFlex)
    }

    /// Its name in messages: "elbow_flex (servo 3)".
    pub fn label(self) -> String {
        format!("{self} (servo {})", self.id())
    }
}
