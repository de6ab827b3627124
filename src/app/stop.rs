//! `reins stop` and `reins release`, which must work when the server does not.

use std::cell::{Cell, OnceCell};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::serverless::make_safe;
use super::stop_socket;
use crate::client::Client;
use crate::config::Config;
use crate::model::{
    Caller, Clock, Code, Event, EventKind, Refusal, Source, SteadyClock, Stop, StopCause, fit_for_log, milliseconds,
    shortened, timestamp,
};
use crate::safety::Torque;
use crate::store::{BoundedLog, LatchStore, StateFolder, event_record};
use crate::tools::Answer;

/// How long the server gets to answer before the command acts by itself.
const SERVER_TIMEOUT: Duration = Duration::from_millis(300);
/// How much longer a slow server gets, if the command cannot confirm the stop by itself.
const LAST_TIMEOUT: Duration = Duration::from_millis(1200);

/// A request to stop the robot: `stop` or `release`.
struct StopRequest {
    cmd: &'static str,
    arguments: Value,
    reason: String,
    /// What becomes of the arm, unless `arm.on_stop` decides that.
    torque: Option<Torque>,
}

pub fn stop(client: Option<Client>, folder: anyhow::Result<StateFolder>, arguments: &Value) -> Answer {
    let reason =
        arguments["reason"].as_str().map_or("stop was called (cli)".to_owned(), |reason| shortened(reason, 200));
    let request = StopRequest { cmd: "stop", arguments: arguments.clone(), reason, torque: None };
    let arguments = arguments.clone();
    carry_out(&request, client, folder, move |client| client.call("stop", arguments))
}

/// Stops for a caller who has named no robot. If their own folder has no live server, they mean whichever runs here.
pub fn stop_any(client: Option<Client>, folder: anyhow::Result<StateFolder>, arguments: &Value) -> Answer {
    let others = if folder.as_ref().is_ok_and(StateFolder::is_owned) { Vec::new() } else { stop_socket::announced() };
    if others.is_empty() {
        return stop(client, folder, arguments);
    }
    match stop_socket::stop_all(others) {
        Ok(confirmed) => confirmation("stop", confirmed.join(". Another robot: ")),
        Err(error) => unconfirmed("stop", &error),
    }
}

fn confirmation(cmd: &str, message: String) -> Answer {
    Answer::plain(cmd, SystemTime::now(), Ok(message)).with(json!({"stopped": true}))
}

fn unconfirmed(cmd: &str, error: &anyhow::Error) -> Answer {
    let message = format!("No server confirmed the stop: {error:#}. Cut the robot's power if it still moves.");
    Answer::refused(cmd, SystemTime::now(), &Refusal::new(Code::Device, message))
}

/// The operator's stop, which makes the arm limp at once.
pub fn release(client: Option<Client>, folder: anyhow::Result<StateFolder>) -> Answer {
    let reason = "the arm was released".to_owned();
    let request = StopRequest { cmd: "release", arguments: json!({}), reason, torque: Some(Torque::Release) };
    let key = folder.as_ref().ok().and_then(|folder| folder.operator_key().ok()).unwrap_or_default();
    carry_out(&request, client, folder, move |client| client.operate("release", &key, &json!({})))
}

fn carry_out(
    request: &StopRequest,
    client: Option<Client>,
    folder: anyhow::Result<StateFolder>,
    ask: impl FnOnce(&Client) -> anyhow::Result<Answer> + Send + 'static,
) -> Answer {
    let (sender, answered) = mpsc::channel();
    // With no client the sender is dropped, and nothing is waited for.
    drop(client.clone().map(|client| std::thread::spawn(move || ask(&client).map(|answer| sender.send(answer)))));
    if let Ok(answer) = answered.recv_timeout(SERVER_TIMEOUT) {
        return answer;
    }
    // A server that was only slow takes the arm over when it answers.
    let late = OnceCell::new();
    let unanswered =
        || late.get().or_else(|| answered.try_recv().ok().map(|answer| late.get_or_init(|| answer))).is_none();
    let result = folder.and_then(|folder| {
        let result = stop_without_server(&folder, client.as_ref(), request, &unanswered);
        log(&folder, request, &result);
        result
    });
    late.into_inner().unwrap_or_else(|| match result {
        Ok(message) => confirmation(request.cmd, message),
        Err(error) => answered.recv_timeout(LAST_TIMEOUT).unwrap_or_else(|_| unconfirmed(request.cmd, &error)),
    })
}

/// Stops the actuators and writes the latch side by side, so neither waits for the other. A server whose loops
/// still run drives on until it sees the latch.
fn stop_without_server(
    folder: &StateFolder,
    client: Option<&Client>,
    request: &StopRequest,
    unanswered: &dyn Fn() -> bool,
) -> anyhow::Result<String> {
    let config = folder.read_last_server().and_then(|last| {
        let config = last.map(|server| Config::deserialize(server.config)).transpose();
        config.context("the last server's settings cannot be read")
    });
    let (stop_result, latched) = std::thread::scope(|scope| {
        let latching = std::thread::Builder::new().spawn_scoped(scope, || latch(folder, &request.reason));
        // A reset ends the sinking too, so that it cannot work against the next motion.
        let was_latched = Cell::new(false);
        let still_ours = || {
            let is_latched = folder.latch().load().is_some();
            unanswered() && (!was_latched.replace(is_latched) || is_latched)
        };
        let stop_result = config.and_then(|config| stop_hardware(folder, config, request.torque, &still_ours));
        (stop_result, latching.ok().and_then(|thread| thread.join().ok()))
    });
    latched.unwrap_or_else(|| latch(folder, &request.reason))?;
    let elsewhere = client.is_some_and(|client| !folder.last_server().is_some_and(|server| client.is_for(&server.url)));
    ensure!(!elsewhere, "it is latched on this machine, but the robot at that URL is out of reach");
    stop_result.map(|found| format!("stopped without a server: {found}; only a person can clear this"))
}

fn latch(folder: &StateFolder, reason: &str) -> anyhow::Result<()> {
    let (latch, caller) = (folder.latch(), Caller::new(Source::Cli, "no server"));
    let stop = Stop::from(StopCause { reason: reason.to_owned(), caller, date: milliseconds(SteadyClock.wall()) });
    if let Some(earlier) = latch.load().filter(|_| folder.path().is_dir()) {
        let _latched_anyway = latch.amend(&earlier.followed_by(&stop));
        return Ok(());
    }
    folder.create()?;
    latch.save(&stop).context("the latch cannot be written")
}

fn stop_hardware(
    folder: &StateFolder,
    last_served: Option<Config>,
    torque: Option<Torque>,
    still_ours: &dyn Fn() -> bool,
) -> anyhow::Result<String> {
    let stop_result = last_served
        .as_ref()
        .and_then(|config| make_safe(config, torque.unwrap_or_else(|| config.arm.limits().on_stop), still_ours));
    let stop_result = stop_result.transpose()?;
    let simulated = last_served.as_ref().is_none_or(Config::has_sim_driver);
    match last_served {
        Some(config) if config.has_ros_driver() => {
            bail!("it is latched, but only a running server can reach a robot behind ROS")
        }
        _ if simulated && folder.is_owned() => {
            bail!("it is latched, and the server will obey when it wakes, but its simulator is out of reach")
        }
        Some(_) => Ok(stop_result.unwrap_or_else(|| "the simulator ended with its server".into())),
        None => {
            bail!("it is latched here, but no robot has been served from this state folder; try --url or --state-dir")
        }
    }
}

/// Writes the call to the audit log, as a server would have. Rotation is left to the next server.
fn log(folder: &StateFolder, request: &StopRequest, result: &anyhow::Result<String>) {
    let what = EventKind::Call {
        id: 0,
        caller: Caller::new(Source::Cli, "no server"),
        cmd: request.cmd.to_owned(),
        requested: fit_for_log(request.arguments.clone()),
        applied: json!({}),
        ok: result.is_ok(),
        code: result.is_err().then_some(Code::Device),
        message: result.as_ref().map_or_else(|error| format!("{error:#}"), String::clone),
        pictures: Vec::new(),
        path: None,
    };
    let event = Event { ts: timestamp(SteadyClock.wall()), t: SteadyClock.now(), what };
    if let Err(error) = BoundedLog::new(folder.audit_log(), u64::MAX).append_record(&event_record(&event)) {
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
            let request = StopRequest { cmd: "stop", arguments: json!({}), reason: "test".into(), torque: None };
            let folder = &folder;
            let stopping = scope.spawn(move || stop_without_server(folder, None, &request, &|| true));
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
