//! The real drivers against the emulators, judged by the truth.

mod arm;
mod bus;
mod car;
mod friction;
mod hat;
mod hold;
mod sag;
mod servo;
mod things;
mod timing;
mod trace;
mod world;

use std::sync::Arc;
use std::time::Duration;

use reins_config::Config;
use reins_core::testing::permit;
use reins_drivers::feetech::register::{self, Register};
use reins_drivers::feetech::{Bus, Priority};
use reins_drivers::{ArmDevice, ArmReading, BaseDevice, DeviceError, Interrupt, RangeSensor};
use reins_model::{Clock, Elbow, Joints, Point, SO101, Time, VirtualClock};
use reins_motion::arm::Trajectory;

use super::{Faults, Servo, Simulator, Truth, World};

const PERIOD: f64 = 0.02;

struct Bench {
    sim: Simulator,
    clock: Arc<VirtualClock>,
    interrupt: Interrupt,
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}

impl Bench {
    fn new(world: &str) -> Self {
        Self::with_config(world, &Config::default())
    }

    fn with_config(world: &str, config: &Config) -> Self {
        let clock = Arc::new(VirtualClock::default());
        let sim = Simulator::new(World::parse(world).unwrap(), config, clock.clone()).unwrap();
        sim.record();
        Self { sim, clock, interrupt: Interrupt::default() }
    }

    fn now(&self) -> Time {
        self.clock.now()
    }

    fn wait(&self, seconds: f64) {
        self.clock.advance(Duration::from_secs_f64(seconds));
    }

    fn arm(&self) -> Box<dyn ArmDevice> {
        self.sim.arm(self.interrupt.clone()).unwrap()
    }

    /// Another program on the arm's bus.
    fn bus(&self) -> Bus {
        Bus::open(self.sim.serial(), Interrupt::default()).unwrap()
    }

    fn register(&self, servo: Servo, register: Register) -> i32 {
        self.sim.physics().arm.servos[servo.index()].get(register)
    }

    /// In thousandths of full drive.
    fn push(&self, servo: Servo) -> f64 {
        self.sim.physics().arm.servos[servo.index()].load().abs()
    }

    fn heal(&self) {
        self.sim.set_faults(|faults| *faults = Faults::default());
    }

    fn car(&self) -> (Box<dyn BaseDevice>, Box<dyn RangeSensor>) {
        self.sim.base(&Config::default().base.limits(), self.interrupt.clone()).unwrap()
    }

    fn plan(&self, arm: &mut dyn ArmDevice, to: Joints, degrees_a_second: f64) -> Trajectory {
        let from = arm.sense(self.now()).unwrap().joints;
        Trajectory::between(from, to, degrees_a_second.to_radians(), 240f64.to_radians())
    }

    /// Follows the first `seconds` of a trajectory, as the control loop does.
    fn follow(&self, arm: &mut dyn ArmDevice, trajectory: &Trajectory, seconds: f64) {
        for period in 0..=(seconds / PERIOD).ceil() as u32 {
            arm.sense(self.now()).unwrap();
            arm.follow(permit(self.now()), trajectory, f64::from(period) * PERIOD).unwrap();
            self.wait(PERIOD);
        }
    }

    fn move_to(&self, arm: &mut dyn ArmDevice, to: Joints) {
        let trajectory = self.plan(arm, to, 60.0);
        self.follow(arm, &trajectory, trajectory.seconds() + 0.6);
    }

    fn grip(&self, arm: &mut dyn ArmDevice, opening: f64, seconds: f64) -> ArmReading {
        for _ in 0..(seconds / PERIOD).round() as u32 {
            arm.sense(self.now()).unwrap();
            arm.grip(permit(self.now()), opening).unwrap();
            self.wait(PERIOD);
        }
        arm.sense(self.now()).unwrap()
    }

    /// Leaves the default world's block held with the tip at z = 0.07.
    fn pick_up(&self, arm: &mut dyn ArmDevice) {
        self.grip(arm, 1.0, 1.5);
        self.move_to(arm, pose(0.2, 0.0, 0.07));
        self.move_to(arm, pose(0.2, 0.0, 0.02));
        assert!(self.grip(arm, 0.0, 1.5).squeezing);
        self.move_to(arm, pose(0.2, 0.0, 0.07));
    }
}

/// Joints that point the gripper straight down.
fn pose(x: f64, y: f64, z: f64) -> Joints {
    SO101.solve(Point::new(x, y, z), 0.0, 0.0, Elbow::Up).unwrap()
}

/// The most that any joint differs between two lines, in degrees.
fn moved(before: &Truth, after: &Truth) -> f64 {
    before.joints().distance(&after.joints()).to_degrees()
}

/// Why a call failed.
#[track_caller]
fn failure<T>(result: Result<T, DeviceError>) -> String {
    result.err().expect("it should have failed").to_string()
}
