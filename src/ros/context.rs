//! Starting ROS from this process's own arguments.

use std::sync::Arc;
use std::{panic, thread};

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(
        "ROS did not start: {0}. After --ros-args it takes `-r FROM:=TO`, `-p NAME:=VALUE` and `--params-file FILE`."
    )]
    Refused(String),
    #[error("ROS could not open its log. Set ROS_LOG_DIR to a folder that can be written.")]
    Log,
}

/// The ROS context of this process. Bad `--ros-args` give an error, where r2r alone would panic.
pub fn start() -> Result<r2r::Context, StartError> {
    catch_quietly(r2r::Context::create)
        .map_err(|message| StartError::Refused(without_source_places(&message)))?
        .map_err(|_| StartError::Log)
}

/// Turns a panic of `work` into its message. A panic on any other thread is reported as usual.
fn catch_quietly<T>(work: fn() -> T) -> Result<T, String> {
    let usual = Arc::new(panic::take_hook());
    let (for_others, this_thread) = (Arc::clone(&usual), thread::current().id());
    panic::set_hook(Box::new(move |info| {
        if thread::current().id() != this_thread {
            for_others(info);
        }
    }));
    let outcome = panic::catch_unwind(work);
    panic::set_hook(Box::new(move |info| usual(info)));
    outcome.map_err(|payload| payload.downcast::<String>().map_or_else(|_| "no reason given".into(), |text| *text))
}

/// Strips the places in its own source that rcl adds to the end of each message.
fn without_source_places(message: &str) -> String {
    let is_place = |part: &str| part.rsplit_once(".c:").is_some_and(|(_, line)| line.parse::<u32>().is_ok());
    let mut rest = message.trim();
    while let Some((before, _)) = rest.rsplit_once(", at ").filter(|(_, last)| is_place(last)) {
        rest = before;
    }
    rest.trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_its_message() {
        assert_eq!(catch_quietly(|| 7), Ok(7));
        assert_eq!(catch_quietly::<()>(|| panic::panic_any("bad rule".to_owned())), Err("bad rule".to_owned()));
    }

    #[test]
    fn a_message_keeps_its_cause_and_loses_rcls_source_places() {
        let message = "Couldn't parse '-r a, at b'. Error: no separator, at ./src/lexer.c:239, at ./src/args.c:371";
        assert_eq!(without_source_places(message), "Couldn't parse '-r a, at b'. Error: no separator");
    }
}
