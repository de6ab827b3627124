//! The `notices` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NoticesConfig {
    /// OpenClaw's channel for notices and published pictures, such as `telegram`. Unset, no chat gets any.
    pub channel: Option<String>,
    /// Whom that channel sends them to. Put a phone number in quotes, or it loses its plus.
    pub target: Option<String>,
    /// How to run OpenClaw. `message send` and its flags are added.
    #[schemars(length(min = 1))]
    pub openclaw: Vec<String>,
    /// A command that says its last argument aloud, such as `[espeak-ng]`. It speaks warnings, and gives agents the tool `say`.
    pub voice: Vec<String>,
    /// The volume that is set before speaking, on a car with a Robot HAT.
    #[schemars(range(min = 0, max = 100))]
    pub volume_percent: u8,
    /// The ALSA control that has that volume. SunFounder's `i2samp.sh` makes this one.
    pub mixer: String,
    /// A command that takes longer than this many seconds is ended.
    #[schemars(range(min = 0.1, max = 600))]
    pub timeout_s: f64,
}

impl Default for NoticesConfig {
    fn default() -> Self {
        Self {
            channel: None,
            target: None,
            openclaw: vec!["openclaw".to_owned()],
            voice: Vec::new(),
            volume_percent: 80,
            mixer: "robot-hat speaker".to_owned(),
            timeout_s: 120.0,
        }
    }
}

impl NoticesConfig {
    pub(super) fn problems(&self) -> Vec<Problem> {
        match (&self.channel, &self.target) {
            (Some(_), None) => vec![Problem::new("notices.target", "is needed beside notices.channel")],
            (None, Some(_)) => vec![Problem::new("notices.channel", "is needed beside notices.target")],
            _ => Vec::new(),
        }
    }
}
