//! The handle on a running simulation.

use std::io;
use std::ops::DerefMut;
use std::sync::Arc;
use std::time::Duration;

use reins_config::Config;
use reins_drivers::PriorityMutex;
use reins_model::{Clock, Object, Point, Time};

use super::physics::Physics;
use super::{Faults, Mishaps, Truth, World};

/// A running simulation. Clones share one world. Whatever touches it first brings it up to the clock.
#[derive(Clone)]
pub struct Simulator {
    physics: Arc<PriorityMutex<Physics>>,
    clock: Arc<dyn Clock>,
    pub(super) setup: Arc<Setup>,
}

/// The world file and the config, neither of which changes.
pub struct Setup {
    pub world: World,
    pub config: Config,
}

impl Simulator {
    /// Starts a simulation, and opens `sim.trace` if the config names one.
    pub fn new(mut world: World, config: &Config, clock: Arc<dyn Clock>) -> io::Result<Self> {
        if world == World::default() {
            let arm = config.arm.mount.map(|mount| mount.pose()).unwrap_or_default();
            for block in &mut world.blocks {
                let in_reach = Point::X * (block.x_m + config.arm.further_out());
                [block.x_m, block.y_m, _] = arm.transform_point3(in_reach).into();
            }
        }
        let physics = Arc::new(PriorityMutex::new(Physics::new(&world, config, clock.now())?));
        Ok(Self { physics, clock, setup: Arc::new(Setup { world, config: config.clone() }) })
    }

    pub fn is_speaker_on(&self) -> bool {
        self.physics().car.speaker_on
    }

    /// Advances to `now`, tracing on the way, and returns when it next wants a step.
    pub fn step(&self, now: Time) -> Time {
        let mut physics = self.physics.lock();
        physics.advance_to(now);
        physics.next_step()
    }

    pub fn truth(&self) -> Truth {
        self.physics().truth()
    }

    /// The things on the table and in the gripper, as they truly are, in the arm's base frame.
    pub fn objects(&self) -> Vec<Object> {
        self.physics().arm.desk.things.all.iter().map(|thing| thing.object.clone()).collect()
    }

    /// As [`Self::objects`], each with its red, green and blue.
    pub fn painted_objects(&self) -> Vec<(Object, [u8; 3])> {
        self.physics().arm.desk.things.all.iter().map(|thing| (thing.object.clone(), thing.rgb)).collect()
    }

    /// Slides a thing over the table, as a person might.
    pub fn slide(&self, name: &str, by: glam::DVec2) {
        let things = &mut self.physics().arm.desk.things;
        things.index_of(name).into_iter().for_each(|index| things.slide(index, by, &[]));
    }

    pub fn mishaps(&self) -> Mishaps {
        self.physics().car.mishaps
    }

    /// The head's pan to the right, and its tilt upward.
    pub fn head_deg(&self) -> [f64; 2] {
        self.physics().car.head_deg()
    }

    /// Keeps the trace in memory too, beginning with a line for the present. For tests: it has no bound.
    pub fn record(&self) {
        let mut physics = self.physics();
        physics.recorded = Some(vec![physics.truth()]);
    }

    /// The lines since the last call.
    pub fn take_recorded(&self) -> Vec<Truth> {
        self.physics().recorded.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn faults(&self) -> Faults {
        self.physics().faults.clone()
    }

    /// Changes the faults, until the world file's next change if there is any.
    pub fn set_faults(&self, change: impl FnOnce(&mut Faults)) {
        self.physics().set_faults(change);
    }

    /// Passes the time that something takes on a wire, in a world where it takes any.
    pub(super) fn spend(&self, span: Duration) {
        if self.setup.world.wire_timing {
            self.clock.pause(span);
        }
    }

    pub(super) fn physics(&self) -> impl DerefMut<Target = Physics> {
        let mut physics = self.physics.lock();
        physics.advance_to(self.clock.now());
        physics
    }
}
