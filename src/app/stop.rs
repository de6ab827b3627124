//! `reins stop`, which must work when the server does not.

use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::hardware;
use crate::client::Client;
use crate::config::Config;
use crate::model::{Caller, Clock, Code, Event, Happening, Refusal, Source, SteadyClock, Stop, shortened, timestamp};
use crate::store::{BoundedLog, LatchStore, StateFolder, Versioned};
use crate::tools::Answer;

/// After this long without an answer, the command acts by itself.
const SERVER_PATIENCE: Duration = Duration::from_millis(300);
/// If it then cannot confirm the stop, a slow server may still do so.
const LAST_PATIENCE: Duration = Duration::from_millis(1200);

pub fn stop(client: Option<Client>, folder: anyhow::Result<StateFolder>, arguments: &Value) -> Answer {
    let (sender, answered) = mpsc::channel();
    if let Some((client, arguments)) = client.clone().map(|client| (client, arguments.clone())) {
        std::thread::spawn(move || client.call("stop", arguments).map(|answer| sender.send(answer)));
    } else {
        drop(sender);
    }
    if let Ok(answer) = answered.recv_timeout(SERVER_PATIENCE) {
        return answer;
    }
    let reason =
        arguments["reason"].as_str().map_or("stop was called (cli)".to_owned(), |reason| shortened(reason, 200));
    let result = folder.and_then(|folder| {
        let result = stop_without_server(&folder, client.as_ref(), &reason);
        log(&folder, arguments, &result);
        result
    });
    match result {
        Ok(message) => Answer::plain("stop", SystemTime::now(), Ok(message)).with(json!({"stopped": true})),
        Err(error) => answered.recv_timeout(LAST_PATIENCE).unwrap_or_else(|_| {
            let message = format!("No server confirmed the stop: {error:#}. Cut the robot's power if it still moves.");
            Answer::refused("stop", SystemTime::now(), &Refusal::new(Code::Device, message))
        }),
    }
}

/// Actuators first, then the latch. Neither waits on the other's success.
fn stop_without_server(folder: &StateFolder, client: Option<&Client>, reason: &str) -> anyhow::Result<String> {
    let last = folder.last_server();
    let config = last.as_ref().map(|server| Config::deserialize(&server.config)).transpose();
    let stilled =
        config.context("the last server's settings cannot be read").and_then(|config| stop_hardware(folder, config));

    let latch = folder.latch();
    if latch.load().is_none() || !folder.path().is_dir() {
        folder.create()?;
        latch
            .save(&Stop { id: 0, reason: reason.to_owned(), source: Source::Cli })
            .context("the latch cannot be written")?;
    }
    let elsewhere = client.is_some_and(|client| !last.is_some_and(|server| client.is_for(&server.url)));
    ensure!(!elsewhere, "it is latched on this machine, but the robot at that URL is out of reach");
    stilled.map(|found| format!("stopped without a server: {found}, and only a person can clear this"))
}

fn stop_hardware(folder: &StateFolder, last_served: Option<Config>) -> anyhow::Result<String> {
    let stilled = last_served.as_ref().and_then(hardware::make_safe).transpose()?;
    let simulated = last_served.as_ref().is_none_or(Config::has_sim_driver);
    match last_served {
        Some(config) if config.has_ros_driver() => {
            bail!("it is latched, but only a running server can reach a robot behind ROS")
        }
        _ if simulated && folder.is_owned() => {
            bail!("it is latched, and the server will obey when it wakes, but its simulator is out of reach")
        }
        Some(_) => Ok(stilled.unwrap_or_else(|| "the simulator ended with its server".into())),
        None => Ok("no robot has been served from this state folder".into()),
    }
}

/// A server would have logged this call. Rotation is left to the next one.
fn log(folder: &StateFolder, arguments: &Value, result: &anyhow::Result<String>) {
    let what = Happening::Call {
        id: 0,
        caller: Caller::new(Source::Cli, "no server"),
        cmd: "stop".to_owned(),
        requested: arguments.clone(),
        applied: json!({}),
        ok: result.is_ok(),
        code: result.is_err().then_some(Code::Device),
        message: result.as_ref().map_or_else(|error| format!("{error:#}"), String::clone),
    };
    let event = Event { ts: timestamp(SteadyClock.wall()), t: SteadyClock.now(), what };
    if let Err(error) = BoundedLog::new(folder.audit_log(), u64::MAX).append_record(&Versioned::first(event)) {
        tracing::warn!("cannot write the audit log: {error}");
    }
}
