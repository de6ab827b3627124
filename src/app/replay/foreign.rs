//! The standard command messages, as motions.

use anyhow::{Context, Result};

use crate::bag::messages::{
    AckermannDrive, AckermannDriveStamped, JointTrajectory, JointTrajectoryPoint, Twist, TwistStamped,
};
use crate::bag::{BagMessage, Message, Topic, decode};
use crate::model::{self, BaseMotion, Motion, Turn, Waypoint};

type Reader = fn(&[u8]) -> Result<Motion>;

pub const KINDS: [(&str, Reader); 5] = [
    (Twist::SCHEMA.name, |bytes| Ok(twist(&decode(bytes)?))),
    (TwistStamped::SCHEMA.name, |bytes| Ok(twist(&decode::<TwistStamped>(bytes)?.twist))),
    (AckermannDrive::SCHEMA.name, |bytes| Ok(ackermann(&decode(bytes)?))),
    (AckermannDriveStamped::SCHEMA.name, |bytes| Ok(ackermann(&decode::<AckermannDriveStamped>(bytes)?.drive))),
    (JointTrajectory::SCHEMA.name, |bytes| Ok(trajectory(decode(bytes)?))),
];

pub fn is_known(topic: &Topic) -> bool {
    KINDS.iter().any(|(kind, _)| *kind == topic.kind)
}

pub fn drives(topic: &Topic) -> bool {
    is_known(topic) && topic.kind != JointTrajectory::SCHEMA.name
}

pub fn motion(entry: &BagMessage) -> Result<Motion> {
    let (_, read) = KINDS.iter().find(|(kind, _)| *kind == entry.topic.kind).context("its type is unknown")?;
    read(&entry.payload()?)
}

fn twist(twist: &Twist) -> Motion {
    BaseMotion::Stream { speed: twist.linear.x, turn: Turn::YawRate(twist.angular.z) }.into()
}

fn ackermann(drive: &AckermannDrive) -> Motion {
    BaseMotion::Stream { speed: drive.speed.into(), turn: Turn::Steering(drive.steering_angle.into()) }.into()
}

/// Converts a trajectory. It starts on arrival, since its stamp may be in simulated time, unlike the bag's times.
fn trajectory(JointTrajectory { joint_names, points, .. }: JointTrajectory) -> Motion {
    let waypoint = |point: &JointTrajectoryPoint| {
        let seconds = f64::from(point.time_from_start.sec) + f64::from(point.time_from_start.nanosec) / 1e9;
        Waypoint::new(seconds, &point.positions, &point.velocities, &point.accelerations)
    };
    model::JointTrajectory { names: joint_names, points: points.iter().map(waypoint).collect(), ..Default::default() }
        .into()
}
