//! A plan in the making. A step gets into it only by passing the check of its whole path.

use std::sync::Arc;

use reins_model::{ArmLimits, Code, JointLimit, Range, Refusal};

use super::bezier::Curve;
use super::scene::Gap;
use super::sweep::Sweep;
use super::words::{degrees, sentence};
use super::{Configuration, Plan, Planner, PlanningScene, Step, Trajectory};

#[derive(Clone)]
pub struct PlanBuilder<'a> {
    pub planner: &'a Planner,
    pub scene: &'a Arc<PlanningScene>,
    plan: Plan,
    sweep: Sweep<'a>,
}

/// Why a segment of path cannot be taken.
pub struct Blocked<'a> {
    pub by: Barrier<'a>,
    /// How far along the segment, from 0 to 1.
    pub part: f64,
}

pub enum Barrier<'a> {
    Limit(&'a JointLimit, f64),
    Gap(&'a Gap),
}

impl<'a> PlanBuilder<'a> {
    pub fn new(planner: &'a Planner, scene: &'a Arc<PlanningScene>, start: &Configuration) -> Result<Self, Refusal> {
        let finite = start.joints.iter().chain([&start.opening]).all(|value| value.is_finite());
        if !finite || start.joints.len() != planner.limits.joints.len() {
            return Err(Refusal::new(Code::Device, "The arm's pose is not known, so no path can be checked."));
        }
        let end = Configuration { opening: ArmLimits::OPENING.clamp(start.opening), ..*start };
        let sweep = Sweep::starting_at(scene, &end.joints, end.opening);
        let (steps, scenes, tolerances) = Default::default();
        let plan = Plan { start: *start, scene_version: scene.version(), steps, scenes, end, tolerances };
        Ok(Self { planner, scene, plan, sweep })
    }

    /// Where the steps so far leave the arm.
    pub fn now(&self) -> &Configuration {
        &self.plan.end
    }

    /// Checks a segment and moves on to its end. The caller adds the step that covers it.
    pub fn cross(&mut self, curve: &Curve) -> Result<(), Blocked<'a>> {
        self.planner.keeps_limits(curve)?;
        let crossed = self.sweep.move_arm(curve, self.plan.end.opening);
        crossed.map_err(|contact| Blocked { by: Barrier::Gap(contact.gap), part: contact.part })?;
        self.plan.end.joints = curve.end();
        Ok(())
    }

    pub fn travel(&mut self, curve: Curve, speed: f64) -> Result<(), Blocked<'a>> {
        self.cross(&curve)?;
        self.push(Step::Move(Trajectory::along(curve, speed, self.planner.limits.acceleration)));
        Ok(())
    }

    /// Checks the jaw's sweep to `opening`, and adds `step`.
    pub fn grip(&mut self, step: Step, opening: f64) -> Result<(), Blocked<'a>> {
        let now = &mut self.plan.end;
        // A held object keeps the jaw from closing.
        if !now.holding || opening > now.opening {
            let swept = self.sweep.move_jaw(&now.joints, now.opening, opening);
            swept.map_err(|contact| Blocked { by: Barrier::Gap(contact.gap), part: contact.part })?;
            (now.opening, now.holding) = (opening, false);
        }
        self.push(step);
        Ok(())
    }

    pub fn push(&mut self, step: Step) {
        self.plan.steps.push(step);
        self.plan.scenes.push(self.scene.clone());
    }

    pub fn seconds(&self) -> f64 {
        self.plan.seconds()
    }

    pub fn finish(self) -> Plan {
        self.plan
    }

    /// The refusal for a blocked path. It reads "`when`, what would happen. `advice`".
    pub(super) fn refuse(&self, blocked: &Blocked, when: &str, advice: &str) -> Refusal {
        let (code, what) = match blocked.by {
            Barrier::Gap(gap) => (self.scene.code_for(gap), self.scene.describe(gap)),
            Barrier::Limit(JointLimit { name, range, .. }, angle) => {
                let (angle, range) = (degrees(angle), range.to_degrees());
                (Code::OutOfRange, format!("{name} would be at {angle} degrees, outside its {range}"))
            }
        };
        sentence(code, when, &what, advice)
    }
}

impl Planner {
    /// Checks a curve against the joint limits. A joint that starts outside its range may go no further out.
    pub(super) fn keeps_limits(&self, curve: &Curve) -> Result<(), Blocked<'_>> {
        for (limit, path) in self.limits.joints.iter().zip(curve.joints()) {
            let allowed = Range::new(limit.range.min.min(path.start()), limit.range.max.max(path.start()));
            if let Some(part) = path.leaves(allowed) {
                return Err(Blocked { by: Barrier::Limit(limit, path.at(part)), part });
            }
        }
        Ok(())
    }
}
