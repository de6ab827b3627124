//! Argument parsing for `reins` and `reins-agent`.

mod agent_loop;
mod agents;
mod arguments;
mod camera;
mod completions;
mod connection;
mod hardware;
mod log;
mod openclaw;
mod operator;
mod output;
mod picture;
mod replay;
mod settings;
mod tools;
mod voltage_log;

use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use connection::Connection;
use operator::OperatorCommand;
use output::{conclude, print};
use tracing_subscriber::prelude::*;

const EXIT_CODES: &str =
    "A tool command prints one line of JSON, and exits 0 (ok), 1 (refused or failed) or 2 (usage).";

/// Everything: the server, the operator's commands and the tools.
pub fn reins() -> Command {
    let about = "The doorway between an AI agent and a robot";
    let program = OperatorCommand::augment_subcommands(program("reins")).subcommands(tools::commands()).about(about);
    // Not for `reins-agent`: an agent never chooses a file's path.
    program.mut_subcommands(
        |command| if command.get_name() == "snapshot" { command.arg(picture::flag()) } else { command },
    )
}

/// The tools and nothing else: the one program to give an agent that has a shell.
pub fn reins_agent() -> Command {
    program("reins-agent").subcommands(tools::commands()).about("Use the robot's tools")
}

fn program(name: &'static str) -> Command {
    let command = Command::new(name).version(env!("CARGO_PKG_VERSION")).after_help(EXIT_CODES);
    Connection::augment_args(command).subcommand_required(true).arg_required_else_help(true)
}

pub fn run_reins() -> ExitCode {
    let (matches, connection) = begin(reins());
    if matches.subcommand_name().is_some_and(OperatorCommand::has_subcommand) {
        OperatorCommand::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).run(&connection)
    } else {
        run_tool(&matches, &connection)
    }
}

/// It names none of the operator's commands, so the linker leaves them and the server out of this program.
pub fn run_reins_agent() -> ExitCode {
    let (matches, connection) = begin(reins_agent());
    run_tool(&matches, &connection)
}

fn begin(program: Command) -> (ArgMatches, Connection) {
    let filter = tracing_subscriber::filter::Targets::new().with_target("reins", tracing::Level::INFO);
    let to_stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry().with(to_stderr).with(filter).init();
    let matches = arguments::parse(program, std::env::args_os());
    let connection = Connection::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    (matches, connection)
}

fn run_tool(matches: &ArgMatches, connection: &Connection) -> ExitCode {
    let (command, given) = matches.subcommand().expect("the parser requires a command");
    tools::run(command, given, connection)
}
