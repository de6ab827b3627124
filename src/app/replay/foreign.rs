//! The standard command messages, as motions.

use anyhow::{Context, Result};

use crate::bag::messages::{AckermannDrive, AckermannDriveStamped, Twist, TwistStamped};
use crate::bag::{Entry, Message, Topic, decode};
use crate::model::{BaseMotion, Motion, Turn};

type Reader = fn(&[u8]) -> Result<Motion>;

pub const KINDS: [(&str, Reader); 4] = [
    (Twist::SCHEMA.name, |bytes| Ok(twist(&decode(bytes)?))),
    (TwistStamped::SCHEMA.name, |bytes| Ok(twist(&decode::<TwistStamped>(bytes)?.twist))),
    (AckermannDrive::SCHEMA.name, |bytes| Ok(ackermann(&decode(bytes)?))),
    (AckermannDriveStamped::SCHEMA.name, |bytes| Ok(ackermann(&decode::<AckermannDriveStamped>(bytes)?.drive))),
];

pub fn is_known(topic: &Topic) -> bool {
    KINDS.iter().any(|(kind, _)| *kind == topic.kind)
}

pub fn drives(topic: &Topic) -> bool {
    is_known(topic)
}

pub fn motion(entry: &Entry) -> Result<Motion> {
    let (_, read) = KINDS.iter().find(|(kind, _)| *kind == entry.topic.kind).context("its type is unknown")?;
    read(&entry.payload()?)
}

fn twist(twist: &Twist) -> Motion {
    BaseMotion::Stream { speed: twist.linear.x, turn: Turn::YawRate(twist.angular.z) }.into()
}

fn ackermann(drive: &AckermannDrive) -> Motion {
    BaseMotion::Stream { speed: drive.speed.into(), turn: Turn::Steering(drive.steering_angle.into()) }.into()
}
