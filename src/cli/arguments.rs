//! What the parser must not see: ROS's own arguments, and mistakes that would delay a stop.

use std::ffi::OsString;

use clap::{ArgMatches, Command};

/// The flags of `stop` and `halt` that take a value.
const VALUE_FLAGS: [&str; 3] = ["--state-dir", "--url", "--reason"];

/// Parses the arguments, or exits with help, the version or a usage error.
pub fn parse(mut program: Command, arguments: impl Iterator<Item = OsString>) -> ArgMatches {
    let arguments = without_ros_arguments(arguments);
    program.try_get_matches_from_mut(&arguments).unwrap_or_else(|error| {
        let bare = bare_stop(&arguments).filter(|_| error.use_stderr());
        bare.and_then(|bare| program.try_get_matches_from(bare).ok()).unwrap_or_else(|| error.exit())
    })
}

/// Drops the arguments from `--ros-args` to `--` or the end. ROS reads those from the process by itself.
fn without_ros_arguments(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut inside = false;
    let ours = |argument: &OsString| {
        let was_inside = inside;
        inside = argument == "--ros-args" || (inside && argument != "--");
        !inside && !was_inside
    };
    arguments.filter(ours).collect()
}

/// Cuts a `stop` or `halt` down to the command and the flags that say which robot. `None` for any other command.
fn bare_stop(arguments: &[OsString]) -> Option<Vec<OsString>> {
    let mut kept = vec![arguments.first()?.clone()];
    let mut command = None;
    let mut rest = arguments[1..].iter().peekable();
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        let finds_robot = ["--state-dir", "--url"].iter().any(|flag| text.split('=').next() == Some(flag));
        let value = rest.next_if(|next| VALUE_FLAGS.contains(&&*text) && !next.to_string_lossy().starts_with("--"));
        if finds_robot && (value.is_some() || text.contains('=')) {
            kept.extend([argument].into_iter().chain(value).cloned());
        } else if !text.starts_with('-') {
            command.get_or_insert(argument);
        }
    }
    kept.push(command.filter(|command| *command == "stop" || *command == "halt")?.clone());
    Some(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn ros_arguments_pass_however_often_they_begin() {
        let line = words("reins serve --ros-args -r a:=b -- --go --ros-args --ros-args -p x:=1");
        assert_eq!(without_ros_arguments(line.into_iter()), words("reins serve --go"));
    }

    #[test]
    fn a_stop_keeps_only_the_flags_that_find_its_robot() {
        let line = words("reins --url=u stop now --force --state-dir d --reason");
        assert_eq!(bare_stop(&line), Some(words("reins --url=u --state-dir d stop")));
        assert_eq!(bare_stop(&words("reins drive stop")), None);
    }
}
