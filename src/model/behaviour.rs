//! Motions of many steps, and what they have to say afterwards.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Device, ToolName};

/// It is one command, with one outcome. Its steps pass the same gate, and are not logged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Behaviour {
    DriveDistance(Stretch),
}

/// A length of travel at one steering angle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    pub distance: f64,
    /// Negative in reverse.
    pub speed: f64,
    pub steering: f64,
}

impl Behaviour {
    /// The one switch that governs it. Its steps need no other.
    pub fn tool(&self) -> ToolName {
        match self {
            Self::DriveDistance(_) => ToolName::DriveDistance,
        }
    }

    /// What it holds from its first step to its last. It can move nothing else.
    pub fn devices(&self) -> &'static [Device] {
        match self {
            Self::DriveDistance(_) => &[Device::Base],
        }
    }
}

/// How a behaviour went, in the words and units of its tool's answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub message: String,
    /// What the answer adds. An object.
    pub fields: Value,
}

impl Report {
    pub fn new(message: impl Into<String>, fields: Value) -> Self {
        Self { message: message.into(), fields }
    }
}
