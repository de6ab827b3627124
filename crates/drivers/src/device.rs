//! The contracts between the control loops and the drivers.
//!
//! Each device belongs to one thread. Every call returns within a bounded time, after a bounded
//! number of retries. Opening, reconnecting and dropping a device move nothing: only a method that takes a [`Permit`] can.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use reins_core::Permit;
use reins_model::{ArmState, Echo, Effort, Joints, LineReading, Pose2, Range, ServoHealth, Time};
use reins_motion::arm::{Planner, StreamGoal, Trajectory};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DeviceError {
    #[error("the exchange gave way to a stop")]
    Interrupted,
    /// A failure, as a clause that names the part and what went wrong: "elbow_flex (servo 3) does not answer".
    /// A cure may follow it, after a semicolon.
    #[error("{0}")]
    Failed(String),
}

/// A flag that a stop raises, so that a driver abandons its pending reads and retries. The loop lowers it
/// before it acts on the stop. Making a device safe never gives way to it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn lower(&self) {
        self.0.store(false, Ordering::SeqCst);
    }

    pub fn check(&self) -> Result<(), DeviceError> {
        if self.0.load(Ordering::SeqCst) { Err(DeviceError::Interrupted) } else { Ok(()) }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ArmReading {
    pub joints: Joints,
    pub velocities: Joints,
    /// How far open the gripper is: 0 is shut and 1 is fully open.
    pub opening: f64,
    /// The gripper is powered, told to close further, and standing still against something.
    pub squeezing: bool,
    /// Any servo is powered.
    pub torque: bool,
    /// The health of each joint's servo, then the gripper's. Empty when the driver cannot tell.
    pub servos: Vec<ServoHealth>,
    /// How hard each joint is working. Empty when the driver cannot tell.
    pub efforts: Vec<Effort>,
    /// Why some servos are not in this reading, as a clause. They are given where they last were, with no alarm.
    pub fault: Option<String>,
}

impl ArmReading {
    /// Fingers that squeeze while further apart than this have something between them.
    const EMPTY_GRIP: f64 = 0.02;

    pub fn into_state(self, now: Time, planner: &Planner) -> ArmState {
        let Self { joints, velocities, opening, squeezing, torque, servos, efforts, fault } = self;
        ArmState {
            measured_at: now,
            joints,
            velocities,
            tip: planner.tip(&joints),
            opening,
            fingers: planner.limits().model.finger_positions(opening).collect(),
            holding: squeezing && opening > Self::EMPTY_GRIP,
            torque,
            servos,
            efforts,
            fault,
            ..ArmState::default()
        }
    }
}

fn no_torque_switch() -> DeviceError {
    DeviceError::Failed("this arm has no torque switch".to_owned())
}

pub trait ArmDevice: Send {
    /// How far each joint and then the gripper can go by the arm's calibration. Empty when the driver cannot tell.
    fn calibrated_ranges(&self) -> Vec<Range>;

    /// Fresh feedback, or an error. It never writes to an actuator.
    fn sense(&mut self, now: Time) -> Result<ArmReading, DeviceError>;

    /// Takes the joints, powered if they were limp, to where `trajectory` is at `elapsed` seconds.
    /// Called once a period, right after `sense`, and past the trajectory's end until the arm has
    /// arrived. `elapsed` begins at 0, and pauses while the path waits. If the calls cease, the arm comes to rest within half a second.
    fn follow(&mut self, permit: Permit, trajectory: &Trajectory, elapsed: f64) -> Result<(), DeviceError>;

    /// The share of real time at which the trajectory is being played, for `elapsed` to keep to.
    fn tempo(&self) -> f64 {
        1.0
    }

    /// Gives the joints, powered if they were limp, one goal of a stream, and the gripper too if that has an opening.
    /// Nothing is added for load. If the calls cease, the arm comes to rest within the goal's braking.
    fn stream(&mut self, permit: Permit, goal: &StreamGoal) -> Result<(), DeviceError>;

    /// Sends the gripper towards `opening` at a safe speed, with its force capped. Called once a
    /// period, right after `sense`, until it has arrived or stalled. It then keeps pressing.
    fn grip(&mut self, permit: Permit, opening: f64) -> Result<(), DeviceError>;

    /// Keeps every powered servo where it is, with its load offset, and keeps a grip on an object.
    /// A limp servo gets no goal, because a goal turns torque on. `Ok` means that it was confirmed.
    fn hold(&mut self, now: Time) -> Result<(), DeviceError>;

    /// Takes up to `by` off each joint's offset, and never more than it has, so nothing is pushed.
    /// Called right after `sense`. The gripper keeps its grip.
    fn ease(&mut self, _now: Time, _by: f64) -> Result<(), DeviceError> {
        Err(no_torque_switch())
    }

    /// Turns all torque off. `Ok` means that it was read back as off.
    fn release(&mut self, _now: Time) -> Result<(), DeviceError> {
        Err(no_torque_switch())
    }

    /// Turns off the torque of one of the reading's servos. `Ok` means that it was read back as off.
    fn release_servo(&mut self, _now: Time, _index: usize) -> Result<(), DeviceError> {
        Err(no_torque_switch())
    }

    /// Whether a gripper that reports by itself how its motion ended has yet to do so.
    fn is_gripping(&mut self, _now: Time) -> bool {
        false
    }

    /// Whether the arm may yet confirm a hold shortly, so that a motion should wait.
    fn is_settling(&self, _now: Time) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BaseReading {
    /// Whether there is a drop ahead. `None` when no working sensor watches the floor.
    pub cliff: Option<bool>,
    pub line: LineReading,
    /// The measured pose. `None` for a base that cannot measure its own motion.
    pub odometry: Option<Pose2>,
    pub battery_volts: Option<f64>,
}

/// A wheeled base. Angles are positive to the left and upward. A servo gets no pulse before its first command.
pub trait BaseDevice: Send {
    fn sense(&mut self, now: Time) -> Result<BaseReading, DeviceError>;

    /// Sets the steering and the wheels (m/s, forward positive). Called once a period while driving.
    fn drive(&mut self, permit: Permit, speed: f64, steering: f64) -> Result<(), DeviceError>;

    fn steer(&mut self, permit: Permit, steering: f64) -> Result<(), DeviceError>;

    /// Turns the head. An axis with no value is left alone.
    fn look(&mut self, permit: Permit, pan: Option<f64>, tilt: Option<f64>) -> Result<(), DeviceError>;

    /// Zeroes the wheels, and touches nothing else.
    fn brake(&mut self, now: Time) -> Result<(), DeviceError>;

    /// Checks on a brake that takes time to confirm, and gives an error until it is confirmed. Called every period.
    fn settle(&mut self, _now: Time) -> Result<(), DeviceError> {
        Ok(())
    }
}

/// Measures the distance ahead of the base. It has a thread of its own, because timing an echo blocks.
pub trait RangeSensor: Send {
    fn measure(&mut self, now: Time) -> Echo;
}
