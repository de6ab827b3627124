//! What the fuzz targets share.

use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use reins::app::{Assembly, assemble};
use reins::config::{Config, Override};
use reins::model::{Call, Caller, Source, VirtualClock};
use reins::robot::{Robot, Stepper};
use reins::sim::{Simulator, World};
use reins::store::MemoryLatch;

/// Pictures are tiny, because drawing them is not what is under test.
pub static CONFIG: LazyLock<Config> = LazyLock::new(|| {
    let sides = ["table.width", "table.height", "head.width", "head.height"];
    Config::load(Path::new("sim"), &sides.map(|side| Override::new(&format!("cameras.{side}"), 16))).unwrap()
});
static WORLD: LazyLock<World> = LazyLock::new(|| World::load(None).unwrap());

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
}
