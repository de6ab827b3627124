//! The gaps that must stay open: from each link to the table, the other links and the keep-out boxes.

use glam::DAffine3;

use super::kinematics::MOUNTS;
use super::shapes::{LINKS, PARTS};
use super::solid::{Cuboid, Solid};
use crate::model::{ArmLimits, ArmModel, Joints, Point, Region, rounded};

pub const GRIPPER: usize = 5;
pub const JAW: usize = 6;
/// A gap with less than this beyond its margin counts as closed. It is also a sweep's shortest step.
pub const RESOLUTION: f64 = 0.0005;
/// How far from a joint's axis the arm does its work. An error of that joint's zero is weighed at this distance.
const WORKING_REACH: f64 = 0.28;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Table,
    Link(usize),
    KeepOut(usize),
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub link: usize,
    pub obstacle: Obstacle,
    /// The most that a radian of each joint, and then of the jaw, can change this gap.
    pub levers: [f64; 6],
    /// How wide it must stay. Zero between links, whose boxes are larger than their parts.
    pub margin: f64,
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub model: ArmModel,
    pub gaps: Vec<Gap>,
    links: Vec<Solid>,
    keep_out: Vec<(String, Solid)>,
    table_z: f64,
    margin: f64,
}

impl Scene {
    /// For an arm of unknown shape. It has no gaps.
    pub fn empty(limits: &ArmLimits) -> Self {
        let ArmLimits { model, table_z, margin, .. } = *limits;
        Self { model, gaps: Vec::new(), links: Vec::new(), keep_out: Vec::new(), table_z, margin }
    }

    pub fn so101(limits: &ArmLimits) -> Self {
        let solid = |link| {
            let parts = PARTS.iter().filter(|part| part.link == link);
            Solid::new(parts.map(|part| Cuboid { centre: part.centre, half: part.half_extents }).collect())
        };
        let mut scene = Self { links: (0..LINKS.len()).map(solid).collect(), ..Self::empty(limits) };
        let zero_error = limits.zero_error.unwrap_or_default();
        for link in 1..LINKS.len() {
            // The shoulder never changes height. Neighbours touch by design, and the joint limits
            // keep the links around the wrist apart.
            if link > 1 {
                scene.add_gap(link, Obstacle::Table, limits.margin, zero_error);
            }
            (0..(link - 1).min(3)).for_each(|other| scene.add_gap(link, Obstacle::Link(other), 0.0, [0.0; 4]));
        }
        limits.keep_out.iter().for_each(|zone| scene.add_keep_out(zone, limits.margin, zero_error));
        scene
    }

    pub fn add_keep_out(&mut self, zone: &Region, margin: f64, zero_error: [f64; 4]) {
        let obstacle = Obstacle::KeepOut(self.keep_out.len());
        self.keep_out.push((zone.name.clone(), Solid::new(vec![Cuboid::spanning(zone.min, zone.max)])));
        (1..self.links.len()).for_each(|link| self.add_gap(link, obstacle, margin, zero_error));
    }

    fn add_gap(&mut self, link: usize, obstacle: Obstacle, margin: f64, zero_error: [f64; 4]) {
        let first_joint = match obstacle {
            Obstacle::Table => 1,
            Obstacle::Link(other) => other,
            Obstacle::KeepOut(_) => 0,
        };
        let moves = |joint| (first_joint..link).contains(&joint);
        let levers =
            std::array::from_fn(|joint| if moves(joint) { lever(joint, link, &self.links[link]) } else { 0.0 });
        let widening: f64 = zero_error.iter().zip(levers).map(|(error, lever)| error * WORKING_REACH.min(lever)).sum();
        self.gaps.push(Gap { link, obstacle, levers, margin: margin + widening });
    }

    /// What a gap has beyond its margin, or as a negative what it lacks. It may be too small, but is never too large.
    pub fn clearance(&self, gap: &Gap, frames: &[DAffine3; 7]) -> f64 {
        let (solid, frame) = (&self.links[gap.link], &frames[gap.link]);
        let width = match gap.obstacle {
            Obstacle::Table => solid.lowest(frame) - self.table_z,
            Obstacle::Link(other) => solid.distance(frame, &self.links[other], &frames[other], 0.0),
            Obstacle::KeepOut(zone) => solid.distance(frame, &self.keep_out[zone].1, &DAffine3::IDENTITY, gap.margin),
        };
        width - gap.margin
    }

    pub fn clearances(&self, joints: &Joints, opening: f64) -> impl Iterator<Item = (&Gap, f64)> + use<'_> {
        let frames = self.model.link_frames(joints, opening);
        self.gaps.iter().map(move |gap| (gap, self.clearance(gap, &frames)))
    }

    pub fn is_clear(&self, joints: &Joints, opening: f64, by: f64) -> bool {
        self.clearances(joints, opening).all(|(_, clearance)| clearance >= by)
    }

    /// Such as "the table (at z = 0 m)".
    pub fn name(&self, obstacle: Obstacle) -> String {
        match obstacle {
            Obstacle::Table => format!("the table (at z = {} m)", self.table_z),
            Obstacle::Link(other) => format!("the {}", LINKS[other]),
            Obstacle::KeepOut(zone) => format!("the keep-out box {:?}", self.keep_out[zone].0),
        }
    }

    /// Such as "the wrist would hit the table (at z = 0 m) or come within 0.003 m of it".
    pub fn describe(&self, gap: &Gap) -> String {
        let verb = if matches!(gap.obstacle, Obstacle::KeepOut(_)) { "enter" } else { "hit" };
        let mut words = format!("the {} would {verb} {}", LINKS[gap.link], self.name(gap.obstacle));
        if gap.margin > 0.0 {
            words += &format!(" or come within {} m of it", rounded(gap.margin, 3));
        }
        if gap.margin > self.margin {
            words += " (a wide margin, because this arm's calibration is short; the user can measure the desk)";
        }
        words
    }
}

/// The farthest that any point of a link can be from a joint's axis, in any pose.
fn lever(joint: usize, link: usize, solid: &Solid) -> f64 {
    let across_axis = Point::new(1.0, 1.0, 0.0);
    let Some((first, rest)) = MOUNTS[joint + 1..link].split_first() else { return solid.radius(across_axis) };
    let chain: f64 = rest.iter().map(|mount| Point::from(mount.xyz).length()).sum();
    (Point::from(first.xyz) * across_axis).length() + chain + solid.radius(Point::ONE)
}
