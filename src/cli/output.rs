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
