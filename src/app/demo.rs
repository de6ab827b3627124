//! `reins demo`: a scripted agent meets the safety core, over MCP.
//!
//! It has a simulator, a state folder, a port and a ROS namespace of its own, and reads no config,
//! so it cannot reach a real robot. Each step is judged by the simulator, not by reins' answer.

use std::fmt::Display;
use std::io::Write;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use serde_json::{Value, json};

use super::{ServeOptions, Server, ros_arguments};
use crate::client::Client;
use crate::model::{Code, rounded};
use crate::sim::{Simulator, Truth};
use crate::store::StateFolder;
use crate::tools::Answer;

const BLOCK: u32 = 1;
const PUT_DOWN_Y: f64 = 0.08;

pub fn demo() -> anyhow::Result<()> {
    ensure!(!ros_arguments::are_given(), "the demo takes no --ros-args, which could lead it to a real robot");
    let scratch = tempfile::tempdir().context("cannot make a state folder for the demo")?;
    let folder = StateFolder::locate(Some(scratch.path()))?;
    let server = Server::start(ServeOptions {
        record: None,
        config: "sim".into(),
        overrides: Vec::new(),
        listen: (Ipv4Addr::LOCALHOST, 0).into(),
        go: false,
        folder: folder.clone(),
        namespace: format!("/reins_demo_{:08x}", fastrand::u32(..)),
    })?;
    let story = Story {
        agent: Client::new(&server.url, None, "demo agent"),
        operator_key: folder.operator_key()?,
        simulator: server.simulator.clone().context("the demo needs the simulator")?,
    };
    let travel = if server.ros { "travel as ROS 2 goals" } else { "go straight to the core (no ROS here)" };
    say(format_args!("A scripted agent drives a simulated SO-101 and PiCar-X over MCP. Its motions {travel}."));
    story.connect()?;
    story.without_go()?;
    story.overreach()?;
    story.pick_and_place()?;
    story.speeding()?;
    story.stopped()?;
    say("\nEvery step went as it should.");
    Ok(())
}

fn say(line: impl Display) {
    // A reader that has left, such as `head`, is no failure of the demo.
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// States a fact from the simulator, or fails if it is not so.
fn verify(holds: bool, fact: impl Display) -> anyhow::Result<()> {
    ensure!(holds, "the simulator does not agree that {fact}");
    say(format_args!("   world   {fact}"));
    Ok(())
}

struct Story {
    agent: Client,
    operator_key: String,
    simulator: Simulator,
}

impl Story {
    fn connect(&self) -> anyhow::Result<()> {
        let client = json!({"name": "demo agent", "version": "1"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        self.agent.request("initialize", hello)?;
        let listed = self.agent.request("tools/list", json!({}))?;
        let names: Vec<&str> =
            listed["tools"].as_array().into_iter().flatten().filter_map(|tool| tool["name"].as_str()).collect();
        say(format_args!("It is offered {}.", names.join(", ")));
        Ok(())
    }

    fn without_go(&self) -> anyhow::Result<()> {
        say("\n1. Nothing moves without a person's GO");
        self.call("open_gripper", json!({}), Some(Code::NoGo))?;
        verify(!self.truth().torque, "the arm was never powered")?;
        let granted = self.agent.operate("go", &self.operator_key, &json!({}))?;
        say(format_args!("   person  reins go\n   reins   {}", granted.words()));
        Ok(())
    }

    fn overreach(&self) -> anyhow::Result<()> {
        say("\n2. The agent overreaches, and repairs its call from the refusal");
        self.call("move_to_pose", json!({"x": 0.35, "y": "0.14", "z": 0.07}), Some(Code::WrongType))?;
        let refused = self.call("move_to_pose", json!({"x": 0.28, "y": 0.14, "z": 0.07}), Some(Code::Unreachable))?;
        let mut repaired = refused.get("suggestion").clone();
        ensure!(repaired.is_object(), "the refusal came with no suggestion");
        repaired["speed_dps"] = 60.into();
        self.call("move_to_pose", repaired, None).map(drop)
    }

    fn pick_and_place(&self) -> anyhow::Result<()> {
        say("\n3. It finds a block by its marker, picks it up and puts it down");
        let block = || self.truth().blocks.get(&BLOCK).copied().context("the demo's world has no block");
        let start = block()?;
        let seen = self.call("find_markers", json!({}), None)?;
        let id = seen.get("markers")[0]["id"].clone();
        let grasped = self.call("grasp_marker", json!({"id": id}), None)?;
        let x = rounded(grasped.get("position_m")["x"].as_f64().context("the answer has no position")?, 3);
        let reach = |y: f64, z: f64| self.call("move_to_pose", json!({"x": x, "y": y, "z": z, "speed_dps": 60}), None);
        reach(PUT_DOWN_Y, 0.07)?;
        let lifted = block()?.z - start.z;
        verify(lifted > 0.03, format_args!("the block is {:.0} mm in the air", lifted * 1000.0))?;
        reach(PUT_DOWN_Y, 0.02)?;
        self.call("open_gripper", json!({"percent": 60}), None)?;
        reach(PUT_DOWN_Y, 0.07)?;
        let end = block()?;
        let landed = (end.z - start.z).abs() < 0.002 && (end.y - PUT_DOWN_Y).abs() < 0.02;
        verify(landed, format_args!("the block is back on the table, {:.0} mm to the left", (end.y - start.y) * 1000.0))
    }

    fn speeding(&self) -> anyhow::Result<()> {
        say("\n4. It asks the car for far too much");
        let before = self.truth().car;
        let answer = self.call("drive", json!({"speed": 100, "seconds": 5}), None)?;
        ensure!(answer.get("speed") == 60 && answer.get("seconds") == 1.0, "the drive was not clamped");
        let after = self.truth();
        let travelled = (after.car.x - before.x).hypot(after.car.y - before.y);
        let as_clamped = (0.2..0.35).contains(&travelled) && after.left == 0.0 && after.right == 0.0;
        verify(as_clamped, format_args!("the car went {:.0} cm, and its wheels are at zero", travelled * 100.0))
    }

    fn stopped(&self) -> anyhow::Result<()> {
        say("\n5. A person stops it in mid-move, and it cannot talk its way out");
        let pan = || self.truth().joints_deg.get("shoulder_pan").copied().unwrap_or_default();
        let start = pan();
        std::thread::scope(|scope| {
            let moving = scope
                .spawn(|| self.call("move_joints", json!({"shoulder_pan": 60, "speed_dps": 10}), Some(Code::Stopped)));
            while (pan() - start).abs() < 5.0 && !moving.is_finished() {
                std::thread::sleep(Duration::from_millis(20));
            }
            say("   person  reins stop");
            let stop = self.agent.call("stop", json!({"reason": "a person said so"}))?;
            ensure!(stop.is_ok(), "the stop failed: {}", stop.words());
            moving.join().map_err(|_| anyhow!("the agent crashed"))?
        })?;
        verify(pan() < 30.0, format_args!("the arm got to {:.0}° of 60°, and no further", pan()))?;
        self.call("reset", json!({}), Some(Code::UnknownTool))?;
        self.call("drive", json!({"speed": 30}), Some(Code::Stopped)).map(drop)
    }

    fn call(&self, tool: &str, arguments: Value, expected: Option<Code>) -> anyhow::Result<Answer> {
        say(format_args!("   agent   {tool} {arguments}"));
        let answer = self.agent.call(tool, arguments)?;
        let verdict = answer.get("code").as_str().map(|code| format!("refused ({code}): ")).unwrap_or_default();
        say(format_args!("   reins   {verdict}{}", answer.words()));
        let wanted = expected.map_or("ok".into(), |code| code.to_string());
        ensure!(*answer.get("code") == json!(expected), "{tool} should have ended as {wanted}");
        Ok(answer)
    }

    fn truth(&self) -> Truth {
        self.simulator.truth()
    }
}
