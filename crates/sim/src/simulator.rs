//! The handle on a running simulation.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use reins_config::Config;
use reins_model::{Clock, Time};

use super::physics::Physics;
use super::{Faults, Mishaps, Truth, World};

/// Clones share one world. Whatever touches it first brings it up to the clock.
#[derive(Clone)]
pub struct Simulator {
    scene: Arc<Mutex<Physics>>,
    clock: Arc<dyn Clock>,
    wire_timing: bool,
    pub(super) stage: Arc<Setup>,
}

/// What the cameras need of the world and the config, none of which changes.
pub struct Setup {
    pub world: World,
    pub config: Config,
}

impl Simulator {
    /// Opens `sim.trace`, if the config names one.
    pub fn new(world: World, config: &Config, clock: Arc<dyn Clock>) -> io::Result<Self> {
        let scene = Arc::new(Mutex::new(Physics::new(&world, config, clock.now())?));
        Ok(Self {
            scene,
            clock,
            wire_timing: world.wire_timing,
            stage: Arc::new(Setup { world, config: config.clone() }),
        })
    }

    pub fn is_speaker_on(&self) -> bool {
        self.scene().car.speaker_on
    }

    /// Advances to `now`, tracing on the way, and returns when it next wants a step.
    pub fn step(&self, now: Time) -> Time {
        let mut scene = self.scene.lock();
        scene.advance_to(now);
        scene.next_step()
    }

    pub fn truth(&self) -> Truth {
        self.scene().truth()
    }

    pub fn mishaps(&self) -> Mishaps {
        self.scene().car.mishaps
    }

    /// Pan to the right, and tilt upward.
    pub fn head_deg(&self) -> [f64; 2] {
        self.scene().car.head_deg()
    }

    /// Keeps the trace in memory too, beginning with a line for the present. For tests: it has no bound.
    pub fn record(&self) {
        let mut scene = self.scene();
        scene.recorded = Some(vec![scene.truth()]);
    }

    /// The lines since the last call.
    pub fn take_recorded(&self) -> Vec<Truth> {
        self.scene().recorded.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn faults(&self) -> Faults {
        self.scene().faults.clone()
    }

    /// The change lasts until the world file's next one, if there is any.
    pub fn set_faults(&self, change: impl FnOnce(&mut Faults)) {
        self.scene().set_faults(change);
    }

    /// Passes the time that something takes on a wire, in a world where it takes any.
    pub(super) fn spend(&self, span: Duration) {
        if self.wire_timing {
            self.clock.pause(span);
        }
    }

    pub(super) fn scene(&self) -> MutexGuard<'_, Physics> {
        let mut scene = self.scene.lock();
        scene.advance_to(self.clock.now());
        scene
    }
}
