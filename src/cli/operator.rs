//! The commands that only `reins` has.

use std::io::Write;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::SystemTime;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::log::Log;
use super::replay::Replay;
use super::{Connection, conclude, print};
use crate::app::{self, ServeOptions};
use crate::config::Override;
use crate::robot::DEFAULT_GO_MINUTES;
use crate::tools::Answer;

#[derive(Subcommand)]
pub enum OperatorCommand {
    /// Run the robot's server
    Serve(Serve),
    /// Allow motion for a while
    Go {
        /// How long
        #[arg(long, default_value_t = DEFAULT_GO_MINUTES, allow_negative_numbers = true, value_parser = finite)]
        minutes: f64,
        /// Allow only these tools and groups, such as arm, wheels or pick,place
        #[arg(long, value_name = "NAMES", value_delimiter = ',', num_args = 1..)]
        only: Option<Vec<String>>,
        /// Keep the gripper in this zone: left, right, or one from the config
        #[arg(long, value_name = "NAME")]
        zone: Option<String>,
        /// Keep every joint of the arm under this speed, in degrees a second
        #[arg(long, value_name = "DPS", allow_negative_numbers = true, value_parser = finite)]
        max_speed_dps: Option<f64>,
        /// End GO now, and with it all motion and every approval
        #[arg(long, conflicts_with_all = ["minutes", "only", "zone", "max_speed_dps"])]
        revoke: bool,
    },
    /// Show the calls that wait for approval, each with its plan
    Requests {
        /// Show only this request, and save a picture of its plan
        #[arg(value_name = "ID")]
        request_id: Option<u64>,
    },
    /// Allow a call that was refused because it had no GO. It may run once
    Approve {
        /// The refusal's `request_id`. It may be left out while only one call waits
        #[arg(value_name = "ID")]
        request_id: Option<u64>,
    },
    /// Turn down a call that waits for approval, or take an approval back
    Deny {
        /// The refusal's `request_id`. Without it, all are turned down
        #[arg(value_name = "ID")]
        request_id: Option<u64>,
    },
    /// Clear a stop. This moves nothing and grants no GO
    Reset {
        /// Clear only the stop with this `stop_id` from `status`, and not a newer one
        #[arg(long, value_name = "ID")]
        stop_id: Option<u64>,
    },
    /// Stop, and make the arm limp at once, for example to free a pinched finger. A raised arm falls
    Release,
    /// Forget the objects that the cameras have seen, so that the arm no longer avoids them
    Forget,
    /// Print the console's link, with a one-time code that lets you grant GO there
    Console,
    /// Stop the car's motors after its server has exited. No reset is needed afterwards
    Brake,
    /// Print the battery's voltage and the robot's health over time, as JSON lines
    VoltageLog(super::voltage_log::VoltageLog),
    /// Watch a scripted agent use a simulated robot, and see reins check its calls. Needs no server
    Demo,
    /// Speak MCP on standard input and output, and pass it on to the running server
    Mcp {
        /// Give a picture's path instead of the image, for a client whose model sees pictures only as files
        #[arg(long)]
        pictures_as_files: bool,
    },
    /// Print the tools' schemas, for MCP or for a model's API
    Schema(super::agents::Schema),
    /// Set OpenClaw up for this robot
    #[command(subcommand)]
    Openclaw(super::openclaw::OpenClawCommand),
    /// Check, list and export skills
    #[command(subcommand)]
    Skills(super::agents::SkillsCommand),
    #[command(flatten)]
    Hardware(super::hardware::HardwareCommand),
    /// Write a MoveIt package for the arm, whose motions go through reins
    Moveit {
        /// The package's folder, in your workspace's src
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// As for serve
        #[arg(long, value_name = "NAME|FILE", default_value = "sim")]
        config: PathBuf,
        /// As for serve
        #[arg(long = "set", value_name = "KEY=VALUE")]
        overrides: Vec<Override>,
    },
    /// Let a language model drive the robot, with an agent's rights
    Agent(super::agent_loop::Agent),
    /// Run the commands from a rosbag or an audit log again on the simulator, with the real safety checks
    Replay(Replay),
    /// Show the audit log: who asked for what, and how it ended
    Log(Log),
    /// Print a script with which a shell completes reins and reins-agent
    Completions {
        /// The shell that will read it
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(after_help = "ROS's own arguments may follow --ros-args.")]
pub struct Serve {
    /// A YAML file, or the name of a shipped config
    #[arg(long, value_name = "NAME|FILE", default_value = "sim")]
    config: PathBuf,
    /// Override one setting, such as arm.table_z=-0.02
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
    /// Where to listen. Port 0 picks a free one. Any address but loopback needs an agent token
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8000", value_parser = address)]
    listen: SocketAddr,
    /// Grant a GO with no expiry. For the built-in simulator only
    #[arg(long)]
    go: bool,
    /// Record a rosbag2 in this folder, which must be new or empty
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number such as 5")
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("expected an address and a port, such as 127.0.0.1:8000")
}

impl OperatorCommand {
    pub fn run(self, connection: &Connection) -> ExitCode {
        let operate = |action: &str, body: Value| {
            connection.client()?.operate(action, &connection.folder()?.operator_key()?, &body)
        };
        match self {
            Self::Serve(serve) => conclude(serve.options(connection).and_then(app::serve)),
            Self::Go { revoke: true, .. } => print("go", operate("revoke", json!({}))),
            Self::Go { minutes, only, zone, max_speed_dps, .. } => print(
                "go",
                operate("go", json!({"minutes": minutes, "only": only, "zone": zone, "max_speed_dps": max_speed_dps})),
            ),
            Self::Requests { request_id } => print("requests", operate("requests", json!({"request_id": request_id}))),
            Self::Approve { request_id } => print("approve", operate("approve", json!({"request_id": request_id}))),
            Self::Deny { request_id } => print("deny", operate("deny", json!({"request_id": request_id}))),
            Self::Reset { stop_id } => print("reset", operate("reset", json!({"stop_id": stop_id}))),
            Self::Release => print("release", Ok(app::release(connection.client().ok(), connection.folder()))),
            Self::Forget => print("forget", operate("forget", json!({}))),
            Self::Mcp { pictures_as_files } => conclude(super::agents::mcp(connection, pictures_as_files)),
            Self::Schema(schema) => conclude(schema.run(connection)),
            Self::Openclaw(command) => command.run(connection),
            Self::Skills(command) => command.run(connection),
            Self::Hardware(command) => conclude(command.run(connection)),
            Self::Moveit { folder, config, overrides } => {
                conclude(app::write_moveit(&config, &overrides, &folder, connection.folder().ok().as_ref()))
            }
            Self::Agent(agent) => agent.run(connection),
            Self::Replay(replay) => print("replay", Ok(replay.run())),
            Self::Log(log) => conclude(log.run(connection)),
            Self::Console => conclude(show_console(connection)),
            Self::Brake => {
                let braked = connection.folder().and_then(|folder| app::brake(&folder));
                print("brake", braked.map(|words| Answer::plain("brake", SystemTime::now(), Ok(words))))
            }
            Self::VoltageLog(log) => conclude(log.run(connection)),
            Self::Completions { shell } => conclude(super::completions::print(shell)),
            Self::Demo => conclude(app::demo()),
        }
    }
}

impl Serve {
    fn options(self, connection: &Connection) -> anyhow::Result<ServeOptions> {
        let Self { config, overrides, listen, go, record } = self;
        let token = Connection::token().map(|token| Override::new("server.token", token));
        let overrides = token.into_iter().chain(overrides).collect();
        let folder = connection.folder()?;
        Ok(ServeOptions { config, overrides, listen, go, record, folder, namespace: String::new() })
    }
}

fn show_console(connection: &Connection) -> anyhow::Result<()> {
    let link = app::console_link(&connection.folder()?)?;
    let text = match link.qr_code {
        _ if connection.json => json!({"ok": true, "cmd": "console", "url": link.url}).to_string(),
        Some(code) => format!("{code}\n{}", link.url),
        None => link.url,
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
