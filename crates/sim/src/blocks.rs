//! The blocks on the table, and the one between the fingers.

use glam::{DAffine3, DQuat, Vec3Swizzles};
use reins_model::{Point, SO101};

use super::Block;

/// The length from the jaw's hinge to its tip, in metres.
const FINGER_LENGTH: f64 = 0.08;
/// How far outside a block the tip may be for the fingers still to catch it, in metres.
const CATCH: f64 = 0.008;
/// How fast a block falls, in m/s.
const FALL_SPEED: f64 = 1.0;

pub struct Cube {
    pub id: u32,
    pub size: f64,
    /// The pose of its centre, in the arm's base frame.
    pub pose: DAffine3,
}

impl Cube {
    /// How far open the gripper is when both fingers touch it.
    fn opening(&self) -> f64 {
        2.0 * (self.size / 2.0 / FINGER_LENGTH).asin() / SO101.jaw.span()
    }

    fn covers(&self, point: Point, margin: f64) -> bool {
        self.pose.translation.xy().distance(point.xy()) <= self.size / 2.0 + margin
    }
}

pub struct Blocks {
    pub cubes: Vec<Cube>,
    table_z: f64,
    /// Which cube, and its pose in the tip's frame.
    held: Option<(usize, DAffine3)>,
}

impl Blocks {
    pub fn new(blocks: &[Block], table_z: f64) -> Self {
        let cube = |block: &Block| {
            let centre = Point::new(block.x_m, block.y_m, table_z + block.size_m / 2.0);
            let pose = DAffine3::from_rotation_translation(DQuat::from_rotation_z(block.yaw_deg.to_radians()), centre);
            Cube { id: block.id, size: block.size_m, pose }
        };
        Self { cubes: blocks.iter().map(cube).collect(), table_z, held: None }
    }

    /// The cube between the fingers, and the opening at which the jaw meets it.
    pub fn between_fingers(&self, tip: Point, opening: f64) -> Option<(usize, f64)> {
        let within = |cube: &Cube| {
            let low_enough = (tip.z - cube.pose.translation.z).abs() <= cube.size / 2.0 + CATCH / 2.0;
            low_enough && cube.covers(tip, CATCH) && opening >= cube.opening() - 1e-9
        };
        let index = self.held.map(|(index, _)| index).or_else(|| self.cubes.iter().position(within))?;
        Some((index, self.cubes[index].opening()))
    }

    /// Carries the cube that is `pinched`, and lets the others fall. Returns whether any moved.
    pub fn step(&mut self, seconds: f64, tip: DAffine3, pinched: Option<usize>) -> bool {
        self.held = pinched.map(|index| self.held.unwrap_or_else(|| (index, tip.inverse() * self.cubes[index].pose)));
        let mut moved = false;
        for index in 0..self.cubes.len() {
            let before = self.cubes[index].pose;
            let mut pose = match self.held {
                Some((held, grasp)) if held == index => tip * grasp,
                _ => level(before, before.translation - Point::Z * FALL_SPEED * seconds),
            };
            pose.translation.z =
                pose.translation.z.max(self.support(before.translation) + self.cubes[index].size / 2.0);
            moved |= !pose.abs_diff_eq(before, 1e-9);
            self.cubes[index].pose = pose;
        }
        moved
    }

    /// The height of whatever lies under a cube's centre.
    fn support(&self, centre: Point) -> f64 {
        let tops = self.cubes.iter().filter(|cube| cube.covers(centre, 0.0));
        let tops = tops.map(|cube| cube.pose.translation.z + cube.size / 2.0);
        tops.filter(|&top| top < centre.z).fold(self.table_z, f64::max)
    }
}

/// The pose of a cube that is let go: flat, and facing as it did.
fn level(pose: DAffine3, centre: Point) -> DAffine3 {
    DAffine3::from_rotation_translation(DQuat::from_rotation_z(pose.x_axis.y.atan2(pose.x_axis.x)), centre)
}
