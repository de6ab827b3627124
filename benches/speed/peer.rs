//! ros-mcp, and the stand-in rosbridge behind it.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::mcp::Session;
use crate::process::{Running, until};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed");

fn script(python: &Path, name: &str) -> Command {
    let mut command = Command::new(python);
    // Apart from ROS's Python packages and libraries.
    command.arg("-I").arg(Path::new(SCRIPTS).join(name)).env_remove("LD_LIBRARY_PATH").env("no_proxy", "*");
    command
}

pub struct Bridge {
    python: PathBuf,
    port: String,
    _running: Running,
}

impl Bridge {
    pub fn start(python: &Path) -> Result<Self> {
        let (running, port) = Running::ready(&mut script(python, "rosbridge.py"))?;
        Ok(Self { python: python.to_owned(), port, _running: running })
    }
}

pub struct Peer {
    session: Session,
    pub running: Running,
}

impl Peer {
    pub fn start(bridge: &Bridge) -> Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let mut command = script(&bridge.python, "peer.py");
        command.args([&bridge.port, "--transport", "streamable-http", "--port", &address.port().to_string()]);
        command.env("FASTMCP_CHECK_FOR_UPDATES", "off").stdout(Stdio::null()).stderr(Stdio::null());
        let running = Running::start(&mut command)?;
        until("ros-mcp to listen", || Ok(TcpStream::connect(address).ok()))?;
        Ok(Self { session: Session::open(&format!("http://{address}/mcp"))?, running })
    }

    /// One service call with no arguments, and the shortest answer.
    pub fn cheapest_call(&mut self) -> Result<()> {
        let answer = self.session.attempt("get_nodes", json!({}))?;
        ensure!(answer["node_count"] == 1, "get_nodes gave {answer}");
        Ok(())
    }
}
