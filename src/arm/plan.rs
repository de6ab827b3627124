//! A checked sequence of steps for the arm.

use super::Trajectory;
use crate::model::{Applied, Joints};

/// All that a plan depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Posture {
    pub joints: Joints,
    /// 0 is shut and 1 is fully open.
    pub opening: f64,
    pub holding: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    Move(Trajectory),
    Open(f64),
    /// Closes the gripper until it meets something.
    Close,
    /// Turns torque off.
    Release,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub start: Posture,
    pub steps: Vec<Step>,
    /// Assumes that a closing gripper meets nothing.
    pub end: Posture,
}

impl Step {
    /// A generous time for the gripper's whole stroke.
    const GRIP_SECONDS: f64 = 1.5;

    pub fn seconds(&self) -> f64 {
        match self {
            Self::Move(trajectory) => trajectory.seconds(),
            Self::Open(_) | Self::Close => Self::GRIP_SECONDS,
            Self::Release => 0.0,
        }
    }
}

impl Plan {
    pub fn applied(&self) -> Applied {
        Applied::Arm { joints: self.end.joints, opening: self.end.opening, seconds: self.seconds() }
    }

    pub fn seconds(&self) -> f64 {
        self.steps.iter().map(Step::seconds).sum()
    }

    pub fn trajectories(&self) -> impl Iterator<Item = &Trajectory> {
        self.steps.iter().filter_map(|step| if let Step::Move(trajectory) = step { Some(trajectory) } else { None })
    }
}
