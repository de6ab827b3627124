//! Fences: boxes that the gripper and what it holds stay inside. An arm that is outside one may only move towards it.

use std::sync::Arc;

use reins_model::{Joints, Refusal, Region};

use super::scene::{Obstacle, RESOLUTION};
use super::{Configuration, Plan, PlanningScene, Step};

/// How much further out the gripper may get while it finds its way in.
const GIVE: f64 = 0.003;
/// The least that a move which ends outside must gain.
const MIN_GAIN: f64 = 0.001;
/// A tip this near to a fence is at it, so that an arm at home, between the halves of the table, can use its jaw.
const AT_THE_FENCE: f64 = 0.005;
/// The most that a joint turns between two poses at which the way in is measured.
const STRIDE: f64 = 1f64.to_radians();

impl PlanningScene {
    /// The same scene, with a GO's zone as a further fence.
    pub fn within(self: &Arc<Self>, zone: Option<&Region>) -> Arc<Self> {
        let Some(zone) = zone else { return self.clone() };
        let mut scene = Self::clone(self);
        scene.add_zone(zone);
        scene.into()
    }

    /// Plans from `start`. If that is outside a fence, the fence gives way as far as the gripper is out, and the plan
    /// must lead towards it.
    pub fn plan_from(
        self: &Arc<Self>,
        start: &Configuration,
        plan: impl FnOnce(&Arc<Self>) -> Result<Plan, Refusal>,
    ) -> Result<Plan, Refusal> {
        if self.faces.is_empty() || !start.joints.iter().all(|angle| angle.is_finite()) {
            return plan(self);
        }
        let widths = self.face_widths(&start.joints, start.opening);
        let Some(worst) =
            (0..widths.len()).filter(|&face| widths[face].0 < 0.0).min_by_key(|&face| self.faces[face].zone.is_some())
        else {
            return plan(self);
        };
        let mut relaxed = Self::clone(self);
        for (face, (_, clearance)) in relaxed.faces.iter_mut().zip(&widths).filter(|(_, (width, _))| *width < 0.0) {
            face.given = GIVE + RESOLUTION - clearance;
        }
        let plan = plan(&relaxed.into())?;
        let face = &self.faces[worst];
        let message = format!("The gripper is outside {face}, so it may only move back in. Choose a target inside.");
        if self.leads_in(&plan) { Ok(plan) } else { Err(Refusal::new(face.code(), message)) }
    }

    /// Whether the gripper keeps its margin inside every fence, however far one has given way.
    pub(super) fn keeps_fences(&self, joints: &Joints, opening: f64) -> bool {
        self.faces.is_empty() || self.shortfall(joints, opening) == 0.0
    }

    fn leads_in(&self, plan: &Plan) -> bool {
        let Configuration { mut joints, mut opening, holding } = plan.start;
        let first = self.shortfall(&joints, opening);
        let mut least = first;
        for step in plan.steps() {
            let poses = match step {
                Step::Move(path) => {
                    let count = (path.seconds() * 50.0).ceil().max(1.0);
                    Vec::from_iter((1..=count as usize).map(|at| path.at(path.seconds() * at as f64 / count)))
                }
                _ => vec![joints],
            };
            opening = match step {
                Step::Open(to) => *to,
                Step::Close if !holding => 0.0,
                _ => opening,
            };
            for (index, pose) in poses.iter().enumerate() {
                if pose.distance(&joints) >= STRIDE || index + 1 == poses.len() {
                    joints = *pose;
                    let shortfall = self.shortfall(&joints, opening);
                    if shortfall > least + GIVE {
                        return false;
                    }
                    least = least.min(shortfall);
                }
            }
        }
        let (last, tip) = (self.shortfall(&joints, opening), self.model.tip(&joints));
        let uses_only_jaw =
            plan.trajectories().next().is_none() && self.faces.iter().all(|face| face.width_of(tip) > -AT_THE_FENCE);
        last <= least + RESOLUTION && (last == 0.0 || last <= first - MIN_GAIN || uses_only_jaw)
    }

    /// How far the gripper is from keeping its margin inside every fence.
    fn shortfall(&self, joints: &Joints, opening: f64) -> f64 {
        let lacking = self.face_widths(joints, opening).into_iter().map(|(_, clearance)| clearance.min(0.0));
        lacking.map(|lack| lack * lack).sum::<f64>().sqrt()
    }

    /// For each face: how far inside it the gripper is, and how much of that is beyond the margin.
    fn face_widths(&self, joints: &Joints, opening: f64) -> Vec<(f64, f64)> {
        let mut widths = vec![(f64::INFINITY, f64::INFINITY); self.faces.len()];
        let frames = self.model.link_frames(joints, opening);
        for gap in &self.gaps {
            let Obstacle::Fence(face) = gap.obstacle else { continue };
            let clearance = self.clearance(gap, &frames) - self.faces[face].given;
            widths[face] = (widths[face].0.min(clearance + gap.margin), widths[face].1.min(clearance));
        }
        widths
    }
}
