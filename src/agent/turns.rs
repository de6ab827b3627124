//! The loop: ask the model, make its calls, and tell it how they ended.

use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;

use super::conversation::Conversation;
use super::robot_client::{CallResult, RobotClient};
use super::script::Script;
use crate::llm::{Llm, Part, SchemaFormat, ToolCall, ToolResult};
use crate::model::{Code, Refusal, printable, shortened};
use crate::tools::{Answer, ends_motion};

const MAX_CALLS_A_TURN: usize = 16;
const MAX_SHOWN: usize = 200;

pub enum Model {
    Provider(Box<Llm>),
    Scripted(Script),
}

/// What `reins agent` is asked to do.
pub struct AgentOptions {
    pub request: String,
    pub model: Model,
    pub max_turns: u32,
    pub shows_pictures: bool,
}

#[derive(Default, Serialize)]
pub struct Tally {
    turns: u32,
    calls: u64,
    refused: u64,
    tokens: u64,
}

pub struct Turns<'a> {
    pub options: &'a AgentOptions,
    pub robot: &'a RobotClient,
    pub tell: &'a dyn Fn(&str),
    pub tally: Tally,
}

impl Turns<'_> {
    /// Runs turns until the model calls no tool, and returns its last text.
    pub async fn run(&mut self) -> Result<String> {
        let AgentOptions { request, model, max_turns, .. } = self.options;
        let mut conversation = Conversation::new(request, &self.robot.instructions().await?, *max_turns);
        for turn in 1..=*max_turns {
            let tools = self.robot.tools().await?;
            let request = conversation.with_tools(tools.clone());
            let reply = match model {
                Model::Provider(llm) => llm.ask(request, Duration::MAX).await?,
                Model::Scripted(script) => script.reply(turn, request)?,
            };
            self.tally.turns = turn;
            self.tally.tokens = self.tally.tokens.saturating_add(reply.tokens);
            // Each line is labelled, so that no words of the model can pass for the robot's.
            reply.text.lines().for_each(|line| (self.tell)(&format!("model  {}", printable(line))));
            if reply.calls.is_empty() {
                return Ok(reply.text);
            }
            let (answers, pictures) = self.make_calls(&reply.calls, &tools).await?;
            conversation.add_turn(reply, answers, pictures);
        }
        let message = format!("The model has not finished after {max_turns} turns. --max-turns allows more.");
        bail!(Refusal::new(Code::RateLimited, message))
    }

    async fn make_calls(&mut self, calls: &[ToolCall], tools: &[Value]) -> Result<(Vec<ToolResult>, Vec<Part>)> {
        let (mut answers, mut shown, mut any_failed) = (Vec::new(), Vec::new(), false);
        for (index, call) in calls.iter().enumerate() {
            let ToolCall { id, name, arguments } = call;
            (self.tell)(&format!("call   {}", printable(&shortened(&format!("{name} {arguments}"), MAX_SHOWN))));
            let CallResult { answer, pictures } = match reason_to_skip(tools, name, index, any_failed) {
                Some(refusal) => {
                    CallResult { answer: Answer::refused(name, SystemTime::now(), &refusal), pictures: Vec::new() }
                }
                None => self.robot.call(name, arguments).await?,
            };
            let verdict = answer.get("code").as_str().unwrap_or("ok");
            (self.tell)(&printable(&format!("robot  {verdict}: {}", answer.words())));
            any_failed |= !answer.is_ok();
            self.tally.calls += 1;
            self.tally.refused += u64::from(!answer.is_ok());
            answers.push(ToolResult { call_id: id.clone(), text: answer.into_json().to_string() });
            if self.options.shows_pictures && !pictures.is_empty() {
                shown.push(Part::Text(format!("The robot's camera, from {name} ({id}):")));
                shown.extend(pictures);
            }
        }
        Ok((answers, shown))
    }
}

/// Why a call is not to be made, if there is a reason. A gripper must not close where a refused move has left it.
fn reason_to_skip(tools: &[Value], name: &str, index: usize, any_failed: bool) -> Option<Refusal> {
    if ends_motion(name) {
        None
    } else if index >= MAX_CALLS_A_TURN {
        let message = format!("This was not called: a turn has at most {MAX_CALLS_A_TURN} calls. Call it in the next.");
        Some(Refusal::new(Code::RateLimited, message))
    } else {
        let message = "This was not called, because an earlier call of this turn failed. Repair that one first.";
        let only_reads = |tool| SchemaFormat::plain_name(tool) == name && tool["annotations"]["readOnlyHint"] == true;
        (any_failed && !tools.iter().any(only_reads)).then(|| Refusal::new(Code::Cancelled, message))
    }
}
