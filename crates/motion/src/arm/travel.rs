//! A move that begins or ends in touch with an object. It rises straight out of one, and comes straight down on one.

use std::sync::Arc;

use glam::Vec3Swizzles;
use reins_model::{Joints, Refusal};

use super::builder::PlanBuilder;
use super::route::{IN_PLACE, PathMode};
use super::scene::RESOLUTION;
use super::{Configuration, Plan, Planner, PlanningScene};

/// The step in which a pose is raised until it is clear, and how many are tried.
const RISE: (f64, u8) = (0.005, 50);
/// What a pose above an object keeps beyond the margin, so that an arm which settles a little is still outside it.
const SPARE: f64 = 0.003;

impl Planner {
    pub(super) fn travel(
        &self,
        scene: &Arc<PlanningScene>,
        start: &Configuration,
        target: &Joints,
        speed: f64,
        mode: PathMode,
    ) -> Result<Plan, Refusal> {
        let routed = |scene: &Arc<_>, from: &_, to: &_| {
            PlanBuilder::new(self, scene, from)?.routed(to, speed, mode).map(PlanBuilder::finish)
        };
        let straight = |scene: &Arc<_>, from: &Configuration, to: &_| {
            PlanBuilder::new(self, scene, from)?.taking([self.leg(&from.joints, to)], speed).map(PlanBuilder::finish)
        };
        if scene.objects().is_empty() {
            return routed(scene, start, target);
        }
        let (leaves, meets) =
            (scene.objects_within(&start.joints, start.opening, RESOLUTION), scene.contact_at(target, *start));
        let arrival = scene.touching(meets.as_slice());
        arrival.check_clear(target, start.opening, RESOLUTION)?;
        let [here, there] = [&start.joints, target].map(|joints| self.limits.model.tip(joints));
        if meets.is_some()
            && here.xy().distance(there.xy()) <= IN_PLACE
            && let Ok(plan) = straight(&arrival, start, target)
        {
            return Ok(plan);
        }
        let onward =
            |scene: &Arc<_>, from: &Configuration| match meets.and(self.clear_above(scene, target, start.opening)) {
                Some(above) => routed(scene, from, &above)?.then(|above| straight(&arrival, above, target)),
                None => routed(scene, from, target),
            };
        if leaves.is_empty() {
            return onward(scene, start);
        }
        let free = scene.ignoring(&leaves);
        let risen =
            self.clear_above(scene, &start.joints, start.opening).and_then(|above| straight(&free, start, &above).ok());
        match risen {
            Some(plan) => plan.then(|above| onward(scene, above)),
            // What the arm already touches must not trap it.
            None => onward(scene, start).or_else(|refusal| onward(&free, start).map_err(|_| refusal)),
        }
    }

    /// The lowest pose, at this one or straight above it, that is clear of every object.
    pub(super) fn clear_above(&self, scene: &PlanningScene, joints: &Joints, opening: f64) -> Option<Joints> {
        let raised = (1..=RISE.1).map(|step| self.within(&self.limits.model.raised(joints, RISE.0 * f64::from(step))));
        [*joints].into_iter().chain(raised).find(|pose| scene.objects_within(pose, opening, SPARE).is_empty())
    }
}
