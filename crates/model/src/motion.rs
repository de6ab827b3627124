//! What a caller can ask the robot to do, exactly as asked: not yet checked or clamped.

use std::sync::Arc;

use reins_core::{Device, MotionKind};

use super::{JointTrajectory, Point, Range};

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
    /// Moves the tip to `target` in a straight line. The fingers and what they hold may touch the object `touch`.
    /// Only behaviours make these.
    Line { target: Point, tilt: f64, roll: f64, speed: Option<f64>, touch: Option<String> },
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
    /// Follows its caller's targets for as long as they keep coming.
    JointStream,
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
            Self::Arm(ArmMotion::JointStream) => MotionKind::JointStream,
            _ => MotionKind::Single,
        }
    }

    /// Whether the arm follows targets that are not part of it, so that it can be neither planned nor played again.
    pub fn follows_targets(&self) -> bool {
        matches!(self, Self::Arm(ArmMotion::JointStream) | Self::Behaviour(Behaviour::RunPolicy { .. }))
    }

    /// Whether it takes the car somewhere as a whole. One message of a stream, or one leg, does not.
    pub fn is_a_drive(&self) -> bool {
        match self {
            Self::Behaviour(behaviour) => behaviour.devices().contains(&Device::Base),
            other => matches!(other, Self::Base(BaseMotion::Drive { .. })),
        }
    }

    /// The highest speed of the arm that it names.
    pub fn named_speed(&self) -> Option<f64> {
        match self {
            Self::Arm(
                ArmMotion::Pose { speed, .. } | ArmMotion::Line { speed, .. } | ArmMotion::Joints { speed, .. },
            )
            | Self::Behaviour(Behaviour::MoveBy { speed, .. }) => *speed,
            Self::Behaviour(Behaviour::Routine { steps, .. }) => {
                steps.iter().filter_map(Self::named_speed).reduce(f64::max)
            }
            _ => None,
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

/// A motion of many steps. It is one command, with one outcome. Its steps pass the same gate, and are not logged.
#[derive(Clone, Debug, PartialEq)]
pub enum Behaviour {
    DriveDistance(Segment),
    DriveStep { segment: Segment, loops: u16 },
    NavigateTo { goal: Goal, speed: f64 },
    FollowLine { distance: Option<f64> },
    SweepHead,
    GraspMarker { id: u16 },
    Pick { target: Target, camera: Option<String>, hints: Hints },
    Place { target: Target, camera: Option<String>, yaw: Option<f64> },
    MoveBy { offset: Point, speed: Option<f64>, touch: Option<String> },
    Routine { steps: Vec<Motion>, repeat: u16 },
    RunPolicy { name: String, seconds: f64 },
}

/// Where the car is to go.
#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    Place {
        name: String,
    },
    /// Facing a marker, with `gap` between it and the car's nose.
    Marker {
        marker: u16,
        gap: f64,
    },
    /// The spot of floor at this pixel of the last picture.
    Pixel {
        x: f64,
        y: f64,
    },
    /// A pose as seen from where the car stands.
    Relative {
        forward: f64,
        left: f64,
        turn: f64,
    },
}

/// How a caller names a thing or a spot on the table.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Name(String),
    Pixel { x: f64, y: f64 },
    Position { x: f64, y: f64 },
}

/// What a caller knows of a thing that is to be picked up. Each overrules what the camera makes of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hints {
    pub width: Option<f64>,
    pub height: Option<f64>,
    /// The direction along which the jaws close.
    pub yaw: Option<f64>,
}

/// A length of travel at one steering angle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub distance: f64,
    /// The speed in m/s, negative in reverse.
    pub speed: f64,
    pub steering: f64,
}

impl Segment {
    /// The length of one step of `drive_step`. Less would not show in a picture.
    pub const STEP: Range = Range::new(0.02, 1.0);
    pub const LOOPS: Range = Range::new(1.0, 10.0);
}

impl Behaviour {
    /// The devices that it holds from its first step to its last. It can move nothing else.
    pub fn devices(&self) -> &'static [Device] {
        match self {
            Self::DriveDistance(_) => &[Device::Base],
            Self::DriveStep { .. } | Self::NavigateTo { .. } | Self::FollowLine { .. } => &[Device::Base, Device::Head],
            Self::SweepHead => &[Device::Head],
            Self::GraspMarker { .. } | Self::Pick { .. } | Self::Place { .. } => &[Device::Arm],
            Self::MoveBy { .. } | Self::Routine { .. } | Self::RunPolicy { .. } => &[Device::Arm],
        }
    }
}
