//! The whole robot on a virtual clock: tools, core, real drivers and the simulator.

use std::collections::BTreeMap;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use reins::app::{Assembly, assemble, assemble_with};
use reins::config::{Config, Override};
use reins::control::{Loop, Notify, Task};
use reins::drivers::ros::RosDevices;
use reins::model::{Call, Caller, Clock, Code, Motion, Outcome, Source, Time, VirtualClock};
use reins::robot::{Operator, Receiver, Robot, Stepper};
use reins::sim::{Simulator, Truth, World};
use reins::store::MemoryLatch;
use reins::tools::{Action, Arguments, Direct, Toolbox};
use serde_json::Value;

const TIMEOUT: Duration = Duration::from_secs(120);

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub struct Rig {
    pub robot: Robot,
    pub operator: Operator,
    pub toolbox: Toolbox,
    pub sim: Simulator,
    pub clock: Arc<VirtualClock>,
    pub stepper: Stepper,
    pub latch: MemoryLatch,
    pub config: Config,
    /// When each loop that hangs will wake.
    hung: Arc<Mutex<BTreeMap<&'static str, Time>>>,
}

impl Rig {
    /// The default config and world, with no GO.
    pub fn new() -> Self {
        Self::with(&[], "")
    }

    pub fn ready() -> Self {
        Self::new().granted()
    }

    /// `settings` as for `--set`, and a world as YAML. An empty one is the default world.
    pub fn with(settings: &[&str], world: &str) -> Self {
        let overrides: Vec<Override> = settings.iter().map(|setting| setting.parse().unwrap()).collect();
        let config = Config::load(Path::new("sim"), &overrides).unwrap();
        let clock = Arc::new(VirtualClock::default());
        let sim = Simulator::new(World::parse(world).unwrap(), &config, clock.clone()).unwrap();
        sim.record();
        Self::start(config, sim, clock, MemoryLatch::default())
    }

    fn start(config: Config, sim: Simulator, clock: Arc<VirtualClock>, latch: MemoryLatch) -> Self {
        let assembly = assemble(&config, Some(&sim), clock.clone(), Box::new(latch.clone())).unwrap();
        Self::around(assembly, config, sim, clock, latch)
    }

    /// A robot with `ros` drivers, for which `stack` plays the other side. The simulator stands idle.
    pub fn behind_ros(config: Config, devices: RosDevices, stack: impl Task + 'static) -> Self {
        let (clock, latch) = (Arc::new(VirtualClock::default()), MemoryLatch::default());
        let sim = Simulator::new(World::parse("").unwrap(), &Config::default(), clock.clone()).unwrap();
        let mut assembly = assemble_with(devices, &config, None, clock.clone(), Box::new(latch.clone())).unwrap();
        assembly.loops.insert(0, Loop::new("stack", &Notify::default(), stack));
        Self::around(assembly, config, sim, clock, latch)
    }

    fn around(
        assembly: Assembly,
        config: Config,
        sim: Simulator,
        clock: Arc<VirtualClock>,
        latch: MemoryLatch,
    ) -> Self {
        let Assembly { robot, operator, loops } = assembly;
        let toolbox = Toolbox::new(robot.clone(), Arc::new(Direct(robot.clone())), &config, None);
        let hung = Arc::new(Mutex::new(BTreeMap::new()));
        let hangable = |Loop { name, notify, mut task, .. }| {
            let hung = hung.clone();
            Loop::new(name, &notify, move |now: Time| {
                let wakes = hung.lock().get(name).copied().filter(|&wakes| now < wakes);
                wakes.unwrap_or_else(|| task.step(now))
            })
        };
        let stepper = Stepper::new(loops.into_iter().map(hangable).collect(), clock.clone());
        Self { stepper, robot, operator, toolbox, sim, clock, latch, config, hung }
    }

    /// The loop of this name makes no step for a while, and the others go on.
    pub fn hang(&self, name: &'static str, span: Duration) {
        let mut hung = self.hung.lock();
        let wakes = hung.entry(name).or_default();
        *wakes = (*wakes).max(self.clock.now() + span);
    }

    /// Ends the server as SIGKILL does: no destructor runs, so nothing zeroes the wheels.
    pub fn kill(&mut self) {
        std::mem::forget(std::mem::replace(&mut self.stepper, Stepper::new(Vec::new(), self.clock.clone())));
    }

    /// A new server on the same hardware and the same latch.
    pub fn restarted(self) -> Self {
        let Self { config, sim, clock, latch, stepper, .. } = self;
        drop(stepper);
        Self::start(config, sim, clock, latch)
    }

    /// A new server on the same hardware, whose settings need not be true of it.
    pub fn believing(self, settings: &[&str]) -> Self {
        let overrides: Vec<Override> = settings.iter().map(|setting| setting.parse().unwrap()).collect();
        Self { config: Config::load(Path::new("sim"), &overrides).unwrap(), ..self }.restarted()
    }

    /// With a GO that does not expire.
    pub fn granted(self) -> Self {
        self.operator.go(&self.call(), None).unwrap();
        self
    }

    pub fn call(&self) -> Call {
        self.robot.call(Caller::new(Source::RosAction, "test"))
    }

    pub fn submit(&self, motion: impl Into<Motion>) -> Receiver<Outcome> {
        self.robot.submit(self.call(), motion.into())
    }

    pub fn wait<T>(&mut self, mut receiver: Receiver<T>) -> T {
        self.stepper.wait(&mut receiver, TIMEOUT).expect("no answer")
    }

    /// Runs a motion to its end, and gives its code. `None` is success.
    pub fn run(&mut self, motion: impl Into<Motion>) -> Option<Code> {
        self.wait(self.submit(motion)).code()
    }

    pub fn pass(&mut self, milliseconds: u64) {
        self.stepper.run_for(ms(milliseconds));
    }

    /// Calls a tool as an agent does, and gives the envelope.
    pub fn tool(&mut self, name: &str, arguments: Value) -> Value {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let _context = runtime.enter();
        let call = self.toolbox.begin(Caller::new(Source::Mcp, "test"));
        let keeps_skills = self.toolbox.find(name).is_ok_and(|tool| matches!(tool.action, Action::Skills(_)));
        if keeps_skills || (arguments["dry_run"] == true && !self.is_behaviour(name)) {
            // It runs on a thread of its own, and needs no virtual time.
            return runtime.block_on(self.toolbox.answer(&call, name, arguments)).into_json();
        }
        let mut answering = pin!(self.toolbox.answer(&call, name, arguments));
        let end = self.clock.now() + TIMEOUT;
        while self.clock.now() < end {
            if let Some(answer) = answering.as_mut().now_or_never() {
                return answer.into_json();
            }
            self.stepper.run_for(ms(5));
        }
        panic!("{name} did not answer");
    }

    fn is_behaviour(&self, name: &str) -> bool {
        let action = self.toolbox.find(name).map(|tool| &tool.action);
        match action {
            Ok(Action::Move { motion, .. }) => {
                !matches!(motion(&Arguments::default()), Ok(Motion::Arm(_) | Motion::Base(_)))
            }
            action => matches!(action, Ok(Action::Routine)),
        }
    }

    /// Calls a tool that must succeed.
    #[track_caller]
    pub fn ok(&mut self, name: &str, arguments: Value) -> Value {
        let answer = self.tool(name, arguments);
        assert_eq!(answer["ok"], true, "{answer}");
        answer
    }

    /// Calls a tool that must end with this code, and gives the error's text.
    #[track_caller]
    pub fn refused(&mut self, name: &str, arguments: Value, code: &str) -> String {
        let answer = self.tool(name, arguments);
        assert_eq!((&answer["ok"], &answer["code"]), (&false.into(), &code.into()), "{answer}");
        answer["error"].as_str().unwrap().to_owned()
    }

    /// The names in `tools/list`.
    pub fn offered(&self) -> Vec<&'static str> {
        self.toolbox.offered().iter().map(|entry| entry.name).collect()
    }

    pub fn truth(&self) -> Truth {
        self.sim.truth()
    }

    /// The trace since the last call.
    pub fn trace(&self) -> Vec<Truth> {
        self.sim.take_recorded()
    }

    pub fn joint(&self, name: &str) -> f64 {
        self.truth().joints_deg[name]
    }

    pub fn wheels_turn(&self) -> bool {
        wheels_turn(&self.truth())
    }

    /// No line of the trace so far differs from its first in anything but time.
    #[track_caller]
    pub fn assert_nothing_moved(&mut self) {
        self.pass(300);
        let mut trace = self.trace();
        trace.push(self.truth());
        for line in &trace {
            assert_eq!(Truth { t: trace[0].t, ..line.clone() }, trace[0]);
        }
        assert_eq!(self.sim.head_deg(), [0.0, 0.0]);
    }
}

pub fn wheels_turn(truth: &Truth) -> bool {
    truth.left != 0.0 || truth.right != 0.0
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}
