//! What a caller can ask the robot to do, exactly as asked: not yet checked or clamped.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Behaviour, Course, Point, ToolName};

/// Each device runs one motion at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Device {
    Arm,
    Base,
    Head,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Motion {
    Arm(ArmMotion),
    Base(BaseMotion),
    Behaviour(Behaviour),
}

/// A `speed` is that of the fastest joint; `None` is the default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ArmMotion {
    /// `tilt` is measured from straight down.
    Pose {
        target: Point,
        tilt: f64,
        roll: f64,
        speed: Option<f64>,
    },
    /// Joints that are not named hold.
    Joints {
        targets: Vec<(String, f64)>,
        speed: Option<f64>,
    },
    Open {
        opening: f64,
    },
    Close,
    Home,
    Park,
    /// A valid one replaces one that is running.
    Trajectory(Arc<Course>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum BaseMotion {
    Drive {
        speed: f64,
        seconds: f64,
    },
    Steer {
        angle: f64,
    },
    /// An axis with no value stays where it is.
    Head {
        pan: Option<f64>,
        tilt: Option<f64>,
    },
    /// One message of a stream such as `cmd_vel`. It renews that stream's lease.
    Stream {
        speed: f64,
        turn: Turn,
    },
    /// A drive that sets its own steering. A behaviour renews its lease with these.
    Leg {
        speed: f64,
        steering: f64,
        seconds: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    YawRate(f64),
    Steering(f64),
}

impl Motion {
    /// The tools whose switches govern it.
    pub fn tools(&self) -> Vec<ToolName> {
        match self {
            Self::Arm(motion) => motion.tools().to_vec(),
            Self::Base(motion) => motion.tools().to_vec(),
            Self::Behaviour(behaviour) => behaviour.tools(),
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

impl ArmMotion {
    /// The tools whose switches govern this motion, whatever door it came through.
    pub fn tools(&self) -> &'static [ToolName] {
        match self {
            Self::Pose { .. } => &[ToolName::MoveToPose],
            Self::Joints { .. } | Self::Trajectory(_) => &[ToolName::MoveJoints],
            Self::Open { .. } => &[ToolName::OpenGripper],
            Self::Close => &[ToolName::CloseGripper],
            Self::Home => &[ToolName::GoHome],
            Self::Park => &[ToolName::Park],
        }
    }
}

impl BaseMotion {
    /// The tools whose switches govern this motion, whatever door it came through.
    pub fn tools(&self) -> &'static [ToolName] {
        match self {
            Self::Drive { .. } => &[ToolName::Drive],
            Self::Steer { .. } => &[ToolName::Steer],
            Self::Head { .. } => &[ToolName::Head],
            Self::Stream { .. } | Self::Leg { .. } => &[ToolName::Drive, ToolName::Steer],
        }
    }
}

impl From<Course> for Motion {
    fn from(course: Course) -> Self {
        Self::Arm(ArmMotion::Trajectory(Arc::new(course)))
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
