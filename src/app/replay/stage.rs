//! The robot on which a replay plays: always simulated, whatever the recording says.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::ReplayOptions;
use super::judge::Likeness;
use crate::app::{Assembly, assemble};
use crate::config::{ArmDriver, BaseDriver, Config, OnStop, Override, RoomConfig, Settings, yaml};
use crate::model::{Clock, Stop, Time, VirtualClock};
use crate::robot::{Operator, Robot, Stepper};
use crate::safety::Torque;
use crate::sim::{Simulator, World};
use crate::store::{LatchStore, MemoryLatch};

const MAX_WORLD_BYTES: u64 = 1 << 20;
const TRACE_ERROR: &str = "cannot write sim.trace";

/// What a recording says of its server's start.
#[derive(Clone, Copy, Default)]
pub struct Recorded<'a> {
    pub config: Option<&'a Value>,
    pub stop: Option<&'a Stop>,
    pub world: Option<&'a str>,
}

pub struct Stage {
    pub robot: Robot,
    pub operator: Operator,
    /// When the last timed fault ends. After this, the world changes only when something moves it.
    pub faults_end: Time,
    pub likeness: Likeness,
    clock: Arc<VirtualClock>,
    stepper: Stepper,
    simulator: Simulator,
    /// The `sim.trace` file. The simulator's own writer drops lines rather than wait, and a replay outruns it.
    trace: Option<BufWriter<File>>,
}

impl Stage {
    pub fn new(options: &ReplayOptions, recorded: Recorded, start: Time) -> Result<Self> {
        let mut config = simulated(chosen_config(options, recorded.config)?)?;
        let world = load_world(&config, recorded)?;
        let likeness = likeness(&config, recorded);
        let trace = config.sim.trace.take().map(|path| {
            let file = File::options().create(true).append(true).open(&path);
            file.map(BufWriter::new).with_context(|| format!("{TRACE_ERROR}, {}", path.display()))
        });
        let last_fault = world.faults.iter().map(|timed| timed.until_s.unwrap_or(timed.from_s)).fold(0.0, f64::max);
        let clock = Arc::new(VirtualClock::default());
        clock.advance_to(start);
        let simulator = Simulator::new(world, &config, clock.clone())?;
        if trace.is_some() {
            simulator.record();
        }
        let latch = MemoryLatch::default();
        recorded.stop.map(|stop| latch.save(stop)).transpose()?;
        let Assembly { robot, operator, loops } = assemble(&config, Some(&simulator), clock.clone(), Box::new(latch))?;
        let (stepper, faults_end) = (Stepper::new(loops, clock.clone()), Time::from(start.seconds() + last_fault));
        Ok(Self { robot, operator, faults_end, likeness, clock, stepper, simulator, trace: trace.transpose()? })
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    pub fn run_until(&mut self, end: Time) -> Result<()> {
        self.stepper.run_until(end);
        let Some(trace) = &mut self.trace else { return Ok(()) };
        for truth in self.simulator.take_recorded() {
            serde_json::to_writer(&mut *trace, &truth).context(TRACE_ERROR)?;
            trace.write_all(b"\n").context(TRACE_ERROR)?;
        }
        Ok(())
    }

    /// Jumps the clock. It is for a robot at rest, whose loops would only find that nothing has changed.
    pub fn leap_to(&mut self, end: Time) -> Result<()> {
        self.clock.advance_to(end);
        self.run_until(end)
    }

    pub fn close(&mut self, after: Duration) -> Result<()> {
        self.run_until(self.now() + after)?;
        self.trace.as_mut().map_or(Ok(()), Write::flush).context(TRACE_ERROR)
    }
}

fn chosen_config(options: &ReplayOptions, recorded: Option<&Value>) -> Result<Config> {
    let (None, Some(recorded)) = (&options.config, recorded) else {
        return Ok(Config::load(options.config.as_deref().unwrap_or("sim".as_ref()), &options.overrides)?);
    };
    // A recording never chooses a file to write to.
    let overrides = [&[Override::new("sim.trace", Value::Null)], options.overrides.as_slice()].concat();
    Ok(yaml::parse("the recorded config", &recorded.to_string(), &overrides)?)
}

/// How like the recorded robot the one of this config is. Of a recording with no config, nothing is assumed.
fn likeness(config: &Config, recorded: Recorded) -> Likeness {
    let recorded = recorded.config.and_then(|config| Config::deserialize(config).ok());
    let was_simulated = recorded.as_ref().is_some_and(|it| it.arm_driver() == ArmDriver::Sim);
    let odometry = recorded.is_some_and(|it| it.base_driver() != BaseDriver::Ros);
    Likeness { start: was_simulated, table: was_simulated || config.sim.world.is_some(), odometry }
}

/// Makes a config simulated. It keeps only the sections that decide outcomes, so that no other can open a device.
fn simulated(config: Config) -> Result<Config> {
    let arm = if config.arm_driver() == ArmDriver::None { ArmDriver::None } else { ArmDriver::Sim };
    let base = if config.base_driver() == BaseDriver::None { BaseDriver::None } else { BaseDriver::Sim };
    let (cameras, markers) = (config.simulated_cameras(), config.markers.clone());
    // A real room's markers do not hang in the simulator's world, and the car would not find its place.
    let knows_room = config.base_driver() == BaseDriver::Sim || config.sim.world.is_some();
    let room = if knows_room { RoomConfig { places_file: None, ..config.room } } else { RoomConfig::default() };
    let (zones, tools, sim) = (config.zones, config.tools, config.sim);
    let mut config =
        Config { arm: config.arm, zones, base: config.base, cameras, markers, room, tools, sim, ..Config::default() };
    // These follow from the driver, and must not change with it.
    (config.base.min_speed, config.base.head) = (Some(config.base.min_speed()), config.base.limits().head.is_some());
    let limits = config.arm.limits();
    config.arm.margin_m = Some(limits.margin);
    config.arm.zero_deg =
        limits.model.zero.map(f64::to_degrees)[..].try_into().ok().filter(|_| config.arm.urdf.is_none());
    if limits.on_stop == Torque::Keep {
        config.arm.on_stop = OnStop::Hold;
    }
    (config.arm.driver, config.base.driver) = (Some(arm), Some(base));
    let problems: Vec<_> = config.problems().iter().map(|each| format!("{}: {}", each.key, each.message)).collect();
    ensure!(problems.is_empty(), "the simulator cannot play this robot: {}", problems.join("; "));
    Ok(config)
}

/// Loads the world: the recording's own copy, unless another has been asked for.
fn load_world(config: &Config, recorded: Recorded) -> Result<World> {
    let path = config.sim.world.as_deref();
    let recorded_path = recorded.config.and_then(|config| config["sim"]["world"].as_str()).map(Path::new);
    if let Some(text) = recorded.world.filter(|_| path == recorded_path) {
        return Ok(yaml::parse("the recorded world", text.trim_start_matches('\u{feff}'), &[])?);
    }
    let load = || {
        let found = path.and_then(|path| fs::metadata(path).ok());
        ensure!(found.is_none_or(|found| found.is_file() && found.len() <= MAX_WORLD_BYTES), "it is no world file");
        Ok(World::load(path)?)
    };
    load().context("cannot use sim.world; say where the world is with --set sim.world=FILE")
}
