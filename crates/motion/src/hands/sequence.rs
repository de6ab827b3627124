//! Motions that are planned one after another, each in the scene that the one before leaves.

use std::sync::Arc;

use reins_model::{ArmLimits, ArmMotion, Joints, Object, Point, Refusal, TipPose};

use crate::arm::{Configuration, Plan, Planner, PlanningScene};
use crate::rules::{check_arm_arguments, plan_arm};

/// A forecast of some motions. Each is planned again when its turn comes, from where the arm then is.
#[derive(Clone)]
pub struct Sequence<'a> {
    pub(super) planner: &'a Planner,
    pub(super) scene: Arc<PlanningScene>,
    pub(super) now: Configuration,
    steps: Vec<(ArmMotion, Plan)>,
}

impl<'a> Sequence<'a> {
    pub fn new(planner: &'a Planner, scene: Arc<PlanningScene>, start: Configuration) -> Self {
        let mut sequence = Self { planner, scene, now: start, steps: Vec::new() };
        sequence.follow_gripper();
        sequence
    }

    /// The scene as the motions so far leave it.
    pub fn scene(&self) -> &PlanningScene {
        &self.scene
    }

    /// The arm as the motions so far leave it.
    pub fn now(&self) -> &Configuration {
        &self.now
    }

    pub fn motions(&self) -> impl Iterator<Item = &ArmMotion> {
        self.steps.iter().map(|(motion, _)| motion)
    }

    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.steps.iter().map(|(_, plan)| plan)
    }

    pub fn seconds(&self) -> f64 {
        self.plans().map(Plan::seconds).sum()
    }

    pub fn tip_path(&self) -> Vec<Point> {
        self.plans().flat_map(|plan| self.planner.tip_path(plan)).collect()
    }

    /// Puts an object into the forecast's scene, in place of any of the same name.
    pub fn with(mut self, object: Object) -> Self {
        Arc::make_mut(&mut self.scene).put(object);
        self
    }

    pub fn then(mut self, motion: ArmMotion) -> Result<Self, Refusal> {
        check_arm_arguments(self.planner.limits(), &motion)?;
        let plan = plan_arm(self.planner, &self.scene, &self.now, &motion, None)?;
        let grip = (motion == ArmMotion::Close).then(|| self.grip()).flatten();
        self.now = grip.map_or(plan.end(), |opening| Configuration { opening, holding: true, ..plan.end() });
        self.follow_gripper();
        self.steps.push((motion, plan));
        Ok(self)
    }

    pub fn then_to(self, joints: &Joints) -> Result<Self, Refusal> {
        let targets = self.planner.limits().joint_names().into_iter().zip(joints.iter().copied()).collect();
        let speed = Some(self.planner.limits().travel_speed);
        self.then(ArmMotion::Joints { targets, speed })
    }

    pub(super) fn then_straight_to(self, pose: TipPose, touch: Option<&str>) -> Result<Self, Refusal> {
        let TipPose { at: target, tilt, roll, .. } = pose;
        let rises = self.planner.tip(&self.now.joints).is_some_and(|tip| target.z > tip.z);
        let speed = rises.then_some(self.planner.limits().travel_speed);
        self.then(ArmMotion::Line { target, tilt, roll, speed, touch: touch.map(str::to_owned) })
    }

    /// The opening at which a closing jaw is expected to meet something. A low gripper is taken to, even if nothing
    /// has been seen there.
    fn grip(&self) -> Option<f64> {
        let (ArmLimits { model, table_z, .. }, Configuration { joints, opening, holding }) =
            (self.planner.limits(), self.now);
        if holding || model.gripper.is_none() {
            return holding.then_some(opening);
        }
        match self.scene.between_fingers(&joints, opening).map(|index| &self.scene.objects()[index]) {
            Some(object) => {
                let across = model.hand_frame(&joints).x_axis.truncate().normalize_or_zero();
                model.opening_for(object.width_along(across)).map(|closed| closed.min(opening))
            }
            None => {
                (model.tip(&joints).z < table_z + ArmLimits::LOW_TARGET).then_some(opening.min(ArmLimits::NEARLY_SHUT))
            }
        }
    }

    fn follow_gripper(&mut self) {
        if !self.scene.agrees_with(&self.now) {
            Arc::make_mut(&mut self.scene).follow_gripper(&self.now);
        }
    }
}
