//! `reins openclaw`.

use std::process::ExitCode;
use std::time::SystemTime;

use clap::Subcommand;
use serde_json::json;

use super::{Connection, print};
use crate::app::{self, OpenClawOptions};
use crate::tools::Answer;

#[derive(Subcommand)]
pub enum OpenClawCommand {
    /// Install or update the plugin: the robot's tools, its skills and the chat command /robot_stop
    Install {
        /// Also let OpenClaw's owner grant GO and reset a stop from a chat
        #[arg(long)]
        operator_commands: bool,
        /// Replace a plugin named reins that this command did not install, or that was changed since
        #[arg(long)]
        force: bool,
    },
}

impl OpenClawCommand {
    pub fn run(self, connection: &Connection) -> ExitCode {
        let Self::Install { operator_commands, force } = self;
        let (url, token) = (connection.url(), Connection::token());
        let options =
            connection.folder().map(|folder| OpenClawOptions { folder, url, token, operator_commands, force });
        let installed = options.and_then(|options| app::install_in_openclaw(&options));
        print("openclaw", installed.map(|success| Answer::ok("openclaw", SystemTime::now(), json!({}), success)))
    }
}
