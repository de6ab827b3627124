//! `reins guard`, which a server starts. It takes no lock and no GPIO line, and writes only zeros.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::signal::unix::{SignalKind, signal};

use super::watch::{Aftermath, Watch};
use super::{ALIVE, TRIPPED};
use crate::drivers::Interrupt;
use crate::drivers::port::{DeviceLock, HatPort};
use crate::drivers::robot_hat::Mcu;
use crate::model::{Clock, Source, SteadyClock, Stop, Time};
use crate::store::{LatchFile, LatchStore};

/// Runs the guard until its server ends. Its standard input is the socket to its server.
pub fn guard(i2c: &Path, latch: Option<PathBuf>) -> anyhow::Result<()> {
    let mut server = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    server.local_addr().context("the guard is started by `reins serve`, not by hand")?;
    server.set_nonblocking(true)?;
    outlive_server()?;
    let mut motors = Mcu::new(HatPort::at(i2c)?.i2c()?, Interrupt::default());
    let served_by = DeviceLock::last_holder(i2c);
    server.write_all(&[ALIVE])?;

    let was_driving = watch(&mut server, &mut motors);
    let mut landed = motors.zero_motors().is_ok();
    if !was_driving {
        return Ok(());
    }
    std::thread::scope(|scope| {
        // Beside the zeros, which a slow disk must not hold up.
        let latching = std::thread::Builder::new().spawn_scoped(scope, || latch.map_or(Ok(()), leave_stop));
        let mut aftermath = Aftermath::new(SteadyClock.now());
        let has_successor = || DeviceLock::last_holder(i2c) != served_by;
        while i2c.exists() && !aftermath.is_over(SteadyClock.now(), landed, has_successor()) {
            std::thread::sleep(Aftermath::PERIOD);
            landed = motors.zero_motors().is_ok();
        }
        // A HAT that is switched off after it took a zero is no cause for alarm.
        let stopped = landed || aftermath.has_landed();
        anyhow::ensure!(stopped, "the server died during a drive, and the wheels may still be turning: cut the power");
        latching?.join().unwrap_or(Ok(())).context("the wheels are at zero, but the stop could not be latched")
    })
}

/// Detaches the guard, so that it survives whatever ends the server: Ctrl-C, a closed terminal, a service
/// manager's SIGTERM to every process, or `killall -9 reins`.
fn outlive_server() -> io::Result<()> {
    rustix::process::setsid()?;
    // Only Linux has this file.
    let _ = std::fs::write("/proc/self/comm", "wheel-guard");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _context = runtime.enter();
    // A signal that has once had a listener never ends the process.
    let fatal = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()];
    fatal.into_iter().try_for_each(|kind| signal(kind).map(drop))
}

/// Runs until the server is gone, and says whether it was driving then.
fn watch(server: &mut UnixStream, motors: &mut Mcu) -> bool {
    let (mut watch, mut buffer) = (Watch::default(), [0; 256]);
    loop {
        wait_for_input(server, watch.due());
        // Waiting messages are read first, so that a guard that was itself held up blames nobody.
        let received = match server.read(&mut buffer) {
            Ok(count @ 1..) => &buffer[..count],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => &[],
            _ => return watch.is_driving(),
        };
        let now = SteadyClock.now();
        received.iter().for_each(|&message| watch.on_message(now, message));
        // A failed write means a dead server, which the next read shows.
        if received.contains(&ALIVE) {
            let _ = server.write(&[ALIVE]);
        }
        let was_tripped = watch.is_tripped();
        if watch.step(now) {
            let _repeated_soon = motors.zero_motors();
            if !was_tripped {
                let _ = server.write(&[TRIPPED]);
            }
        }
    }
}

fn wait_for_input(server: &UnixStream, until: Option<Time>) {
    let timeout = until.and_then(|until| Timespec::try_from(until - SteadyClock.now()).ok());
    let _waking_early_is_harmless = poll(&mut [PollFd::new(server, PollFlags::IN)], timeout.as_ref());
}

fn leave_stop(latch: PathBuf) -> io::Result<()> {
    let latch = LatchFile(latch);
    let reason = "the server died during a drive, and the guard stopped the wheels".to_owned();
    if latch.load().is_some() { Ok(()) } else { latch.save(&Stop::new(0, &reason, Source::Reins)) }
}
