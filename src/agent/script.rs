//! A model that says what a file says, for trying the loop with no provider.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::config::{Problem, Settings, read_text, yaml};
use crate::llm::{Chat, Message, Reply, ToolCall};
use crate::model::shortened;

#[derive(Deserialize, JsonSchema)]
pub struct Script {
    #[serde(default, rename = "version")]
    #[schemars(range(min = 1, max = 1))]
    _version: Option<u32>,
    #[schemars(length(min = 1))]
    turns: Vec<ScriptedTurn>,
    /// Begin again after the last turn.
    #[serde(default)]
    repeat: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ScriptedTurn {
    /// Text that an answer to the turn before must hold.
    expect: Option<String>,
    say: Option<String>,
    calls: Vec<ScriptedCall>,
}

#[derive(Deserialize, JsonSchema)]
struct ScriptedCall {
    tool: String,
    /// Text stands for what a model wrote, be it JSON or not.
    #[serde(default)]
    arguments: Value,
}

impl Settings for Script {
    fn problems(&self) -> Vec<Problem> {
        let early = self.turns.iter().rev().skip(1).any(|turn| turn.calls.is_empty());
        Vec::from_iter(
            early.then(|| Problem::new("turns", "a turn with no calls ends the run, so it must be the last")),
        )
    }
}

impl Script {
    pub fn load(path: &Path) -> Result<Self> {
        let text = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(yaml::parse(&path.display().to_string(), &text, &[])?)
    }

    /// The scripted reply for a turn. `turn` counts from 1.
    pub(super) fn reply(&self, turn: u32, chat: &Chat) -> Result<Reply> {
        let index = turn as usize - 1;
        let index = if self.repeat { index % self.turns.len() } else { index };
        let Some(ScriptedTurn { expect, say, calls }) = self.turns.get(index) else {
            bail!("The script has no turn {turn}. End it with a turn that has no calls");
        };
        if let Some(expected) = expect {
            let last = chat.messages.iter().rev().find_map(|message| match message {
                Message::ToolResults(results) => Some(results),
                _ => None,
            });
            let heard: String = last.into_iter().flatten().map(|result| result.text.as_str()).collect();
            ensure!(heard.contains(expected), "Turn {turn} expects {expected:?}, but heard {}", shortened(&heard, 600));
        }
        let call = |(index, it): (usize, &ScriptedCall)| {
            ToolCall::new(&format!("call_{turn}_{index}"), &it.tool, &it.arguments)
        };
        let text = say.as_deref().unwrap_or_default().trim().to_owned();
        Ok(Reply { text, calls: calls.iter().enumerate().map(call).collect(), ..Reply::default() })
    }
}
