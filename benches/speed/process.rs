//! The programs that are measured, and what Linux knows of them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

/// Dropping it ends the program.
pub struct Running(Child);

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let child = command.stdin(Stdio::null()).spawn();
        child.map(Self).with_context(|| format!("cannot start {}", command.get_program().display()))
    }

    /// Also gives the line by which the program says that it is ready.
    pub fn ready(command: &mut Command) -> Result<(Self, String)> {
        let mut running = Self::start(command.stdout(Stdio::piped()))?;
        let output = running.0.stdout.take().context("it has no output")?;
        let line = BufReader::new(output).lines().next().with_context(|| format!("{command:?} ended at once"))??;
        Ok((running, line))
    }

    pub fn process(&self) -> Process {
        Process(self.0.id())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

#[derive(Clone, Copy)]
pub struct Process(u32);

impl Process {
    pub fn resident_mib(self) -> Result<f64> {
        self.mib(|field| field == "Rss")
    }

    /// What it shares with no other process.
    pub fn private_mib(self) -> Result<f64> {
        self.mib(|field| field.starts_with("Private_"))
    }

    pub fn cpu_time(self) -> Result<Duration> {
        let spent = |thread: String| Ok(Duration::from_nanos(thread.split(' ').next().unwrap_or_default().parse()?));
        self.of_each_thread("schedstat")?.into_iter().map(spent).sum()
    }

    pub fn only_child(self) -> Result<Self> {
        Ok(Self(self.of_each_thread("children")?.concat().trim().parse().context("it has not exactly one child")?))
    }

    fn mib(self, counts: fn(&str) -> bool) -> Result<f64> {
        let text = fs::read_to_string(format!("/proc/{}/smaps_rollup", self.0))?;
        let fields = text.lines().filter_map(|line| line.split_once(':')).filter(|(field, _)| counts(field));
        fields.map(|(_, size)| Ok(size.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)).sum()
    }

    fn of_each_thread(self, file: &str) -> Result<Vec<String>> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0))?;
        threads.map(|thread| Ok(fs::read_to_string(thread?.path().join(file))?)).collect()
    }
}

/// Asks every 2 ms until `look` finds something.
pub fn until<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let began = Instant::now();
    loop {
        if let Some(found) = look()? {
            return Ok(found);
        }
        ensure!(began.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
