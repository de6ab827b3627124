//! `reins serve`: the robot, its loops and its adapters, from start to a clean exit.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

use super::console_link::console_address;
use super::ros::{Ros, Spinning};
use super::service::notify_systemd;
use super::{Assembly, ServeOptions, assemble_with};
use crate::config::{ArmDriver, BaseDriver, Config};
use crate::console::{self, CallHistory};
use crate::drivers::host::read_host;
use crate::mcp::{self, Access, StopLane};
use crate::model::{Call, Caller, Clock, EventKind, Source, SteadyClock};
use crate::observers::views::Layout;
use crate::observers::{Scenery, audit_loop, notice_loops, record_loop};
use crate::robot::{Operator, Robot, Threads};
use crate::safety::GoEnd;
use crate::sim::{Simulator, World};
use crate::store::{BoundedLog, Ownership, ServerRecord};
use crate::tools::{Describer, Direct, Toolbox};

/// How long an exit waits for the robot to confirm that it stands still.
const EXIT_TIMEOUT: Duration = Duration::from_millis(600);
/// How long the calls that an exit has ended get to send their answers.
const LAST_ANSWERS: Duration = Duration::from_millis(30);

/// A running server. Dropping it halts the robot, and then closes the adapters, the devices and the state folder.
pub struct Server {
    pub url: String,
    pub ros: bool,
    pub robot: Robot,
    pub simulator: Option<Simulator>,
    operator: Operator,
    _stop_lane: StopLane,
    runtime: Runtime,
    threads: Threads,
    _node: Option<Spinning>,
    _ownership: Ownership,
}

/// Runs a server until SIGINT, SIGTERM or SIGHUP.
pub fn serve(options: ServeOptions) -> anyhow::Result<()> {
    let runtime = runtime()?;
    // In place before any device opens, so that no signal ends the process without a halt.
    let [mut interrupt, mut terminate, mut hangup] = {
        let _context = runtime.enter();
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?]
    };
    let server = Server::start_on(runtime, options)?;
    // Nobody need be reading.
    let _ =
        writeln!(std::io::stdout(), "{}", json!({"ok": true, "cmd": "serve", "url": server.url, "ros": server.ros}));
    server.runtime.block_on(async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
            () = notify_systemd(&server.threads, server.robot.clock()) => {}
        }
    });
    drop(server);
    crate::drivers::process::end_all();
    Ok(())
}

fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .max_blocking_threads(4)
        .thread_name("http")
        .enable_all()
        .build()
}

fn own_call(robot: &Robot, name: &str) -> Call {
    robot.call(Caller::new(Source::Reins, name))
}

impl Server {
    pub fn start(options: ServeOptions) -> anyhow::Result<Self> {
        Self::start_on(runtime()?, options)
    }

    fn start_on(runtime: Runtime, options: ServeOptions) -> anyhow::Result<Self> {
        let ServeOptions { listen, folder, .. } = &options;
        let (mut config, mut ros) = Ros::configure(&options)?;
        config.pictures.dir = Some(config.pictures.dir.map_or_else(|| folder.pictures(), Ok)?);
        config.room.places_file.get_or_insert_with(|| folder.places());
        ensure!(
            !options.go || config.is_simulated(),
            "--go is for the built-in simulator only; start without it, then run `reins go`"
        );
        super::hardware::resolve(&mut config)?;
        // Before the config is logged: this refuses a key that was put in it.
        let describer = Describer::new(&config.describe)?;
        let ownership = folder.own()?;
        folder.tidy();
        let landmarks = super::desk::load(&mut config, folder)?;
        let switched_off = folder.switched_off()?;
        let access = Access::new(*listen, &config.server, folder.ensure_operator_key()?)?;
        let listener = TcpListener::bind(listen)
            .with_context(|| format!("cannot listen on {listen}; pick another address with --listen"))?;
        let listening = listener.local_addr()?;
        let url = url_of(listening);

        let clock: Arc<dyn Clock> = Arc::new(SteadyClock);
        let simulator = start_simulator(&config, &clock)?;
        let Assembly { robot, operator, mut loops } =
            assemble_with(ros.devices(&config)?, &config, simulator.as_ref(), clock.clone(), Box::new(folder.latch()))?;
        for (name, landmarks) in landmarks {
            if let Some(camera) = robot.cameras().all().find(|camera| camera.name == name) {
                camera.landmarks.get_or_init(|| landmarks);
            }
        }
        loops.push(audit_loop(&robot, BoundedLog::for_audit(folder.audit_log(), config.audit.max_mib << 20)));
        let layout = Layout::new(&config, robot.limits());
        loops.extend(ros.show(&robot, &layout)?);
        if let Some(bag) = &options.record {
            loops.push(record_loop(&robot, &layout, bag)?);
        }
        let (button, speaker) = super::hardware::peripherals(&config, simulator.as_ref())?;
        let (history, history_loop) = CallHistory::new(&robot, folder.audit_log());
        let scenery = Arc::new(Scenery::new(&robot, simulator.clone()));
        loops.extend(button.map(|button| robot.button_loop(button)));
        loops.extend(notice_loops(&scenery, &config.notices, folder, &console_address(listening), speaker));
        loops.extend([robot.host_loop(read_host), history_loop]);
        loops.extend(scenery.clone().trail_loop());
        let settings = serde_json::to_value(&config)?;
        robot.events().emit(EventKind::Serve {
            release: env!("CARGO_PKG_VERSION").to_owned(),
            config: settings.clone(),
            stop: robot.state().safety.stop,
            world: simulator.as_ref().and_then(|_| World::text(config.sim.world.as_deref()?)),
        });
        for name in switched_off {
            operator.switch(&own_call(&robot, "switches.json"), name.switch(), false)?;
        }
        robot.serve_streams_at(url.clone());
        let token = config.server.token.clone();
        let record = ServerRecord { url: url.clone(), listening: Some(listening), token, config: settings };
        folder.announce(&record).context("cannot write the server's address to the state folder")?;
        let dying = robot.clone();
        let threads = Threads::start(loops, &clock, move |name| die(&dying, name))?;

        if let Some(stop) = robot.state().safety.stop {
            let reason = stop.reason;
            tracing::warn!("a stop is latched: {reason:?}. Look at the robot, then run `reins reset` and `reins go`");
        } else if options.go {
            operator.go(&own_call(&robot, "--go"), None)?;
        }

        let mut toolbox = Toolbox::new(robot.clone(), Arc::new(Direct(robot.clone())), &config, Some(folder.clone()))
            .with_describer(describer);
        let dying = robot.clone();
        let node = ros.start(&config, &mut toolbox, &operator, runtime.handle(), move |name| die(&dying, name))?;
        let console = console::routes(&toolbox, history, scenery.clone());
        let router = mcp::router(&toolbox, &operator, scenery, console, access);
        let stop_lane = StopLane::start(listener, router, runtime.handle().clone())?;
        let announced = super::stop_socket::serve(robot.clone());
        stop_lane.spawn(async {
            announced.await.inspect_err(|error| tracing::warn!("other accounts cannot stop this robot: {error}"))
        });
        let ros = node.is_some();
        Ok(Self {
            url,
            ros,
            robot,
            simulator,
            operator,
            _stop_lane: stop_lane,
            runtime,
            threads,
            _node: node,
            _ownership: ownership,
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let still = self.operator.revoke(&own_call(&self.robot, "exit"), GoEnd::Shutdown);
        self.runtime.block_on(async {
            if !matches!(tokio::time::timeout(EXIT_TIMEOUT, still).await, Ok(Ok(Ok(_)))) {
                tracing::error!("the robot has not confirmed that it stands still");
            }
            tokio::time::sleep(LAST_ANSWERS).await;
        });
    }
}

pub(super) fn start_simulator(config: &Config, clock: &Arc<dyn Clock>) -> anyhow::Result<Option<Simulator>> {
    if config.arm_driver() != ArmDriver::Sim && config.base_driver() != BaseDriver::Sim {
        return Ok(None);
    }
    let world = World::load(config.sim.world.as_deref())?;
    Ok(Some(Simulator::new(world, config, clock.clone())?))
}

/// Stops the robot and ends the process, since a robot with a dead loop cannot keep its promises.
fn die(robot: &Robot, dead_loop: &str) {
    let _unanswered = robot.crashed(dead_loop);
    std::thread::sleep(EXIT_TIMEOUT);
    std::process::exit(70);
}

/// Where a client on this machine finds a listener.
fn url_of(mut address: SocketAddr) -> String {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    format!("http://{address}/mcp")
}
