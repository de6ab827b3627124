//! `reins sim`: the simulator as a process of its own, so that it outlives a killed server.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::Context;
use serde_json::json;
use serialport::{SerialPort, TTYPort};
use tokio::signal::unix::{SignalKind, signal};

use super::rehearsal;
use crate::config::{ArmDriver, BaseDriver, CameraBackend, CameraConfig, Config, REHEARSAL_SOCKET, SimConfig};
use crate::control::{Loop, Notify};
use crate::drivers::feetech::calibration_file;
use crate::drivers::port::hat_socket::{self, FarEnd};
use crate::drivers::robot_hat::calibration_file::CarFile;
use crate::model::{Clock, SteadyClock};
use crate::robot::Threads;
use crate::sim::{Simulator, World};

/// How many connections the simulated HAT takes. A server, its guard and a stop need ten.
const MAX_CLIENTS: usize = 64;
/// How soon the pseudo-terminal follows the world's `bus_gone`.
const CABLE_PERIOD: Duration = Duration::from_millis(20);

/// Runs the simulator until SIGINT, SIGTERM or SIGHUP.
pub fn sim(mut config: Config) -> anyhow::Result<()> {
    let cure = "for an arm with a URDF, run `reins serve --set arm.driver=sim`";
    anyhow::ensure!(config.arm.urdf.is_none(), "this command stands in for an SO-101's wires; {cure}");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _context = runtime.enter();
    let mut endings =
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];

    let clock: Arc<dyn Clock> = Arc::new(SteadyClock);
    let simulator =
        Simulator::new(World::load(config.sim.world.as_deref())?, &take_sim_config(&mut config), clock.clone())?;
    let folder = tempfile::Builder::new().prefix("reins-sim-").tempdir()?;
    let served = plug_in(&simulator, config, &std::path::absolute(folder.path())?)?;
    let file = std::path::absolute(folder.path())?.join("config.yaml");
    fs::write(&file, serde_saphyr::to_string(&serde_json::to_value(&served)?)?)?;

    let world = Loop::new("sim", &Notify::default(), move |now| simulator.step(now));
    let _threads = Threads::start(vec![world], &clock, |_| std::process::exit(70))?;
    let ready = json!({"ok": true, "cmd": "sim", "config": file, "arm_port": served.arm.port});
    // Nobody need be reading.
    let _ = writeln!(io::stdout(), "{ready}");
    runtime.block_on(futures::future::select_all(endings.iter_mut().map(|ending| Box::pin(ending.recv()))));
    Ok(())
}

/// Splits off the simulator's own config. Only that says where the camera stands, which a rehearsal must find out.
fn take_sim_config(config: &mut Config) -> Config {
    let is_real = |camera: &CameraConfig| camera.backend.is_some_and(|backend| backend != CameraBackend::Sim);
    let cameras = std::mem::take(&mut config.cameras).into_iter();
    let (own, others) = cameras.partition(|(name, camera)| name == rehearsal::CAMERA && !is_real(camera));
    config.cameras = others;
    let mut sim_config = Config { cameras: own, ..config.clone() };
    sim_config.arm.driver = Some(ArmDriver::Sim);
    sim_config
}

/// Offers each of the config's devices in `folder`, and gives the config that drives them there.
fn plug_in(simulator: &Simulator, mut config: Config, folder: &Path) -> anyhow::Result<Config> {
    let (has_arm, has_car) = (config.arm_driver() != ArmDriver::None, config.base_driver() != BaseDriver::None);
    if has_arm {
        let (port, calibration) = (folder.join("arm"), folder.join("arm.json"));
        fs::write(&calibration, calibration_file::to_text(&Simulator::arm_calibration()?)?)?;
        let cable = Cable::plug(&port).context("cannot make a pseudo-terminal")?;
        let socket = config.arm.rehearsal.insert(folder.join(REHEARSAL_SOCKET));
        let listener = UnixListener::bind(&socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
        let for_rehearsal = simulator.clone();
        thread::Builder::new().name("rehearsal".into()).spawn(move || rehearsal::serve(&for_rehearsal, &listener))?;
        let (simulator, link) = (simulator.clone(), port.clone());
        thread::Builder::new().name("arm".into()).spawn(move || {
            let Err(error) = serve_arm(&simulator, cable, &link);
            tracing::error!("the arm's pseudo-terminal failed: {error}");
        })?;
        (config.arm.port, config.arm.calibration) = (Some(port), Some(calibration));
    }
    if has_car {
        let (socket, calibration) = (folder.join("hat"), folder.join("picar-x.conf"));
        fs::write(&calibration, CarFile { calibration: Simulator::car_calibration(), speeds: None }.to_text(""))?;
        let listener = UnixListener::bind(&socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
        let simulator = simulator.clone();
        thread::Builder::new().name("hat".into()).spawn(move || serve_hat(&simulator, &listener))?;
        (config.base.i2c, config.base.calibration) = (Some(socket), Some(calibration));
    }
    config.arm.driver = Some(if has_arm { ArmDriver::Feetech } else { ArmDriver::None });
    config.base.driver = Some(if has_car { BaseDriver::RobotHat } else { BaseDriver::None });
    config.sim = SimConfig::default();
    Ok(config)
}

struct Cable {
    servos_end: TTYPort,
    /// The client's end. It is kept open, or the terminal would hang up between one client and the next.
    _hosts_end: TTYPort,
}

impl Cable {
    /// Opens a pseudo-terminal. Clients use `link`, which ends with this process, since its own name gets reused.
    fn plug(link: &Path) -> io::Result<Self> {
        let (mut servos_end, hosts_end) = TTYPort::pair()?;
        servos_end.set_timeout(CABLE_PERIOD)?;
        std::os::unix::fs::symlink(hosts_end.name().ok_or(ErrorKind::NotFound)?, link)?;
        Ok(Self { servos_end, _hosts_end: hosts_end })
    }
}

fn serve_arm(simulator: &Simulator, mut cable: Cable, link: &Path) -> io::Result<std::convert::Infallible> {
    let (mut bus, mut bytes) = (simulator.serial(), [0; 4096]);
    loop {
        // As with a real cable, the port vanishes, and comes back as a new one under its old name.
        if simulator.faults().bus_gone {
            fs::remove_file(link)?;
            drop(cable);
            while simulator.faults().bus_gone {
                thread::sleep(CABLE_PERIOD);
            }
            cable = Cable::plug(link)?;
        }
        let count = match cable.servos_end.read(&mut bytes) {
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => continue,
            read => read?,
        };
        let _unheard_without_a_cable = bus.send(&bytes[..count]);
        while let Ok(count @ 1..) = bus.receive(&mut bytes, Duration::ZERO) {
            let _lost_if_nobody_reads = cable.servos_end.write_all(&bytes[..count]);
        }
    }
}

fn serve_hat(simulator: &Simulator, listener: &UnixListener) {
    let mut clients: Vec<thread::JoinHandle<()>> = Vec::new();
    for client in listener.incoming().flatten() {
        clients.retain(|client| !client.is_finished());
        if clients.len() < MAX_CLIENTS {
            let (car, echo) = (simulator.hat_wires(), simulator.echo_timer());
            let wires = FarEnd { car, echo, button: simulator.button(), speaker: simulator.speaker_line() };
            clients.extend(thread::Builder::new().spawn(move || hat_socket::answer(client, wires)));
        }
    }
}
