//! What a motion asks of the gate.

use crate::{Device, Switch};

/// How a motion relates to others on its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MotionKind {
    /// It shares the device with nothing.
    Single,
    /// A message of a stream. It takes over from its caller's last one.
    Stream { is_zero: bool },
    /// A whole joint stream. It shares the arm with nothing, and moves it only while its targets keep coming.
    JointStream,
    /// A trajectory from outside. It replaces one that is running.
    Trajectory,
    /// A behaviour, which holds its devices for its steps.
    Behaviour,
}

/// The speed of an arm's fastest joint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JointSpeed(u64);

impl JointSpeed {
    /// The bits of positive numbers are in the numbers' own order, and NaN is above them all.
    pub fn new(radians_per_second: f64) -> Self {
        Self(radians_per_second.abs().to_bits())
    }

    pub fn radians_per_second(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// The name of a request for approval. No server uses one twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApprovalId(pub u64);

/// What a motion needs in order to run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Demand {
    pub kind: MotionKind,
    pub devices: &'static [Device],
    /// A device that must have no motion when this begins: the car, for an arm that rides on it.
    pub rides_on: Option<Device>,
    /// The switches that govern it.
    pub switches: Vec<Switch>,
    /// The highest speed that it names.
    pub speed: Option<JointSpeed>,
    /// The request for approval that it repeats unchanged.
    pub repeats: Option<ApprovalId>,
}

impl Demand {
    /// A demand that no switch governs, and that names no speed.
    pub fn new(kind: MotionKind, devices: &'static [Device]) -> Self {
        Self { kind, devices, rides_on: None, switches: Vec::new(), speed: None, repeats: None }
    }
}
