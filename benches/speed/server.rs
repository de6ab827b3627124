//! A `reins serve` with a state folder, a port and a ROS namespace of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use reins::client::Client;
use reins::store::StateFolder;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::mcp::Session;
use crate::process::{Process, Running};
use crate::trace::Trace;

pub struct Server {
    pub url: String,
    pub has_ros: bool,
    running: Running,
    _simulator: Option<Running>,
    folder: TempDir,
}

pub fn namespace() -> String {
    format!("/bench_{}", std::process::id())
}

fn reins(program: &Path, command: &str, folder: &TempDir) -> Command {
    let mut reins = Command::new(program);
    reins.arg(command).current_dir(folder).env("REINS_STATE_DIR", "state").env_remove("REINS_TOKEN");
    reins
}

fn ready(command: &mut Command) -> Result<(Running, Value)> {
    let (running, line) = Running::ready(command)?;
    Ok((running, serde_json::from_str(&line)?))
}

impl Server {
    /// On the built-in simulator, with GO and no limit on the rate of motions.
    pub fn simulated(program: &Path) -> Result<Self> {
        Self::start(program, tempdir()?, &["--go"], None)
    }

    /// Likewise in the given world, with its trace.
    pub fn traced(program: &Path, world: &str) -> Result<(Self, Trace)> {
        let folder = tempdir()?;
        fs::write(folder.path().join("world.yaml"), world)?;
        let trace = folder.path().join("trace.jsonl");
        let server =
            Self::start(program, folder, &["--go", "--set=sim.world=world.yaml", "--set=sim.trace=trace.jsonl"], None)?;
        Ok((server, Trace::follow(&trace)?))
    }

    /// As on a robot: with the drivers on their ports and with a guard. The simulator is another process.
    pub fn on_ports(program: &Path) -> Result<Self> {
        let folder = tempdir()?;
        let (simulator, line) = ready(reins(program, "sim", &folder).arg("--config=so101-picarx"))?;
        let config = line["config"].as_str().context("the simulator named no config")?;
        Self::start(program, folder, &["--config", config], Some(simulator))
    }

    fn start(program: &Path, folder: TempDir, arguments: &[&str], simulator: Option<Running>) -> Result<Self> {
        let mut serve = reins(program, "serve", &folder);
        serve.args(["--listen=127.0.0.1:0", "--set=tools.motions_per_second=1000000"]).args(arguments);
        let (running, line) = ready(serve.args(["--ros-args", "-r", &format!("__ns:={}", namespace())]))?;
        let url = line["url"].as_str().context("the server named no URL")?.to_owned();
        Ok(Self { url, has_ros: line["ros"] == true, running, _simulator: simulator, folder })
    }

    pub fn session(&self) -> Result<Session> {
        Session::open(&self.url)
    }

    pub fn process(&self) -> Process {
        self.running.process()
    }

    pub fn reset_and_go(&self) -> Result<()> {
        let operate = self.operator()?;
        operate("reset").and_then(|()| operate("go"))
    }

    /// Calls a route under `/operator`.
    pub fn operator(&self) -> Result<impl Fn(&str) -> Result<()> + use<>> {
        let key = StateFolder::locate(Some(&self.folder.path().join("state")))?.operator_key()?;
        let operator = Client::new(&self.url, None, "bench");
        Ok(move |action: &str| {
            let answer = operator.operate(action, &key, &json!({}))?;
            ensure!(answer.is_ok(), "{action} gave {}", answer.words());
            Ok(())
        })
    }
}
