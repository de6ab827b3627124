//! How an answer is printed, and the exit code that it gives.

use std::io::Write;
use std::process::ExitCode;
use std::time::SystemTime;

use crate::model::{Code, Refusal, printable};
use crate::tools::Answer;

/// Prints an answer as one line. Not reaching the server is an answer too.
pub fn print(cmd: &str, answer: anyhow::Result<Answer>) -> ExitCode {
    let answer = answer.unwrap_or_else(|error| {
        Answer::refused(cmd, SystemTime::now(), &Refusal::new(Code::Device, format!("{error:#}.")))
    });
    let code = if answer.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    // The exit code still tells, if nobody reads the line.
    let _ = writeln!(std::io::stdout(), "{}", printable(&answer.into_json().to_string()));
    code
}

/// Gives the exit code of a command that prints no answer, and writes its error to standard error.
pub fn conclude(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    // The exit code still tells, if standard error is on a full disk.
    let _ = writeln!(std::io::stderr(), "reins: {error:#}");
    ExitCode::FAILURE
}
