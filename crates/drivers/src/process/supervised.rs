//! A program that runs until it is told to end, and that never outlives this process.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{CHECK_PERIOD, Failure, Pipe, ProcessError, verdict, wait_for};

/// Leads the program's process group, and kills all of it when its standard input closes. The kernel closes that
/// however this process dies.
const KEEPER: [&str; 3] = ["/bin/sh", "-c", "trap '' TERM; read -r _; kill -s KILL 0"];
/// How long a program has to end by itself, once it has been asked to.
const GRACE: Duration = Duration::from_secs(1);

/// Dropping it ends the program.
pub struct Supervised(Arc<Shared>);

#[derive(Default)]
struct Shared {
    must_end: AtomicBool,
    outcome: OnceLock<Result<(), ProcessError>>,
}

impl Supervised {
    /// Starts a program, with `environment` and nothing else.
    pub fn start(words: &[String], environment: impl Iterator<Item = (&'static str, OsString)>) -> io::Result<Self> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let (shared, program, mut command) = (Arc::new(Shared::default()), program.clone(), Command::new(program));
        command.args(arguments).env_clear().envs(environment);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let watched = shared.clone();
        std::thread::Builder::new().name("supervised".to_owned()).spawn(move || {
            let outcome = under_keeper(command, &watched.must_end).map_err(|failure| ProcessError { program, failure });
            watched.outcome.get_or_init(|| outcome);
        })?;
        Ok(Self(shared))
    }

    /// Asks it and all that it has started to end, and kills them if they do not.
    pub fn end(&self) {
        self.0.must_end.store(true, SeqCst);
    }

    /// `None` until it has ended.
    pub fn outcome(&self) -> Option<&Result<(), ProcessError>> {
        self.0.outcome.get()
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.end();
    }
}

fn under_keeper(mut command: Command, must_end: &AtomicBool) -> Result<(), Failure> {
    let mut keeper = Command::new(KEEPER[0]);
    keeper.args(&KEEPER[1..]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut keeper = keeper.process_group(0).spawn()?;
    let group = Pid::from_child(&keeper);
    let mut child = command.process_group(group.as_raw_nonzero().get()).spawn().map_err(Failure::of_start);
    let outcome = child.as_mut().ok().map(|child| watch(child, group, must_end));
    let _already_gone = kill_process_group(group, Signal::KILL);
    keeper.wait()?;
    let mut child = child?;
    // It may have left the group.
    child.kill().and_then(|()| child.wait())?;
    outcome.unwrap_or(Ok(()))
}

fn watch(child: &mut Child, group: Pid, must_end: &AtomicBool) -> Result<(), Failure> {
    let (mut stderr, mut asked) = (Pipe::new(child.stderr.take()), None::<Instant>);
    while asked.is_none_or(|asked| asked.elapsed() < GRACE) {
        let status = child.try_wait()?;
        wait_for([&stderr], if status.is_some() { Duration::ZERO } else { CHECK_PERIOD })?;
        if let (Some(status), 0) = (status, stderr.read_tail()?) {
            return verdict(status, &stderr);
        }
        if asked.is_none() && must_end.load(SeqCst) {
            asked = Some(Instant::now());
            let _already_gone = kill_process_group(group, Signal::TERM);
        }
    }
    Ok(())
}
