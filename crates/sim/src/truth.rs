//! One line of the trace.

use std::collections::{BTreeMap, BTreeSet};

use glam::DAffine3;
use reins_drivers::feetech::Servo;
use reins_model::{ArmMount, Joints, Point, Pose2, SO101, Time, rounded};
use serde::{Deserialize, Serialize};

use super::arm::Arm;
use super::car::Car;
use super::mount;
use super::world::TABLE;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Truth {
    /// Seconds on the steady clock.
    pub t: f64,
    /// Motor duty from -1 to 1, forward positive.
    pub left: f64,
    pub right: f64,
    /// The steering angle, positive to the right.
    pub steer_deg: f64,
    /// The URDF's angles: what the servos read, plus the world's `arm.zero_deg`.
    pub joints_deg: BTreeMap<String, f64>,
    pub tip_m: Position,
    pub gripper_percent: f64,
    /// Any servo of the arm is powered.
    pub torque: bool,
    /// The names of those that are.
    pub powered: Vec<Servo>,
    /// The middle of the rear axle in the room, in metres and radians.
    pub car: Pose2,
    /// The centre of each block, by its id.
    pub blocks: BTreeMap<u32, Position>,
    /// The centre of each thing on the table, by its name. A block's is `marker-ID`.
    #[serde(default)]
    pub objects: BTreeMap<String, Position>,
    /// The sorted names of all that the arm, what it holds, or the car is in contact with, but for what the jaws grip.
    #[serde(default)]
    pub touching: Vec<String>,
}

/// A point in the arm's base frame, in metres. With `arm.mount` it is in the room's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

impl Position {
    fn of(point: Point) -> Self {
        let [x, y, z] = point.to_array().map(|metres| rounded(metres, 6));
        Self { x, y, z }
    }
}

impl Truth {
    pub(super) fn of(now: Time, arm: &Arm, car: &Car, mount: Option<&ArmMount>) -> Self {
        let frame = mount.map_or(DAffine3::IDENTITY, |mount| mount::arm_in_room(mount, car.pose));
        let position = |point: Point| Position::of(frame.transform_point3(point));
        let [left, right] = car.hat.duties().map(|duty| rounded(duty, 3));
        let names = arm
            .controlled
            .as_ref()
            .map_or_else(|| Servo::JOINTS.map(|it| it.to_string()).into(), |it| it.limits.joint_names());
        let joints = names.into_iter().zip(arm.joints().to_vec());
        let objects = || arm.desk.things.all.iter().map(|thing| &thing.object);
        let blocks = objects().filter_map(|object| Some((object.marker?.into(), position(object.centre))));
        let of_arm = arm.desk.touching().chain(arm.caught_by_table.then_some(TABLE));
        let of_mount = mount.into_iter().flat_map(|mount| mount::contacts(mount, arm, car));
        let touching: BTreeSet<_> = of_arm.map(String::from).chain(car.touching.clone()).chain(of_mount).collect();
        let [x, y, yaw] = [car.pose.x, car.pose.y, car.pose.yaw].map(|value| rounded(value, 6));
        Self {
            t: now.seconds(),
            left,
            right,
            steer_deg: rounded(car.steer_deg(), 2),
            joints_deg: joints.map(|(name, angle)| (name, rounded(angle.to_degrees(), 4))).collect(),
            tip_m: position(arm.desk.model.tip(&arm.joints())),
            gripper_percent: rounded(arm.opening() * 100.0, 3),
            torque: arm.controlled.is_some() || arm.servos.iter().any(|servo| servo.powered()),
            powered: Servo::ALL.into_iter().filter(|servo| arm.servos[servo.index()].powered()).collect(),
            car: Pose2 { x, y, yaw },
            blocks: blocks.collect(),
            objects: objects().map(|object| (object.name.clone(), position(object.centre))).collect(),
            touching: touching.into_iter().collect(),
        }
    }

    /// An SO-101's joint angles in radians, from the base outward.
    pub fn joints(&self) -> Joints {
        let angle =
            |servo: &Servo| self.joints_deg.get(&servo.to_string()).map_or(f64::NAN, |angle| angle.to_radians());
        Servo::JOINTS.iter().map(angle).collect()
    }

    pub fn tip(&self) -> Point {
        SO101.tip(&self.joints())
    }
}
