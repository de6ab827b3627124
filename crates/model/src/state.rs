//! What is known about the robot at one moment.

use glam::{DAffine3, DQuat, DVec2};
use serde::{Deserialize, Serialize};

use super::{Joints, Point, SafetyState, Streaming, Time, Waypoint, wrapped};

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// Why the audit log cannot be written, as a clause.
    pub log_fault: Option<String>,
    pub safety: SafetyState,
    /// Whether a motion has been accepted and has not ended.
    pub moving: bool,
    /// The arm's state. Like `base`, it is `None` when there is no such device, or it has not answered yet.
    pub arm: Option<ArmState>,
    /// Why an arm has not answered yet.
    pub arm_silence: Option<String>,
    pub base: Option<BaseState>,
    /// How far the car may still travel where no sensor looks.
    pub blind_left: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ArmState {
    pub measured_at: Time,
    pub joints: Joints,
    pub velocities: Joints,
    /// Where the path that is being followed wants the joints.
    pub wanted: Option<Waypoint>,
    pub stream: Option<Streaming>,
    /// Where the tip is. `None` for an arm whose geometry is unknown.
    pub tip: Option<Point>,
    /// The gripper's opening: 0 is shut and 1 is fully open.
    pub opening: f64,
    /// The position of each finger's joint.
    pub fingers: Joints,
    pub holding: bool,
    /// Whether any servo is powered.
    pub torque: bool,
    /// Each servo's health: the joints in order, then the gripper. Empty when the driver cannot tell.
    pub servos: Vec<ServoHealth>,
    /// How hard each joint is driven. Empty when the driver cannot tell.
    pub efforts: Vec<Effort>,
    /// What the latched stop has made of a powered arm. `None` if it was only held.
    pub after_stop: Option<AfterStop>,
    /// Why the arm no longer answers. The other fields are then the last that it said.
    pub fault: Option<String>,
}

impl ArmState {
    pub fn is_at_rest(&self) -> bool {
        self.velocities.iter().all(|velocity| velocity.abs() < 1f64.to_radians())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ServoHealth {
    pub celsius: f64,
    pub volts: f64,
    /// The highest supply that it is made for.
    pub max_volts: f64,
    pub powered: bool,
    /// The share of full drive in use, signed.
    pub load: f64,
    /// The servo's own alarms.
    pub overheated: bool,
    pub overloaded: bool,
}

/// How hard a joint is driven. A servo's drive is proportional to its goal's offset from its position,
/// so these are angles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effort {
    /// The goal's offset from the position. Zero for a limp joint.
    pub offset: f64,
    /// The offset that carried the joint when it last moved freely.
    pub load: f64,
    /// The most that the driver adds to a path, to make up for load.
    pub max_correction: f64,
    /// Whether the driver adds that much now.
    pub saturated: bool,
    /// Whether the goal is at the end of the calibrated range, beyond which a servo takes none.
    pub at_range_end: bool,
    /// Whether the path has ended, and the driver cannot bring the joint nearer.
    pub settled: bool,
}

/// How far a stop has come in lowering the arm, until torque is off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterStop {
    Sinking,
    /// The arm rests too high to go limp. It keeps holding, as it does in the cases below.
    RestsHigh,
    OverKeepOut,
    OutOfTime,
}

impl AfterStop {
    /// Says what the arm does, as a clause.
    pub fn words(self) -> &'static str {
        match self {
            Self::Sinking => "the arm sinks slowly under its own weight, and will go limp if it comes to rest low",
            Self::RestsHigh => "the arm keeps holding, because it rests too high to go limp",
            Self::OverKeepOut => "the arm keeps holding, because it would sink into a keep-out box or out of its fence",
            Self::OutOfTime => "the arm keeps holding, because it did not come to rest in time",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BaseState {
    /// The commanded speed. The PiCar-X can measure neither this nor the three angles below.
    pub speed: f64,
    pub steering: f64,
    pub pan: f64,
    pub tilt: f64,
    /// The last speed that was not zero, from which a car that has stopped coasts.
    pub last_speed: f64,
    /// The pose of the middle of the rear axle, from where the server started.
    pub pose: Pose2,
    /// Whether the pose comes from commands and time, not from encoders.
    pub pose_estimated: bool,
    pub echo: Option<(Time, Echo)>,
    /// Whether there is a cliff ahead. `None` when no working sensor watches the floor.
    pub cliff: Option<bool>,
    pub line: LineReading,
    pub battery: Option<Battery>,
    /// Why the base no longer answers.
    pub fault: Option<String>,
}

impl BaseState {
    /// Why its range sensor does not work, if it has one.
    pub fn range_fault(&self) -> Option<&str> {
        match &self.echo {
            Some((_, Echo::Fault(fault))) if fault != Echo::NO_SENSOR => Some(fault),
            _ => None,
        }
    }

    /// The `pose` of an answer.
    pub fn pose_fields(&self) -> serde_json::Value {
        let mut fields = self.pose.fields();
        fields["estimated"] = self.pose_estimated.into();
        fields
    }
}

impl Pose2 {
    /// The pose as an answer gives it.
    pub fn fields(self) -> serde_json::Value {
        let [x, y, yaw_deg] =
            [(self.x, 3), (self.y, 3), (self.yaw.to_degrees(), 1)].map(|(it, digits)| super::rounded(it, digits));
        serde_json::json!({"x": x, "y": y, "yaw_deg": yaw_deg})
    }
}

/// What the sensors under the nose make of a line on the floor.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LineReading {
    /// There are no such sensors, or they do not work now.
    #[default]
    Unknown,
    Uncalibrated,
    /// By their levels, they cannot tell tape from a drop.
    LikeADrop,
    /// How much of each sensor's spot is tape, from 0 to 1: left, middle and right.
    Shares([f64; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Battery {
    /// The last reading, dip and all. The other fields come from readings at rest.
    pub volts: f64,
    pub percent: f64,
    pub flat: bool,
    /// Whether there have been enough readings to outvote a stray one.
    pub settled: bool,
}

/// The computer that reins runs on. An `Err` says why that cannot be read.
#[derive(Clone, Debug)]
pub struct HostHealth {
    pub cpu_celsius: Result<f64, String>,
    /// What slows a Raspberry Pi down or has done so, in words.
    pub throttled: Result<Vec<String>, String>,
}

impl Default for HostHealth {
    fn default() -> Self {
        let unread = "it has not been read yet";
        Self { cpu_celsius: Err(unread.into()), throttled: Err(unread.into()) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose2 {
    pub x: f64,
    pub y: f64,
    pub yaw: f64,
}

impl Pose2 {
    pub fn position(self) -> DVec2 {
        DVec2::new(self.x, self.y)
    }

    /// Where a point lies that is given as seen from this pose.
    pub fn transform(self, point: DVec2) -> DVec2 {
        self.position() + DVec2::from_angle(self.yaw).rotate(point)
    }

    /// The pose that is `relative` as seen from this one.
    pub fn compose(self, relative: Self) -> Self {
        let DVec2 { x, y } = self.transform(relative.position());
        Self { x, y, yaw: wrapped(self.yaw + relative.yaw) }
    }

    pub fn inverse(self) -> Self {
        let DVec2 { x, y } = DVec2::from_angle(-self.yaw).rotate(-self.position());
        Self { x, y, yaw: -self.yaw }
    }

    /// This pose as seen from another.
    pub fn relative_to(self, other: Self) -> Self {
        other.inverse().compose(self)
    }

    /// Its frame, on a floor at z = 0.
    pub fn frame(self) -> DAffine3 {
        DAffine3::from_rotation_translation(DQuat::from_rotation_z(self.yaw), self.position().extend(0.0))
    }
}

/// One reading of the sensor that looks ahead.
#[derive(Clone, Debug, PartialEq)]
pub enum Echo {
    Distance(f64),
    /// No echo came back. Open space looks like this, and so does a soft or slanted surface.
    Nothing,
    Fault(String),
}
