//! `reins stop`, which must work when the server does not.

use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::hardware;
use crate::client::Client;
use crate::config::Config;
use crate::model::{
    Caller, Clock, Code, Event, Happening, Refusal, Source, SteadyClock, Stop, fit_for_log, shortened, timestamp,
};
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

/// The actuators and the latch go side by side, so neither waits for the other. A server whose loops
/// still run drives on until it sees the latch.
fn stop_without_server(folder: &StateFolder, client: Option<&Client>, reason: &str) -> anyhow::Result<String> {
    let config = folder.read_last_server().and_then(|last| {
        let config = last.map(|server| Config::deserialize(server.config)).transpose();
        config.context("the last server's settings cannot be read")
    });
    let (stilled, latched) = std::thread::scope(|scope| {
        let latching = std::thread::Builder::new().spawn_scoped(scope, || latch(folder, reason));
        let stilled = config.and_then(|config| stop_hardware(folder, config));
        (stilled, latching.ok().and_then(|thread| thread.join().ok()))
    });
    latched.unwrap_or_else(|| latch(folder, reason))?;
    let elsewhere = client.is_some_and(|client| !folder.last_server().is_some_and(|server| client.is_for(&server.url)));
    ensure!(!elsewhere, "it is latched on this machine, but the robot at that URL is out of reach");
    stilled.map(|found| format!("stopped without a server: {found}, and only a person can clear this"))
}

fn latch(folder: &StateFolder, reason: &str) -> anyhow::Result<()> {
    let latch = folder.latch();
    if latch.load().is_some() && folder.path().is_dir() {
        return Ok(());
    }
    folder.create()?;
    latch.save(&Stop { id: 0, reason: reason.to_owned(), source: Source::Cli }).context("the latch cannot be written")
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
        requested: fit_for_log(arguments.clone()),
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

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;
    use std::path::Path;

    use super::*;
    use crate::store::ServerRecord;

    #[test]
    fn the_latch_does_not_wait_for_hardware_that_is_slow_to_answer() {
        let place = tempfile::tempdir().unwrap();
        let (folder, socket) = (StateFolder::locate(Some(place.path())).unwrap(), place.path().join("hat"));
        let silent_hat = UnixListener::bind(&socket).unwrap();
        let mut config = Config::load(Path::new("picarx"), &[]).unwrap();
        config.base.i2c = Some(socket);
        let config = serde_json::to_value(config).unwrap();
        folder.announce(&ServerRecord { url: String::new(), listening: None, token: None, config }).unwrap();
        std::thread::scope(|scope| {
            let stopping = scope.spawn(|| stop_without_server(&folder, None, "test"));
            // Each try is a new connection, and there are ten.
            let latched_by_a_retry = silent_hat.incoming().take(9).any(|_connection| {
                std::thread::sleep(Duration::from_millis(100));
                folder.latch().load().is_some()
            });
            drop(silent_hat);
            assert!(latched_by_a_retry && stopping.join().unwrap().is_err());
        });
    }
}
