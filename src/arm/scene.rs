//! The gaps that must stay open: from each link to the table, the other links and the keep-out boxes.

use glam::DAffine3;

use super::kinematics::{MOUNTS, link_frames};
use super::shapes::{LINKS, PARTS};
use super::solid::{Cuboid, Solid};
use crate::model::{ArmLimits, Joints, Point};

pub const GRIPPER: usize = 5;
pub const JAW: usize = 6;
/// A gap under this counts as touching. It is also a sweep's shortest step.
pub const MARGIN: f64 = 0.0005;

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
}

/// The default scene is that of an arm of unknown shape: it has no gaps.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub gaps: Vec<Gap>,
    links: Vec<Solid>,
    keep_out: Vec<(String, Solid)>,
    table_z: f64,
}

impl Scene {
    pub fn so101(limits: &ArmLimits) -> Self {
        let solid = |link| {
            let parts = PARTS.iter().filter(|part| part.link == link);
            Solid::new(parts.map(|part| Cuboid { centre: part.centre, half: part.half_extents }).collect())
        };
        let links: Vec<Solid> = (0..LINKS.len()).map(solid).collect();
        let zones = limits.keep_out.iter();
        let keep_out: Vec<_> =
            zones.map(|zone| (zone.name.clone(), Solid::new(vec![Cuboid::spanning(zone.min, zone.max)]))).collect();
        let mut gaps = Vec::new();
        for (link, solid) in links.iter().enumerate().skip(1) {
            // The shoulder never changes height. Neighbours touch by design, and the joint limits
            // keep the links around the wrist apart.
            let table = (link > 1).then_some(Obstacle::Table);
            let others = (0..(link - 1).min(3)).map(Obstacle::Link);
            for obstacle in table.into_iter().chain(others).chain((0..keep_out.len()).map(Obstacle::KeepOut)) {
                let first_joint = match obstacle {
                    Obstacle::Table => 1,
                    Obstacle::Link(other) => other,
                    Obstacle::KeepOut(_) => 0,
                };
                let moves = |joint| (first_joint..link).contains(&joint);
                let levers = std::array::from_fn(|joint| if moves(joint) { lever(joint, link, solid) } else { 0.0 });
                gaps.push(Gap { link, obstacle, levers });
            }
        }
        Self { gaps, links, keep_out, table_z: limits.table_z }
    }

    /// Negative for an overlap. It may be too small, but is never too large.
    pub fn width(&self, gap: &Gap, frames: &[DAffine3; 7]) -> f64 {
        let (solid, frame) = (&self.links[gap.link], &frames[gap.link]);
        match gap.obstacle {
            Obstacle::Table => solid.lowest(frame) - self.table_z,
            Obstacle::Link(other) => solid.distance(frame, &self.links[other], &frames[other]),
            Obstacle::KeepOut(zone) => solid.distance(frame, &self.keep_out[zone].1, &DAffine3::IDENTITY),
        }
    }

    pub fn widths(&self, joints: &Joints, opening: f64) -> impl Iterator<Item = (&Gap, f64)> {
        let frames = link_frames(joints, opening);
        self.gaps.iter().map(move |gap| (gap, self.width(gap, &frames)))
    }

    pub fn is_clear(&self, joints: &Joints, opening: f64, by: f64) -> bool {
        self.widths(joints, opening).all(|(_, width)| width >= by)
    }

    /// Such as "the wrist would hit the table".
    pub fn describe(&self, gap: &Gap) -> String {
        let link = LINKS[gap.link];
        match gap.obstacle {
            Obstacle::Table => format!("the {link} would hit the table (at z = {} m)", self.table_z),
            Obstacle::Link(other) => format!("the {link} would hit the {}", LINKS[other]),
            Obstacle::KeepOut(zone) => format!("the {link} would enter the keep-out box {:?}", self.keep_out[zone].0),
        }
    }
}

/// The farthest that any point of a link can be from a joint's axis, in any pose.
fn lever(joint: usize, link: usize, solid: &Solid) -> f64 {
    let across_axis = Point::new(1.0, 1.0, 0.0);
    let Some((first, rest)) = MOUNTS[joint + 1..link].split_first() else { return solid.radius(across_axis) };
    let chain: f64 = rest.iter().map(|mount| Point::from(mount.xyz).length()).sum();
    (Point::from(first.xyz) * across_axis).length() + chain + solid.radius(Point::ONE)
}
