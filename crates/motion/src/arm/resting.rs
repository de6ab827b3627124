//! The ways home and to rest.

use std::sync::Arc;

use reins_model::{Code, Joints, Refusal};

use super::builder::PlanBuilder;
use super::route::PathMode;
use super::scene::Obstacle;
use super::{Configuration, Plan, Planner, PlanningScene, Step};

/// The arm folded back against its shoulder. Parking closes the elbow from here.
const FOLDED_DEG: [f64; 5] = [0.0, -85.0, 50.0, 56.0, 0.0];
/// How near to its margins or to itself a parked arm comes before it is let down, in metres.
const PARKED_GAP: f64 = 0.003;
/// How far from any object an arm is parked, since it slumps as it goes limp.
const SLUMP: f64 = 0.012;
/// The turns from home at which a place to park is looked for, in degrees.
const PARKING_PANS: [f64; 7] = [0.0, 20.0, -20.0, 40.0, -40.0, 70.0, -70.0];

impl Planner {
    /// Plans the way home, or to above it if an object is there. It closes an empty gripper, and keeps a held object.
    /// The gripper closes last, or it would seize again what it has just put down.
    pub fn home(&self, scene: &Arc<PlanningScene>, start: &Configuration) -> Result<Plan, Refusal> {
        self.check_limits(&self.limits.home)?;
        let shuts = !start.holding && self.limits.build.gripper;
        let openings = [start.opening, start.opening / 2.0, 0.0].into_iter().take(if shuts { 3 } else { 1 });
        let home =
            openings.fold(self.limits.home, |home, opening| self.clear_above(scene, &home, opening).unwrap_or(home));
        let go =
            |from: &Configuration| self.travel(scene, from, &home, self.limits.default_speed, PathMode::Withdrawing);
        if !shuts {
            return go(start);
        }
        let shut = |from: &Configuration| {
            let mut builder = PlanBuilder::new(self, scene, from)?;
            builder.grip(Step::Close, 0.0).map_err(|blocked| builder.refuse(&blocked, "As the gripper closes", ""))?;
            Ok(builder.finish())
        };
        let closing_last = go(start).and_then(|plan| plan.then(shut));
        closing_last.or_else(|refusal| shut(start).and_then(|plan| plan.then(go)).map_err(|_| refusal))
    }

    /// Folds the arm until it almost rests, then lets it down and turns torque off.
    pub fn park(&self, scene: &Arc<PlanningScene>, start: &Configuration) -> Result<Plan, Refusal> {
        self.needs_shape("park")?;
        let mut plan = PlanBuilder::new(self, scene, start)?.finish();
        if start.holding {
            let message = "The gripper holds something, which a limp arm would drop. Put it down, then park.";
            return Err(Refusal::new(Code::Rule, message));
        }
        let rest = self.resting_pose(scene)?;
        if !scene.is_clear(&rest, plan.end.opening, PARKED_GAP / 2.0)
            || !scene.objects_within(&rest, plan.end.opening, SLUMP).is_empty()
        {
            plan = self.home(scene, start)?;
        }
        plan.then(|from| self.travel(scene, from, &rest, self.limits.default_speed, PathMode::Withdrawing))?.then(
            |from| {
                let mut builder = PlanBuilder::new(self, scene, from)?;
                builder.push(Step::Release);
                Ok(builder.finish())
            },
        )
    }

    fn resting_pose(&self, scene: &PlanningScene) -> Result<Joints, Refusal> {
        let mut bare = scene.clone();
        bare.gaps.retain(|gap| !matches!(gap.obstacle, Obstacle::Object(_) | Obstacle::Fence(_)));
        let folded = self.limits.model.to_reported(&Joints::from_degrees(&FOLDED_DEG));
        let lowest_at = |turn: f64| {
            let with_elbow = |half_degrees: u32| {
                let mut pose = folded;
                pose[0] = self.limits.home[0] + turn.to_radians();
                pose[2] += (f64::from(half_degrees) / 2.0).to_radians();
                self.within(&pose)
            };
            (0..100).rev().map(with_elbow).find(|pose| bare.is_clear(pose, 0.0, PARKED_GAP)).unwrap_or(self.limits.home)
        };
        let mut poses =
            PARKING_PANS.into_iter().map(lowest_at).filter(|pose| scene.objects_within(pose, 0.0, SLUMP).is_empty());
        // With none inside the fence, the refusal of the way to the first says why.
        poses.clone().find(|pose| scene.keeps_fences(pose, 0.0)).or_else(|| poses.next()).ok_or_else(|| {
            let message = "Wherever the arm could rest, it would lie on an object. Move an object away from the \
                           base, or call find_objects if they have been moved.";
            Refusal::new(Code::Collision, message)
        })
    }

    /// The default home inside this arm's ranges, and unfolded as far as its zeros and margins need.
    pub(super) fn fitted_home(&self, scene: &PlanningScene) -> Joints {
        let (home, upright) = (self.within(&self.limits.home), self.upright());
        let mut unfolded =
            (0..=20).map(|step| home.zip_with(&upright, |from, to| from + (to - from) * f64::from(step) / 20.0));
        // A keep-out box or a fence is the owner's doing, and a refusal that names it teaches more than another home would.
        let is_clear = |pose: &Joints| {
            let mut gaps = scene.clearances(pose, 0.0);
            gaps.all(|(gap, clearance)| {
                clearance >= PARKED_GAP || matches!(gap.obstacle, Obstacle::KeepOut(_) | Obstacle::Fence(_))
            })
        };
        unfolded.find(is_clear).unwrap_or(home)
    }
}
