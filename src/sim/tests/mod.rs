//! The real drivers against the emulators, judged by the truth.

mod arm;
mod car;

use std::sync::Arc;
use std::time::Duration;

use super::{Simulator, World};
use crate::arm::Trajectory;
use crate::config::Config;
use crate::drivers::{ArmDevice, ArmReading, BaseDevice, Interrupt, RangeSensor};
use crate::model::{Clock, Joints, Time, VirtualClock};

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
            arm.follow(self.now(), trajectory, f64::from(period) * PERIOD).unwrap();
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
            arm.grip(self.now(), opening).unwrap();
            self.wait(PERIOD);
        }
        arm.sense(self.now()).unwrap()
    }

    /// Leaves the default world's block held with the tip at z = 0.07.
    fn pick_up(&self, arm: &mut dyn ArmDevice) {
        self.grip(arm, 1.0, 1.5);
        self.move_to(arm, over_block(0.07));
        self.move_to(arm, over_block(0.02));
        assert!(self.grip(arm, 0.0, 1.5).squeezing);
        self.move_to(arm, over_block(0.07));
    }
}

/// Joints that point the gripper down with its tip 0.2 m ahead, found by Newton's method.
fn over_block(z: f64) -> Joints {
    let pose = |q: glam::DVec2| Joints::from(vec![0.0, q.x, q.y, std::f64::consts::FRAC_PI_2 - q.x - q.y, 0.0]);
    let miss = |q| crate::arm::kinematics::tip(&pose(q)).to_array().into_iter().step_by(2).collect::<Vec<_>>();
    let miss = |q| glam::DVec2::from_slice(&miss(q)) - glam::DVec2::new(0.2, z);
    let mut q = glam::DVec2::new(0.0, 0.3);
    for _ in 0..10 {
        let [by_lift, by_elbow] = glam::DVec2::AXES.map(|axis| (miss(q + axis * 1e-6) - miss(q)) / 1e-6);
        q -= glam::DMat2::from_cols(by_lift, by_elbow).inverse() * miss(q);
    }
    pose(q)
}
