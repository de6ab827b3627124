//! How fast each gap of the scene may close under a stream.
//!
//! A gap closes ever more slowly as it nears its margin. It is measured at the goal and at the arm itself, which sags
//! below its goal and trails it.

use std::sync::Arc;

use reins_model::{ArmState, Frames};

use super::projection::{HalfSpace, Vector};
use crate::arm::PlanningScene;
use crate::arm::scene::{Obstacle, RESOLUTION};
use crate::arm::sweep::Sweep;

/// A gap comes to rest this far beyond its margin, which leaves the proof something to work with.
const CUSHION: f64 = 2.0 * RESOLUTION;
/// How much each stream widens a gap that begins too narrow, so that no run of short streams can creep through one.
const RECOVERY: f64 = RESOLUTION;
/// The share of a gap that may close in a second, for an arm that brakes well enough.
const CLOSING_RATE: f64 = 5.0;
/// How many seconds a joint goes on after its goal has stopped.
const COASTING: f64 = 0.1;
/// How many seconds more one joint may trail its goal than another. So an arm that slides fast keeps further off.
const UNEVEN_LAG: f64 = 0.04;
/// The share of its margin that a gap may lend while one joint waits for another. With none, no joint could make the
/// first move out of a corner.
const LOAN: f64 = 0.4;
/// The turn over which a gradient is taken.
const NUDGE: f64 = 0.002;
/// A joint lifts if a radian of it raises the tip by this much.
const LIFTING_LEVER: f64 = 0.01;

pub struct Barriers {
    scene: PlanningScene,
    joints: usize,
    /// For each gap, the clearance at which it comes to rest. It is less than the cushion only until the gap has had more.
    rests: Vec<f64>,
    /// Each gap's clearance at the goal, as last measured.
    clearances: Vec<f64>,
    /// How much a radian of each joint raises the tip.
    rises: Vector,
}

impl Barriers {
    /// Objects do not bind a stream, and what the gripper holds is kept only from keep-out boxes and fences.
    pub fn new(scene: &Arc<PlanningScene>, goal: &Vector, arm: &ArmState) -> Self {
        let (mut scene, links) = (PlanningScene::clone(scene), scene.model.chain.links.len());
        scene.gaps.retain(|gap| match gap.obstacle {
            Obstacle::Object(_) => false,
            Obstacle::Table | Obstacle::Link(_) => gap.link < links,
            Obstacle::KeepOut(_) | Obstacle::Fence(_) => true,
        });
        let (rests, joints) = (vec![f64::NEG_INFINITY; scene.gaps.len()], arm.joints.len());
        let mut barriers = Self { clearances: rests.clone(), rests, scene, joints, rises: Vector::default() };
        barriers.near(goal, &Vector::default(), arm, 0.0, &Vector::default());
        barriers
    }

    /// 1 or -1 for the way in which a joint lifts the tip, or else 0.
    pub fn lifting_way(&self, joint: usize) -> f64 {
        if self.rises.0[joint].abs() < LIFTING_LEVER { 0.0 } else { self.rises.0[joint].signum() }
    }

    pub fn obstacle(&self, gap: usize) -> String {
        match &self.scene.gaps[gap] {
            gap if matches!(gap.obstacle, Obstacle::Link(_)) => "the arm itself".to_owned(),
            gap => self.scene.sides(gap).1,
        }
    }

    /// The gaps that limit the next velocity. `agility` is the acceleration over the top speed.
    pub fn near(
        &mut self,
        goal: &Vector,
        velocity: &Vector,
        arm: &ArmState,
        agility: f64,
        wanted: &Vector,
    ) -> Vec<HalfSpace> {
        if self.scene.gaps.is_empty() {
            return Vec::new();
        }
        let (scene, count, rate) = (&self.scene, self.joints + 1, CLOSING_RATE.min(0.6 * agility));
        let nudged = |pose: &Vector, index: usize| pose.plus(&Vector::by(count, |it| f64::from(it == index)), NUDGE);
        let height = |pose: &Vector| scene.model.tip(&pose.joints(self.joints)).z;
        self.rises = Vector::by(self.joints, |joint| (height(&nudged(goal, joint)) - height(goal)) / NUDGE);

        // The two may face different sides of a small obstacle, so each has a gradient of its own.
        let poses = [*goal, Vector::of(&arm.joints, arm.opening * scene.model.jaw.span())];
        let frames = poses.map(|pose| self.frames(&pose));
        let beside = poses.map(|pose| Vec::from_iter((0..count).map(|index| self.frames(&nudged(&pose, index)))));
        let coasting = [Vector::default(), Vector::of(&arm.velocities, 0.0).scaled(COASTING)];
        let fastest = [wanted, velocity, &coasting[1].scaled(1.0 / COASTING)].map(|it| it.longest(count));
        let mut near = Vec::new();
        for (index, gap) in scene.gaps.iter().enumerate() {
            let clearances = [0, 1].map(|pose| scene.clearance(gap, &frames[pose]));
            let recovery = if self.rests[index].is_finite() { 0.0 } else { RECOVERY };
            let rest = self.rests[index].max((clearances[0].min(clearances[1]) + recovery).min(CUSHION));
            (self.rests[index], self.clearances[index]) = (rest, clearances[0]);
            let quickest = fastest.into_iter().fold(0.0, f64::max) * gap.levers.iter().sum::<f64>();
            let may_matter =
                |&pose: &usize| rate * (clearances[pose] - rest - quickest * (COASTING + UNEVEN_LAG)) < quickest;
            for pose in (0..2).filter(may_matter) {
                // A distance may jump where it changes from rough to exact, but it cannot truly outrun its lever.
                let slope = |joint: usize| (scene.clearance(gap, &beside[pose][joint]) - clearances[pose]) / NUDGE;
                let gradient = Vector::by(count, |joint| match gap.levers[joint] {
                    0.0 => 0.0,
                    lever => slope(joint).clamp(-lever, lever),
                });
                let narrowing: f64 = (0..count).map(|joint| (gradient.0[joint] * velocity.0[joint]).min(0.0)).sum();
                let coming = clearances[pose] + gradient.dot(&coasting[pose]).min(0.0) + UNEVEN_LAG * narrowing;
                // A goal's joints never wait for each other.
                let slack = [f64::INFINITY, rate * (coming - rest.min(-LOAN * gap.margin)).max(0.0)][pose];
                near.push(HalfSpace { gap: index, gradient, least: -rate * (coming - rest), slack });
            }
        }
        near
    }

    /// Proves the line from the goal that [`Self::near`] was last given.
    pub fn is_clear(&self, from: &Vector, to: &Vector) -> bool {
        let floors = self.rests.iter().zip(&self.clearances).map(|(rest, &now)| (rest.min(now) - CUSHION, now));
        let way = to.plus(from, -1.0);
        let pose = |part| self.pose(&from.plus(&way, part));
        self.scene.gaps.is_empty()
            || Sweep::above(&self.scene, floors).advance(way.0.map(f64::abs), false, pose).is_ok()
    }

    fn pose(&self, at: &Vector) -> (reins_model::Joints, f64) {
        (at.joints(self.joints), at.0[self.joints] / self.scene.model.jaw.span())
    }

    fn frames(&self, at: &Vector) -> Frames {
        let (joints, opening) = self.pose(at);
        self.scene.model.link_frames(&joints, opening)
    }
}

/// Slows the joints that narrow a gap, so that they need only as much help as the others are seen to give. Friction
/// holds a joint still while its goal turns by degrees, and an arm that is wedged cannot give way at all.
pub fn unaided(HalfSpace { gradient, slack, .. }: &HalfSpace, velocity: &Vector, arm: &ArmState) -> Vector {
    let (count, measured) = (arm.joints.len() + 1, Vector::of(&arm.velocities, 0.0));
    let [asked, seen] = [velocity, &measured].map(|it| Vector::by(count, |joint| gradient.0[joint] * it.0[joint]));
    let help: f64 = (0..count).map(|joint| asked.0[joint].min(seen.0[joint]).max(0.0)).sum();
    // They share what is allowed, and one that needs little gets all of that.
    let mut narrowing = Vec::from_iter((0..count).filter(|&joint| asked.0[joint] < 0.0));
    narrowing.sort_by(|&a, &b| asked.0[b].total_cmp(&asked.0[a]));
    let (mut allowed, mut slowed) = (help + slack, *velocity);
    for (done, &joint) in narrowing.iter().enumerate() {
        let share = (-asked.0[joint]).min(allowed / (narrowing.len() - done) as f64);
        slowed.0[joint] *= share / -asked.0[joint];
        allowed -= share;
    }
    slowed
}
