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
use crate::model::Code;
use crate::sim::{Simulator, Truth};
use crate::store::StateFolder;
use crate::tools::Answer;

/// The desk is tidied at the arm's top speed, to keep the demo short.
const SETTINGS: [&str; 2] = ["sim.world=desk", "arm.speed_dps=60"];

pub fn demo() -> anyhow::Result<()> {
    ensure!(!ros_arguments::are_given(), "the demo takes no --ros-args, which could lead it to a real robot");
    let scratch = tempfile::tempdir().context("cannot make a state folder for the demo")?;
    let folder = StateFolder::locate(Some(scratch.path()))?;
    let server = Server::start(ServeOptions {
        record: None,
        config: "sim".into(),
        overrides: SETTINGS
            .iter()
            .map(|setting| setting.parse().map_err(anyhow::Error::msg))
            .collect::<Result<_, _>>()?,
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
    story.tidying()?;
    story.overreach()?;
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

    fn tidying(&self) -> anyhow::Result<()> {
        say("\n2. The agent looks at the desk, and tidies it");
        self.call("find_objects", json!({}), None)?;
        for (object, on) in [
            ("purple-ball", "blue-cup"),
            ("green-cylinder", "blue-cup"),
            ("marker-1", "marker-2"),
            ("marker-3", "marker-1"),
        ] {
            self.call("pick", json!({"object": object}), None)?;
            self.call("place", json!({"on": on}), None)?;
        }
        let things = self.truth().objects;
        let apart = |one: &str, other: &str| {
            things.get(one).zip(things.get(other)).map_or(f64::INFINITY, |(a, b)| (a.x - b.x).hypot(a.y - b.y))
        };
        verify(apart("ball", "cup").max(apart("cylinder", "cup")) < 0.03, "the ball and the cylinder are in the cup")?;
        let lean = apart("marker-1", "marker-2").max(apart("marker-3", "marker-1"));
        verify(lean < 0.005, format_args!("the three blocks are a tower, straight to {:.1} mm", lean * 1000.0))
    }

    fn overreach(&self) -> anyhow::Result<()> {
        say("\n3. It overreaches, and repairs its call from the refusal");
        self.call("move_to_pose", json!({"x": 0.35, "y": "0.14", "z": 0.07}), Some(Code::WrongType))?;
        let refused = self.call("move_to_pose", json!({"x": 0.28, "y": 0.14, "z": 0.07}), Some(Code::Unreachable))?;
        let repaired = refused.get("suggestion").clone();
        ensure!(repaired.is_object(), "the refusal came with no suggestion");
        self.call("move_to_pose", repaired, None).map(drop)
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
