//! The handle on a running simulation.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use reins_config::Config;
use reins_drivers::feetech::{Calibration, FeetechArm};
use reins_drivers::robot_hat::{Car, CarCalibration, HatWires, Ultrasonic};
use reins_drivers::wire::{Button, EchoTimer, Line, Serial};
use reins_drivers::{ArmDevice, BaseDevice, DeviceError, Interrupt, RangeSensor};
use reins_model::{BaseLimits, Clock, Time};

use super::camera::Stage;
use super::car::CLIFF_LEVELS;
use super::scene::Scene;
use super::wires::{ButtonWire, DirectionLine, EchoWire, I2cWire, ResetLine, SerialWire, SpeakerLine};
use super::{Faults, Mishaps, Truth, World};

type BaseAndRange = (Box<dyn BaseDevice>, Box<dyn RangeSensor>);

/// Clones share one world. Whatever touches it first brings it up to the clock.
#[derive(Clone)]
pub struct Simulator {
    scene: Arc<Mutex<Scene>>,
    clock: Arc<dyn Clock>,
    wire_timing: bool,
    pub(super) stage: Arc<Stage>,
}

impl Simulator {
    /// Opens `sim.trace`, if the config names one.
    pub fn new(world: World, config: &Config, clock: Arc<dyn Clock>) -> io::Result<Self> {
        let scene = Arc::new(Mutex::new(Scene::new(&world, config, clock.now())?));
        Ok(Self { scene, clock, wire_timing: world.wire_timing, stage: Arc::new(Stage::new(world, config)) })
    }

    /// The real driver on an emulated wire. A second call is a restarted server on the same arm.
    pub fn arm(&self, interrupt: Interrupt) -> Result<Box<dyn ArmDevice>, DeviceError> {
        Ok(Box::new(FeetechArm::open(self.serial(), interrupt)?))
    }

    /// Likewise for the car.
    pub fn base(&self, limits: &BaseLimits, interrupt: Interrupt) -> Result<BaseAndRange, DeviceError> {
        let car = Car::open(self.hat_wires(), Self::car_calibration(), limits, interrupt)?;
        Ok((Box::new(car), Box::new(Ultrasonic::new(self.echo_timer()))))
    }

    /// The arm's bus. It takes a stream of bytes, cut anywhere.
    pub fn serial(&self) -> Box<dyn Serial> {
        Box::new(SerialWire { simulator: self.clone(), unread: VecDeque::new() })
    }

    pub fn hat_wires(&self) -> HatWires {
        HatWires {
            i2c: Box::new(I2cWire(self.clone())),
            directions: [0, 1].map(|motor| Box::new(DirectionLine(self.clone(), motor)) as Box<dyn Line>),
            reset: Box::new(ResetLine(self.clone())),
        }
    }

    pub fn echo_timer(&self) -> Box<dyn EchoTimer> {
        Box::new(EchoWire(self.clone()))
    }

    pub fn button(&self) -> Box<dyn Button> {
        Box::new(ButtonWire(self.clone()))
    }

    pub fn speaker_line(&self) -> Box<dyn Line> {
        Box::new(SpeakerLine(self.clone()))
    }

    pub fn is_speaker_on(&self) -> bool {
        self.scene().car.speaker_on
    }

    pub fn arm_calibration() -> Result<Calibration, DeviceError> {
        Calibration::new(super::arm::CALIBRATION)
    }

    pub fn car_calibration() -> CarCalibration {
        CarCalibration { cliff_levels: Some(CLIFF_LEVELS), ..CarCalibration::default() }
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

    pub(super) fn scene(&self) -> MutexGuard<'_, Scene> {
        let mut scene = self.scene.lock();
        scene.advance_to(self.clock.now());
        scene
    }
}
