//! What a caller can ask the robot to do, exactly as asked: not yet checked or clamped.

use std::sync::Arc;

use reins_core::{Device, MotionKind};

use super::{Behaviour, JointTrajectory, Point};

#[derive(Clone, Debug, PartialEq)]
pub enum Motion {
    Arm(ArmMotion),
    Base(BaseMotion),
    Behaviour(Behaviour),
}

/// A motion of the arm. A `speed` is that of the fastest joint; `None` is the default.
#[derive(Clone, Debug, PartialEq)]
pub enum ArmMotion {
    /// Moves the tip to `target`. `tilt` is measured from straight down.
    Pose { target: Point, tilt: f64, roll: f64, speed: Option<f64> },
    /// Moves joints to angles. Joints that are not named hold.
    Joints { targets: Vec<(String, f64)>, speed: Option<f64> },
    /// Opens the gripper this far, from 0 (shut) to 1.
    Open { opening: f64 },
    /// Closes the gripper until it meets something.
    Close,
    /// Goes home, and closes the gripper if it is empty.
    Home,
    /// Folds the arm, lets it down and turns torque off.
    Park,
    /// Follows a trajectory that someone else planned. A valid one replaces one that is running.
    Trajectory(Arc<JointTrajectory>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BaseMotion {
    /// Drives for a time, with the wheels turned as they are. `speed` is negative in reverse.
    Drive { speed: f64, seconds: f64 },
    /// Turns the front wheels. Left is positive.
    Steer { angle: f64 },
    /// Turns the camera head. An axis with no value stays where it is.
    Head { pan: Option<f64>, tilt: Option<f64> },
    /// One message of a stream such as `cmd_vel`. It renews that stream's lease.
    Stream { speed: f64, turn: Turn },
    /// A drive that sets its own steering. A behaviour renews its lease with these.
    Leg { speed: f64, steering: f64, seconds: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    YawRate(f64),
    Steering(f64),
}

impl Motion {
    pub fn kind(&self) -> MotionKind {
        match self {
            Self::Behaviour(_) => MotionKind::Behaviour,
            Self::Base(BaseMotion::Stream { speed, .. }) => MotionKind::Stream { is_zero: *speed == 0.0 },
            Self::Arm(ArmMotion::Trajectory(_)) => MotionKind::Trajectory,
            _ => MotionKind::Single,
        }
    }

    pub fn devices(&self) -> &'static [Device] {
        match self {
            Self::Arm(_) => &[Device::Arm],
            Self::Base(BaseMotion::Head { .. }) => &[Device::Head],
            Self::Base(_) => &[Device::Base],
            Self::Behaviour(behaviour) => behaviour.devices(),
        }
    }
}

impl From<JointTrajectory> for Motion {
    fn from(trajectory: JointTrajectory) -> Self {
        Self::Arm(ArmMotion::Trajectory(Arc::new(trajectory)))
    }
}

impl From<ArmMotion> for Motion {
    fn from(motion: ArmMotion) -> Self {
        Self::Arm(motion)
    }
}

impl From<Behaviour> for Motion {
    fn from(behaviour: Behaviour) -> Self {
        Self::Behaviour(behaviour)
    }
}

impl From<BaseMotion> for Motion {
    fn from(motion: BaseMotion) -> Self {
        Self::Base(motion)
    }
}
