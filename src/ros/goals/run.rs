//! `run`: any motion tool, by its name and with its own arguments.

use futures::FutureExt;
use r2r::reins::action::Run;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::{Call, Code, Done, Outcome, Refusal};
use crate::robot::shutting_down;
use crate::ros::goal_server::{Served, Work, submit};
use crate::ros::{Adapter, sendable};
use crate::tools::{Answer, MotionRequest};

/// The most bytes of arguments, as for a request over HTTP.
const MAX_BYTES: usize = 1 << 20;

impl Served for Run::Action {
    const NAME: &'static str = "run";

    fn begin(adapter: &Adapter, call: Call, goal: Run::Goal) -> Work<Self> {
        let Run::Goal { tool, arguments } = goal;
        let arguments = match read(&arguments).and_then(|given| check(adapter, &tool, &given).map(|()| given)) {
            Ok(given) => given,
            Err(refusal) => return submit::<Self>(adapter, call, Err(refusal)),
        };
        let (toolbox, date) = (adapter.toolbox.clone(), adapter.robot().clock().wall());
        let answer = adapter.runtime.spawn(async move { toolbox.answer(&call, &tool, arguments).await });
        Box::pin(answer.map(move |answer| {
            let answer = answer.unwrap_or_else(|_| Answer::refused(Self::NAME, date, &shutting_down()));
            (Code::deserialize(answer.get("code")).ok(), result_of(answer))
        }))
    }

    fn result(adapter: &Adapter, cmd: &str, outcome: &Outcome) -> Run::Result {
        let date = adapter.robot().clock().wall();
        result_of(match &outcome.result {
            Ok(Done::Behaviour(report)) => Answer::ok(cmd, date, json!({}), report.as_ref().clone()),
            other => Answer::plain(cmd, date, other.clone().map(|_| "done".to_owned())),
        })
    }

    fn feedback(_: &Adapter, call: &Call) -> Run::Feedback {
        Run::Feedback { progress: call.progress() }
    }

    fn goal_for(request: &MotionRequest) -> Option<Run::Goal> {
        Some(Run::Goal { tool: request.tool.to_string(), arguments: request.arguments.to_string() })
    }
}

/// Parses the arguments. Text that is no JSON is left for the toolbox to explain.
fn read(arguments: &str) -> Result<Value, Refusal> {
    if arguments.len() > MAX_BYTES {
        let message = format!("The arguments have {} bytes, outside the range 0 to {MAX_BYTES}.", arguments.len());
        return Err(Refusal::new(Code::BadJson, message));
    }
    Ok(match arguments.trim() {
        "" => Value::Null,
        text => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    })
}

/// Allows only what GO guards and the ways to end motion, because the token does not guard this action.
fn check(adapter: &Adapter, name: &str, given: &Value) -> Result<(), Refusal> {
    let message = match adapter.toolbox.find(name) {
        Ok(tool) if tool.moves_with(given) || tool.ignores_bad_arguments() => return Ok(()),
        Ok(tool) if tool.moves() => format!("{name} is no motion with these arguments, and run takes only motions."),
        Ok(_) => {
            let motions = adapter.toolbox.listed().filter(|tool| tool.moves()).map(|tool| tool.name.to_string());
            format!("{name} is no motion. Run one of: {}.", motions.collect::<Vec<_>>().join(", "))
        }
        // The toolbox names the nearest.
        Err(_) => return Ok(()),
    };
    Err(Refusal::new(Code::UnknownTool, message))
}

fn result_of(answer: Answer) -> Run::Result {
    let code = answer.get("code").as_str().unwrap_or_default().to_owned();
    let outcome = r2r::reins::msg::Outcome { ok: answer.is_ok(), code, message: sendable(answer.words()) };
    Run::Result { outcome, answer: answer.into_json().to_string() }
}
