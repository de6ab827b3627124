//! `reins calibrate`: a dialogue that finds what differs from one robot to the next.

mod arm;
mod camera;
mod car;
mod desk;
mod desk_cameras;
#[cfg(test)]
mod tests;

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, bail};
use serde_json::Value;
use tempfile::NamedTempFile;

pub use arm::{ArmTask, calibrate_arm};
pub use camera::{Target, calibrate_camera, print_marker};
pub use car::calibrate_car;
pub use desk::{DeskTask, calibrate_desk, print_sheet};

use super::rehearsal::make_gesture;
use crate::config::ArmConfig;
use crate::model::Range;
use crate::sim::Gesture;

/// Where the simulator's hand leaves the arm: folded, and turned away from the sheet.
const FOLDED_ASIDE: Gesture = Gesture::Pose { joints_deg: [80.0, -90.0, 80.0, 50.0, 0.0], opening: 0.0 };

/// The person at the robot, who answers the dialogue's questions.
trait Person {
    fn tell(&mut self, text: &str);

    /// Reads their next line, if they finish one within `timeout`.
    fn listen(&mut self, timeout: Duration) -> anyhow::Result<Option<String>>;

    fn ask(&mut self, question: &str) -> anyhow::Result<String> {
        self.tell(question);
        self.answer()
    }

    fn answer(&mut self) -> anyhow::Result<String> {
        loop {
            if let Some(line) = self.listen(Duration::from_secs(60))? {
                return Ok(line.trim().to_lowercase());
            }
        }
    }

    /// Asks for a step that a script can also do. A script is sent `step`, and a person `words`.
    fn ask_step(&mut self, _step: Value, words: &str) -> anyhow::Result<String> {
        self.ask(words)
    }

    /// In a rehearsal, has the simulator's hand do what they were asked to.
    fn rehearse(&mut self, _: Gesture) -> anyhow::Result<()> {
        Ok(())
    }

    /// Asks until `read` makes sense of the answer.
    fn ask_for<T>(&mut self, question: &str, read: impl Fn(&str) -> Result<T, String>) -> anyhow::Result<T> {
        let mut question = question.to_owned();
        loop {
            match read(&self.ask(&question)?) {
                Ok(value) => return Ok(value),
                Err(hint) => question = hint,
            }
        }
    }

    fn agrees(&mut self, question: &str) -> anyhow::Result<bool> {
        self.ask_for(&format!("{question} [y/n]"), |answer| match answer {
            "y" | "yes" => Ok(true),
            "n" | "no" => Ok(false),
            _ => Err("Type y or n.".into()),
        })
    }

    /// Asks for a number in `range`. An empty line gives `None`.
    fn ask_number(&mut self, question: &str, range: Range) -> anyhow::Result<Option<f64>> {
        self.ask_for(question, |answer| match answer.parse() {
            _ if answer.is_empty() => Ok(None),
            Ok(number) if range.contains(number) => Ok(Some(number)),
            _ => Err(format!("Type a number in the {range}, with a point for decimals.")),
        })
    }
}

struct Terminal {
    typed: Receiver<String>,
    /// Whether standard output is a line of JSON for each step, for a script. Words then go to standard error.
    json: bool,
    /// In a rehearsal, the socket of the `reins sim` whose hand does each step.
    hand: Option<PathBuf>,
}

impl Terminal {
    fn open() -> Self {
        let (lines, typed) = mpsc::sync_channel(0);
        std::thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|line| lines.send(line)));
        Self { typed, json: false, hand: None }
    }

    fn at_arm(arm: &ArmConfig, json: bool) -> Self {
        let mut terminal = Self::open();
        (terminal.json, terminal.hand) = (json, arm.rehearsal.clone());
        if terminal.hand.is_some() {
            terminal.tell("This is a rehearsal. The simulator's hand does each step when you press Enter.");
        }
        terminal
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _gone_with_the_simulator = self.rehearse(Gesture::LetGo);
    }
}

impl Person for Terminal {
    fn tell(&mut self, text: &str) {
        // With nobody to read, nobody answers either.
        let _ = if self.json { writeln!(io::stderr(), "{text}") } else { writeln!(io::stdout(), "{text}") };
    }

    fn ask_step(&mut self, mut step: Value, words: &str) -> anyhow::Result<String> {
        if !self.json {
            return self.ask(words);
        }
        step["message"] = words.into();
        writeln!(io::stdout(), "{step}")?;
        self.answer()
    }

    fn rehearse(&mut self, gesture: Gesture) -> anyhow::Result<()> {
        self.hand.as_ref().map_or(Ok(()), |socket| make_gesture(socket, gesture))
    }

    fn listen(&mut self, timeout: Duration) -> anyhow::Result<Option<String>> {
        match self.typed.recv_timeout(timeout) {
            Err(RecvTimeoutError::Disconnected) => bail!("the input ended before the calibration did"),
            heard => Ok(heard.ok()),
        }
    }
}

/// A file that is to be replaced whole. Made first, so that nobody works through the dialogue in vain.
struct PendingFile {
    file: NamedTempFile,
    path: PathBuf,
}

impl PendingFile {
    fn begin(path: &Path) -> anyhow::Result<Self> {
        let begin = || -> io::Result<Self> {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
            fs::create_dir_all(folder)?;
            let file = NamedTempFile::new_in(folder)?;
            let permissions = path.metadata().map_or(Permissions::from_mode(0o644), |old| old.permissions());
            file.as_file().set_permissions(permissions)?;
            Ok(Self { file, path })
        };
        begin().with_context(|| format!("cannot write {}; make its folder writable, or name another", path.display()))
    }

    fn finish(mut self, text: &str, person: &mut impl Person) -> anyhow::Result<()> {
        let written = self.file.write_all(text.as_bytes()).and_then(|()| self.file.as_file().sync_all());
        let saved = written.and_then(|()| Ok(self.file.persist(&self.path)?));
        saved.with_context(|| format!("cannot write {}, which should hold:\n{text}", self.path.display()))?;
        person.tell(&format!("Saved {}", self.path.display()));
        Ok(())
    }
}
