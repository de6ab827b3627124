//! Where the arm may touch an object: to take it between the fingers, to put something on it, or to get away from it.

use std::sync::Arc;

use glam::Vec3Swizzles;
use reins_model::{ArmLimits, Jaws, Joints, Object, Shape};

use super::scene::{Gap, Obstacle, RESOLUTION, REST_DEPTH};
use super::{Configuration, PlanningScene};

/// How far under the fingers' ends the top of an object may seem to be, and still be gripped.
const UNDER: f64 = 0.0065;
/// How far beside the line between the fingertips an object may seem to be, and still be gripped.
const CATCH: f64 = 0.008;
/// How far under its target the tip may come to rest.
const SETTLING: f64 = 0.0025;

impl PlanningScene {
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.objects().iter().position(|object| object.name == name)
    }

    /// The same scene, in which empty fingers may touch these objects, and a held object may rest on them.
    pub fn touching(self: &Arc<Self>, objects: &[usize]) -> Arc<Self> {
        if objects.is_empty() {
            return self.clone();
        }
        let mut scene = Self::clone(self);
        let is_allowed = |gap: &Gap| gap.link >= self.model.chain.hand && is_to_any(gap, objects);
        match self.held() {
            None => scene.gaps.retain(|gap| !is_allowed(gap)),
            Some(_) => {
                for gap in scene.gaps.iter_mut().filter(|gap| is_allowed(gap)) {
                    let Obstacle::Object(index) = gap.obstacle else { continue };
                    gap.margin = -REST_DEPTH - self.objects()[index].height_error;
                }
            }
        }
        scene.into()
    }

    /// The scene for a move of the jaw, which may close on what is between the fingers. A gripper that has come down
    /// to an object may have settled a little low, so its jaw may then use part of the margin over the table.
    pub(super) fn for_jaw(self: &Arc<Self>, arm: &Configuration) -> Arc<Self> {
        let between = self.between_fingers(&arm.joints, arm.opening).filter(|_| !arm.holding);
        let mut scene = self.touching(between.as_slice());
        if between.is_some() || self.held().is_some() {
            let of_jaw = |gap: &&mut Gap| self.model.chain.is_finger(gap.link) && gap.obstacle == Obstacle::Table;
            Arc::make_mut(&mut scene)
                .gaps
                .iter_mut()
                .filter(of_jaw)
                .for_each(|gap| gap.margin -= gap.margin.min(SETTLING));
        }
        scene
    }

    /// The same scene, with the contacts that the arm may have in any of these poses.
    pub fn touching_at<'a>(
        self: &Arc<Self>,
        poses: impl Iterator<Item = &'a Joints>,
        gripper: Configuration,
    ) -> Arc<Self> {
        self.touching(&Vec::from_iter(poses.filter_map(|joints| self.contact_at(joints, gripper))))
    }

    /// The same scene, in which no path is checked against these objects.
    pub(super) fn ignoring(&self, objects: &[usize]) -> Arc<Self> {
        let mut scene = self.clone();
        scene.gaps.retain(|gap| !is_to_any(gap, objects));
        scene.into()
    }

    /// The objects that are nearer to the arm than their margin and `spare`.
    pub fn objects_within(&self, joints: &Joints, opening: f64, spare: f64) -> Vec<usize> {
        let near = self.clearances(joints, opening).filter(|&(_, clearance)| clearance < spare);
        let mut near: Vec<usize> = near
            .filter_map(|(gap, _)| if let Obstacle::Object(index) = gap.obstacle { Some(index) } else { None })
            .collect();
        near.dedup();
        near
    }

    /// How far the arm is from an object. It is negative if they overlap.
    pub fn distance_to(&self, object: usize, joints: &Joints, opening: f64) -> f64 {
        let frames = self.model.link_frames(joints, opening);
        let gaps = self.gaps.iter().filter(|gap| gap.obstacle == Obstacle::Object(object));
        gaps.map(|gap| self.clearance(gap, &frames) + gap.margin).fold(f64::INFINITY, f64::min)
    }

    /// The one object that the arm may touch by coming down into this pose: what an open gripper comes down on, or
    /// what a held object is put on. `None` if it touches none.
    pub(super) fn contact_at(
        &self,
        joints: &Joints,
        Configuration { opening, holding, .. }: Configuration,
    ) -> Option<usize> {
        let (near, tip) = (self.objects_within(joints, opening, RESOLUTION), self.model.tip(joints));
        if let Some(held) = self.held() {
            let centre = (self.model.hand_frame(joints) * held.grasp).translation;
            let carries = |it: &Object| it.shape != Shape::Cup && it.distance_from_above(centre.xy()) < 0.0;
            return self.highest(near, carries);
        }
        let is_open = !holding && opening >= ArmLimits::NEARLY_SHUT - ArmLimits::OPENING_NOISE;
        let palm = tip.z + self.model.gripper?.palm;
        self.highest(near, |it| is_open && it.top() < palm && self.is_under_fingers(it, joints, opening))
    }

    /// The object that the jaw would close on.
    pub fn between_fingers(&self, joints: &Joints, opening: f64) -> Option<usize> {
        let (tip, depth) = (self.model.tip(joints), self.model.gripper?.finger_end + UNDER);
        let is_level = |it: &Object| it.top() + it.height_error > tip.z - depth && it.bottom() < tip.z;
        let caught = (0..self.objects().len()).filter(|&index| {
            is_level(&self.objects()[index]) && self.is_under_fingers(&self.objects()[index], joints, opening)
        });
        let Jaws { face, across, width } = self.model.jaws(joints, opening);
        let middle = face + across * width / 2.0;
        let distance = |index: &usize| self.objects()[*index].centre.distance(middle);
        caught.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    fn is_under_fingers(&self, object: &Object, joints: &Joints, opening: f64) -> bool {
        let Jaws { face, across, width } = self.model.jaws(joints, opening);
        let along = (object.centre - face).dot(across).clamp(0.0, width);
        object.distance_from_above((face + across * along).xy()) < CATCH
    }

    fn highest(&self, among: Vec<usize>, fits: impl Fn(&Object) -> bool) -> Option<usize> {
        let objects = self.objects();
        let fitting = among.into_iter().filter(|&index| fits(&objects[index]));
        fitting.max_by(|&a, &b| objects[a].top().total_cmp(&objects[b].top()))
    }
}

fn is_to_any(gap: &Gap, objects: &[usize]) -> bool {
    matches!(gap.obstacle, Obstacle::Object(index) if objects.contains(&index))
}
