//! What the fuzz targets share.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use reins::app::{Assembly, assemble};
use reins::config::{Config, Override};
use reins::model::{Call, Caller, Source, VirtualClock};
use reins::robot::{Robot, Stepper};
use reins::sim::{Simulator, World};
use reins::store::MemoryLatch;
use reins::tools::{Direct, Toolbox};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

const STEP: Duration = Duration::from_millis(20);
const MAX_REFUSAL: usize = 4096;

/// Pictures are tiny, because drawing them is not what is under test.
pub static CONFIG: LazyLock<Config> = LazyLock::new(|| {
    let sides = ["table.width", "table.height", "head.width", "head.height"];
    Config::load(Path::new("sim"), &sides.map(|side| Override::new(&format!("cameras.{side}"), 16))).unwrap()
});
static WORLD: LazyLock<World> = LazyLock::new(|| World::load(None).unwrap());
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());
// Only a robot that has done nothing serves again, so each failure has one input as its whole cause.
thread_local!(static UNUSED: Cell<Option<(Rig, Toolbox)>> = const { Cell::new(None) });

/// Puts valid samples in the target's corpus, which libFuzzer reads next.
pub fn seed(target: &str, samples: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, sample) in samples.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), sample).unwrap();
    }
}

/// The simulated robot on a virtual clock, with GO.
pub struct Rig {
    pub robot: Robot,
    pub simulator: Simulator,
    pub stepper: Stepper,
}

impl Rig {
    pub fn start() -> Self {
        let clock = Arc::new(VirtualClock::default());
        let simulator = Simulator::new(WORLD.clone(), &CONFIG, clock.clone()).unwrap();
        let Assembly { robot, operator, loops } =
            assemble(&CONFIG, Some(&simulator), clock.clone(), Box::new(MemoryLatch::default())).unwrap();
        let rig = Self { robot, simulator, stepper: Stepper::new(loops, clock) };
        operator.go(&rig.call(), None).unwrap();
        rig
    }

    pub fn call(&self) -> Call {
        self.robot.call(Caller::new(Source::RosAction, "fuzz"))
    }

    /// Lets time pass, in which the arm must keep off the table.
    pub fn run_for(&mut self, time: Duration) {
        self.stepper.run_for(time);
        let truth = self.simulator.truth();
        assert!(truth.tip_m.z >= 0.0 && truth.joints_deg.values().all(|angle| angle.is_finite()), "{truth:?}");
    }
}

/// Calls a tool, and cancels the call after `patience`. The answer is short, and a refusal at once moves nothing.
pub fn check_call(name: &str, arguments: Value, patience: Duration) {
    let (mut rig, toolbox) = UNUSED.take().unwrap_or_else(|| {
        let rig = Rig::start();
        let toolbox = Toolbox::new(rig.robot.clone(), Arc::new(Direct(rig.robot.clone())), &CONFIG, None);
        (rig, toolbox)
    });
    let (call, before) = (toolbox.begin(Caller::new(Source::Mcp, "fuzz")), rig.simulator.truth());
    let mut passed = Duration::ZERO;
    let passing = async {
        loop {
            rig.run_for(STEP);
            passed += STEP;
            if passed == patience {
                rig.robot.cancel(&call);
            }
            tokio::task::yield_now().await;
        }
    };
    let answer = RUNTIME.block_on(async {
        tokio::select! {
            biased;
            answer = toolbox.answer(&call, name, arguments) => answer,
            never = passing => never,
        }
    });
    assert!(answer.is_ok() || (1..=MAX_REFUSAL).contains(&answer.words().len()), "{answer:?}");
    if !answer.is_ok() && passed.is_zero() {
        assert!(!rig.robot.state().moving && rig.simulator.truth() == before, "{answer:?}");
        UNUSED.set(Some((rig, toolbox)));
    }
}
