//! Outside programs: run from an argument list, with no shell, for a bounded time and output.

mod supervised;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reins_model::shortened;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

pub use self::supervised::Supervised;

/// How much of the end of a program's standard error is kept.
const MAX_STDERR_BYTES: usize = 4096;
/// How often a silent program is checked for having ended.
const CHECK_PERIOD: Duration = Duration::from_millis(10);

/// The process groups that run now. `None` once [`end_all`] has been called.
static RUNNING: Mutex<Option<Vec<Pid>>> = Mutex::new(Some(Vec::new()));

#[derive(Debug, thiserror::Error)]
#[error("{program} {failure}")]
pub struct ProcessError {
    pub program: String,
    pub failure: Failure,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("is not installed, or not on the PATH")]
    Missing,
    #[error("cannot be run ({0})")]
    Io(#[from] io::Error),
    #[error("did not end within {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("wrote more than {0} bytes")]
    Flooded(usize),
    /// It exited with this status, and this last line of its standard error.
    #[error("failed ({0}): {1}")]
    Status(ExitStatus, String),
}

impl Failure {
    fn of_start(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::Missing } else { error.into() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub time: Duration,
    pub output_bytes: usize,
}

/// Blocks until the program has ended well, and gives its standard output. One that oversteps its
/// bounds is killed, together with whatever it has started.
pub fn run(
    program: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    bounds: Bounds,
) -> Result<Vec<u8>, ProcessError> {
    let mut command = Command::new(&program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let output = Running::start(&mut command).and_then(|mut running| running.output(bounds));
    output.map_err(|failure| ProcessError { program: program.as_ref().display().to_string(), failure })
}

/// Kills every running program, as this process exits: a hung one would outlive it, and keep its device.
pub fn end_all() {
    for group in RUNNING.lock().take().into_iter().flatten() {
        let _already_gone = kill_process_group(group, Signal::KILL);
    }
}

struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Result<Self, Failure> {
        let mut running = RUNNING.lock();
        let groups = running.as_mut().ok_or_else(|| io::Error::other("reins is shutting down"))?;
        let child = command.spawn().map_err(Failure::of_start)?;
        groups.push(Pid::from_child(&child));
        Ok(Self(child))
    }

    fn output(&mut self, bounds: Bounds) -> Result<Vec<u8>, Failure> {
        let began = Instant::now();
        let (mut output, mut stderr) = (Pipe::new(self.0.stdout.take()), Pipe::new(self.0.stderr.take()));
        let status = loop {
            // The pipes need not close: a daemon that the program started may have inherited them.
            let status = self.0.try_wait()?;
            wait_for([&output, &stderr], if status.is_some() { Duration::ZERO } else { CHECK_PERIOD })?;
            let heard = output.read_some()? + stderr.read_tail()?;
            match status {
                _ if output.bytes.len() > bounds.output_bytes => return Err(Failure::Flooded(bounds.output_bytes)),
                Some(status) if heard == 0 => break status,
                _ if began.elapsed() > bounds.time => return Err(Failure::TimedOut(bounds.time)),
                _ => {}
            }
        };
        verdict(status, &stderr).map(|()| output.bytes)
    }
}

fn verdict(status: ExitStatus, stderr: &Pipe) -> Result<(), Failure> {
    let stderr = String::from_utf8_lossy(&stderr.bytes);
    let last = stderr.lines().map(str::trim).rfind(|line| !line.is_empty());
    if status.success() {
        Ok(())
    } else {
        Err(Failure::Status(status, shortened(last.unwrap_or("it gave no reason"), 200)))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.0);
        RUNNING.lock().iter_mut().for_each(|groups| groups.retain(|running| *running != group));
        if matches!(self.0.try_wait(), Ok(None)) {
            let _ = kill_process_group(group, Signal::KILL);
            let _ = self.0.wait();
        }
    }
}

struct Pipe {
    /// The pipe's reading end, or `None` once it has closed.
    end: Option<File>,
    bytes: Vec<u8>,
}

impl Pipe {
    fn new(end: Option<impl Into<OwnedFd>>) -> Self {
        Self { end: end.map(|end| end.into().into()), bytes: Vec::new() }
    }

    /// Reads what is there without blocking, and says how many bytes came.
    fn read_some(&mut self) -> io::Result<usize> {
        let ready = wait_for([&*self], Duration::ZERO)?;
        let Some(end) = self.end.as_mut().filter(|_| ready) else { return Ok(0) };
        let mut chunk = [0; 1 << 16];
        let count = end.read(&mut chunk)?;
        self.bytes.extend(&chunk[..count]);
        self.end.take_if(|_| count == 0);
        Ok(count)
    }

    /// As [`Self::read_some`], and keeps only the end.
    fn read_tail(&mut self) -> io::Result<usize> {
        let count = self.read_some()?;
        self.bytes.drain(..self.bytes.len().saturating_sub(MAX_STDERR_BYTES));
        Ok(count)
    }
}

/// Whether any of the pipes has something to say.
fn wait_for<const N: usize>(pipes: [&Pipe; N], timeout: Duration) -> io::Result<bool> {
    let open = pipes.iter().filter_map(|pipe| pipe.end.as_ref());
    let mut watched: Vec<_> = open.map(|end| PollFd::new(end, PollFlags::IN)).collect();
    let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
    Ok(rustix::io::retry_on_intr(|| poll(&mut watched, Some(&timeout)))? > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Bounds = Bounds { time: Duration::from_secs(60), output_bytes: 1 << 20 };

    fn script(text: &str, bounds: Bounds) -> Result<Vec<u8>, String> {
        run("sh", ["-c", text], bounds).map_err(|error| error.to_string())
    }

    #[test]
    fn arguments_stay_text() {
        let printed = run("printf", ["%s|", "$HOME; echo x", "*", "two words"], AMPLE).unwrap();
        assert_eq!(printed, b"$HOME; echo x|*|two words|");
    }

    #[test]
    fn a_failure_names_the_program_and_its_last_complaint() {
        let error = script("seq 100000 >&2; echo 'no cameras available' >&2; echo >&2; exit 3", AMPLE).unwrap_err();
        assert_eq!(error, "sh failed (exit status: 3): no cameras available");
        assert!(matches!(run("reins-no-such-program", [""; 0], AMPLE).unwrap_err().failure, Failure::Missing));
    }

    #[test]
    fn output_is_bounded() {
        assert_eq!(script("head -c 1048576 /dev/zero", AMPLE).unwrap().len(), 1 << 20);
        assert_eq!(script("head -c 1048577 /dev/zero", AMPLE).unwrap_err(), "sh wrote more than 1048576 bytes");
    }

    #[test]
    fn a_hung_program_is_killed_with_its_children() {
        let folder = tempfile::tempdir().unwrap();
        let lock = File::create(folder.path().join("lock")).unwrap();
        let holder = format!("flock '{}' sleep 600 & wait", folder.path().join("lock").display());
        let error = script(&holder, Bounds { time: Duration::from_millis(500), ..AMPLE }).unwrap_err();
        assert_eq!(error, "sh did not end within 0.5 s");
        lock.lock().unwrap();
    }

    #[test]
    fn a_child_that_keeps_the_pipes_open_is_not_waited_for() {
        assert_eq!(script("sleep 3 & echo done", Bounds { time: Duration::from_secs(2), ..AMPLE }).unwrap(), b"done\n");
    }
}
