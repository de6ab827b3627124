//! The server's side: it starts the guard, reports to it, and does not drive without it.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use super::{ALIVE, DRIVING, LATCHED, STILL, TRIPPED};
use crate::control::{Loop, Notify, Task};
use crate::drivers::port::DeviceLock;
use crate::drivers::robot_hat::Car;
use crate::drivers::{BaseDevice, BaseReading, DeviceError, PriorityMutex};
use crate::model::{Caller, Source, Time};
use crate::robot::{Receiver, Robot, StopResult};
use crate::safety::{IDLE_PERIOD, PERIOD, Permit};

const START_TIMEOUT: Duration = Duration::from_secs(10);
/// How many heartbeats in a row the guard may leave unanswered before it counts as dead.
const MAX_UNANSWERED: u32 = 5;
const RESTART_GAP: Duration = Duration::from_secs(1);
const NO_GUARD: &str = "the guard, which stops the wheels if the server dies, is not running";
const STALLED: &str = "the car's control loop stalled, and the guard stopped the wheels";

/// The connection to the guard. Nothing done with it blocks, because the car's loop uses it.
#[derive(Default)]
struct Link {
    socket: Option<UnixStream>,
    /// The guard has answered at least once, so it can reach the motors.
    ready: bool,
    unanswered: u32,
    tripped: bool,
}

impl Link {
    fn receive(&mut self) {
        let mut buffer = [0; 256];
        match self.socket.as_ref().map(|mut socket| socket.read(&mut buffer)) {
            Some(Ok(count @ 1..)) => {
                (self.ready, self.unanswered) = (true, 0);
                self.tripped |= buffer[..count].contains(&TRIPPED);
            }
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.socket = None,
        }
    }

    fn send(&mut self, message: u8) {
        self.socket.take_if(|socket| socket.write_all(&[message]).is_err());
    }

    fn is_lost(&self) -> bool {
        self.socket.is_none() || (self.ready && self.unanswered >= MAX_UNANSWERED)
    }
}

pub struct Guard {
    link: Arc<PriorityMutex<Link>>,
    i2c: PathBuf,
    latch: Option<PathBuf>,
    process: Child,
}

fn spawn(i2c: &Path, latch: Option<&Path>) -> io::Result<(Child, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    // This link still leads to the running program after an upgrade has replaced its file.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg0("reins").args(["guard", "--i2c"]).arg(i2c).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
    if let Some(latch) = latch {
        command.arg("--latch").arg(latch);
    }
    Ok((command.spawn()?, ours))
}

impl Guard {
    /// Starts the guard's process, and returns once it can reach the motors.
    pub fn start(i2c: &Path, latch: Option<&Path>) -> io::Result<Self> {
        let (process, mut socket) = spawn(i2c, latch)?;
        socket.set_read_timeout(Some(START_TIMEOUT))?;
        socket.read_exact(&mut [0])?;
        socket.set_nonblocking(true)?;
        let link = Arc::new(PriorityMutex::new(Link { socket: Some(socket), ready: true, ..Link::default() }));
        Ok(Self { link, i2c: i2c.to_owned(), latch: latch.map(Path::to_owned), process })
    }

    /// Wraps the car so that it drives only while this guard watches.
    pub fn watch_over(&self, car: Car, lock: DeviceLock) -> Box<dyn BaseDevice> {
        Box::new(GuardedCar { car, link: self.link.clone(), driving: false, _lock: lock })
    }

    /// The loop that latches a stop when the guard has acted, and replaces a guard that is lost.
    pub fn supervise(self, robot: Robot) -> Loop {
        Loop::new("guard", &Notify::default(), Supervisor { guard: self, robot, stopping: None, restart_at: None })
    }

    fn restart(&mut self) -> io::Result<()> {
        // Ended before its socket closes, or a guard that is merely slow would take that for a death.
        self.process.kill().and_then(|()| self.process.wait())?;
        let (process, socket) = spawn(&self.i2c, self.latch.as_deref())?;
        self.process = process;
        socket.set_nonblocking(true)?;
        *self.link.lock() = Link { socket: Some(socket), ..Link::default() };
        Ok(())
    }
}

struct Supervisor {
    guard: Guard,
    robot: Robot,
    stopping: Option<Receiver<StopResult>>,
    restart_at: Option<Time>,
}

impl Supervisor {
    /// Latches a stop. The guard goes on zeroing until the car's loop has applied it, so no stale write can follow.
    fn on_trip(&mut self) {
        let robot = &self.robot;
        let stop = || robot.fault(&robot.call(Caller::new(Source::Reins, "guard")), STALLED);
        let Some(answer) = self.stopping.get_or_insert_with(stop).try_recv().transpose() else { return };
        self.stopping = None;
        if matches!(answer, Ok(Ok(_))) || self.robot.is_car_still() {
            let mut link = self.guard.link.lock();
            link.send(LATCHED);
            link.tripped = false;
        }
    }

    /// Restarts the guard after a pause, which lets a drive end first and keeps a failing guard from spinning.
    fn replace_guard(&mut self, now: Time) {
        if now >= *self.restart_at.get_or_insert(now + RESTART_GAP) {
            self.restart_at = None;
            match self.guard.restart() {
                Ok(()) => tracing::warn!("the guard was lost, and a new one has been started"),
                Err(error) => tracing::error!("the guard is lost, and a new one does not start: {error}"),
            }
        }
    }
}

impl Task for Supervisor {
    fn step(&mut self, now: Time) -> Time {
        let (tripped, lost) = {
            let mut link = self.guard.link.lock();
            link.receive();
            let lost = link.is_lost();
            if !lost && self.stopping.is_none() {
                link.send(ALIVE);
                link.unanswered += 1;
            }
            (link.tripped, lost)
        };
        if tripped {
            self.on_trip();
        }
        if lost {
            self.replace_guard(now);
        } else {
            self.restart_at = None;
        }
        now + if self.stopping.is_some() { PERIOD } else { IDLE_PERIOD }
    }
}

struct GuardedCar {
    car: Car,
    link: Arc<PriorityMutex<Link>>,
    driving: bool,
    /// The HAT's lock. It is dropped last, so that the car has stopped before another server can have it.
    _lock: DeviceLock,
}

impl BaseDevice for GuardedCar {
    fn sense(&mut self, now: Time) -> Result<BaseReading, DeviceError> {
        self.car.sense(now)
    }

    fn drive(&mut self, permit: Permit, speed: f64, steering: f64) -> Result<(), DeviceError> {
        let mut link = self.link.lock();
        link.receive();
        link.send(DRIVING);
        self.driving = true;
        if link.tripped || link.is_lost() || !link.ready {
            return Err(DeviceError::Failed(if link.tripped { STALLED } else { NO_GUARD }.into()));
        }
        drop(link);
        self.car.drive(permit, speed, steering)
    }

    fn steer(&mut self, permit: Permit, steering: f64) -> Result<(), DeviceError> {
        self.car.steer(permit, steering)
    }

    fn look(&mut self, permit: Permit, pan: Option<f64>, tilt: Option<f64>) -> Result<(), DeviceError> {
        self.car.look(permit, pan, tilt)
    }

    fn brake(&mut self, now: Time) -> Result<(), DeviceError> {
        self.car.brake(now)?;
        if std::mem::take(&mut self.driving) {
            self.link.lock().send(STILL);
        }
        Ok(())
    }
}
