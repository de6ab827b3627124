//! `reins agent`: a model drives the robot through MCP, as any agent does.

mod conversation;
mod robot_client;
mod script;
mod turns;

use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::client::Client;
use crate::model::{Code, Refusal, Report};
use crate::tools::Answer;
use robot_client::RobotClient;
pub use script::Script;
pub use turns::{AgentOptions, Model};
use turns::{Tally, Turns};

const HALT_TIMEOUT: Duration = Duration::from_secs(3);

/// Runs the agent. `tell` gets each line of the transcript. `stop` is called if a signal's halt is not confirmed.
pub fn run(options: &AgentOptions, server: Client, tell: &dyn Fn(&str), stop: &dyn Fn() -> Answer) -> Result<Answer> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answer = runtime.block_on(async {
        let [mut interrupt, mut terminate, mut hangup] =
            [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
        let robot = RobotClient::new(&server);
        let mut turns = Turns { options, robot: &robot, tell, tally: Tally::default() };
        let ending = tokio::select! {
            biased;
            _ = interrupt.recv() => None,
            _ = terminate.recv() => None,
            _ = hangup.recv() => None,
            ending = turns.run() => Some(ending),
        };
        let ending = match ending {
            Some(ending) => ending.map_err(as_refusal),
            None => Err(halt(&robot, stop).await),
        };
        let (now, requested) = (SystemTime::now(), json!({"request": options.request}));
        let answer = match ending {
            Ok(words) => Answer::ok("agent", now, requested, Report::new(words, json!({}))),
            Err(refusal) => Answer::refused("agent", now, &refusal),
        };
        Ok(answer.with(json!(turns.tally)))
    });
    // A name lookup that hangs must not keep the program.
    runtime.shutdown_background();
    answer
}

fn as_refusal(error: anyhow::Error) -> Refusal {
    error.downcast().unwrap_or_else(|error| Refusal::new(Code::Device, format!("{error:#}.")))
}

async fn halt(robot: &RobotClient, stop: &dyn Fn() -> Answer) -> Refusal {
    match tokio::time::timeout(HALT_TIMEOUT, robot.call("halt", &json!({}))).await {
        Ok(Ok(result)) if result.answer.is_ok() => Refusal::new(Code::Cancelled, "Interrupted. The robot has halted."),
        _ => {
            let stopped = stop();
            let code = if stopped.is_ok() { Code::Stopped } else { Code::Device };
            Refusal::new(code, format!("Interrupted. No halt was confirmed, so stop was called: {}", stopped.words()))
        }
    }
}
