//! An arm that rides on the car. Its desk is the room's floor, which moves under it as the car drives.

use glam::{DAffine3, DVec2};
use reins_model::{ArmMount, Object, Point, Pose2, Region, Shape};

use super::Wall;
use super::arm::Arm;
use super::car::Car;
use super::solid::Solid;
use super::world::CAR;

/// A thing that is lower than the range sensor gives no echo.
const SENSOR_HEIGHT: f64 = 0.04;

/// The arm's base frame in the room.
pub fn arm_in_room(mount: &ArmMount, car: Pose2) -> DAffine3 {
    car.frame() * mount.pose
}

/// The car under the arm, in the arm's base frame.
pub fn deck(mount: &ArmMount) -> Solid {
    let (pose, half) = mount.car();
    Solid { shape: Shape::Box, pose, half }
}

/// The things on the floor that the car would run into at `pose`, and the walls that its arm would.
pub fn met_at(mount: &ArmMount, arm: &Arm, car: &Car, pose: Pose2) -> Vec<String> {
    let shift = arm_in_room(mount, car.pose).inverse() * arm_in_room(mount, pose);
    let deck = Solid { pose: shift * deck(mount).pose, ..deck(mount) };
    let things = arm.desk.loose_things().filter(|thing| thing.solid().meets(&deck));
    things.map(|thing| thing.object.name.clone()).chain(walls_met(mount, arm, car, pose)).collect()
}

/// What the arm touches that is not on its desk: the walls, the boxes and the car.
pub fn contacts(mount: &ArmMount, arm: &Arm, car: &Car) -> Vec<String> {
    walls_met(mount, arm, car, car.pose).chain(arm.desk.meets(&deck(mount)).then(|| CAR.to_owned())).collect()
}

/// The sides of the things that the range sensor can hear, in the room.
pub fn echoing_sides(mount: &ArmMount, arm: &Arm, car: Pose2) -> Vec<Wall> {
    let sides = |object: &Object| {
        let (frame, half) = (arm_in_room(mount, car) * object.pose(), object.size.truncate() / 2.0);
        let corner =
            |side: u8| half * DVec2::from_angle(f64::from(side) * std::f64::consts::FRAC_PI_2).rotate(DVec2::ONE);
        let at = |side: u8| frame.transform_point3(corner(side).extend(0.0)).truncate().into();
        [0, 1, 2, 3].map(|side| Wall { from_m: at(side), to_m: at(side + 1) })
    };
    let tall = arm.desk.loose_things().filter(|thing| thing.object.top() + mount.pose.translation.z > SENSOR_HEIGHT);
    tall.flat_map(|thing| sides(&thing.object)).collect()
}

fn walls_met(mount: &ArmMount, arm: &Arm, car: &Car, pose: Pose2) -> impl Iterator<Item = String> + use<> {
    let held = arm.desk.held().map(|thing| (thing.pose(), thing.object.size / 2.0));
    let edges = |(frame, half): (DAffine3, Point)| {
        let (frame, outline) =
            (arm_in_room(mount, pose) * frame, Region { name: String::new(), min: -half, max: half });
        Vec::from_iter(outline.edges().map(|ends| ends.map(|end| frame.transform_point3(end))))
    };
    let boxes = arm.desk.model.boxes(&arm.joints(), arm.opening()).into_iter().chain(held);
    car.room.touched_by(&Vec::from_iter(boxes.flat_map(edges))).into_iter().map(String::from)
}
