//! Turns a request into a checked plan, or into a refusal that says what would work.

use std::sync::Arc;

use reins_model::{ArmLimits, Code, JointLimit, Joints, Point, Range, Refusal, TipPose, rounded};

use super::builder::PlanBuilder;
use super::route::PathMode;
use super::scene::{PlanningScene, RESOLUTION};
use super::words::{degrees, sentence};
use super::{Configuration, Plan, Planner, Step, Trajectory};

/// How far past its limit a joint that was sent there may read, in radians.
pub(super) const READING_ERROR: f64 = 0.5f64.to_radians();

impl Planner {
    /// Makes a planner. For an arm of unknown shape, only joint limits, speed and acceleration are checked.
    pub fn new(limits: ArmLimits) -> Self {
        let mut planner = Self { limits, is_cancelled: Arc::new(|| false) };
        if planner.limits.home_is_default && planner.limits.model.is_planar() {
            planner.limits.home = planner.fitted_home(&PlanningScene::new(&planner.limits));
        }
        planner
    }

    /// Whether the arm may stand in this pose.
    pub fn check_pose(&self, scene: &PlanningScene, joints: &Joints, opening: f64) -> Result<(), Refusal> {
        self.check_limits(joints)?;
        check_opening(opening)?;
        scene.check_clear(joints, opening, 0.0)
    }

    pub fn to_pose(
        &self,
        scene: &Arc<PlanningScene>,
        start: &Configuration,
        target: Point,
        tilt: f64,
        roll: f64,
        speed: f64,
    ) -> Result<Plan, Refusal> {
        self.check_speed(speed)?;
        let builder = PlanBuilder::new(self, scene, start)?;
        let is_free = |joints: &Joints| {
            scene.touching_at([joints].into_iter(), *start).is_clear(joints, start.opening, RESOLUTION)
        };
        let plan = self
            .solve_where(&start.joints, TipPose::new(target, tilt, roll), is_free)
            .and_then(|joints| self.travel(scene, start, &joints, speed, PathMode::ByTip));
        plan.map_err(|refusal| builder.suggest_pose(refusal, target, tilt, roll))
    }

    pub fn to_joints(
        &self,
        scene: &Arc<PlanningScene>,
        start: &Configuration,
        mut target: Joints,
        speed: f64,
    ) -> Result<Plan, Refusal> {
        self.check_speed(speed)?;
        let builder = PlanBuilder::new(self, scene, start)?;
        for ((limit, goal), &now) in self.limits.joints.iter().zip(target.iter_mut()).zip(start.joints.iter()) {
            if *goal != now {
                continue;
            }
            if limit.range.excess(now) > READING_ERROR {
                let (name, range) = (&limit.name, limit.range.to_degrees());
                let what = format!("{name} is at {} degrees, outside its {range}", degrees(now));
                let advice = "Call go_home first, or move that joint into its range too.";
                return Err(Refusal::new(Code::OutOfRange, format!("{what}, and this move leaves it there. {advice}")));
            }
            *goal = limit.range.clamp(now);
        }
        self.check_limits(&target)?;
        self.travel(scene, start, &target, speed, PathMode::ByJoints)
            .map_err(|refusal| builder.suggest_joints(refusal, &target))
    }

    pub fn open(&self, scene: &Arc<PlanningScene>, start: &Configuration, opening: f64) -> Result<Plan, Refusal> {
        check_opening(opening)?;
        self.grip(scene, start, Step::Open(opening), opening)
    }

    pub fn close(&self, scene: &Arc<PlanningScene>, start: &Configuration) -> Result<Plan, Refusal> {
        self.grip(scene, start, Step::Close, 0.0)
    }

    /// The tip's path on the direct way to `target`, unchecked: what a preview shows of a refused move.
    pub fn direct_path(&self, start: &Configuration, target: Joints) -> Vec<Point> {
        let way = Trajectory::between(start.joints, target, self.limits.default_speed, self.limits.acceleration);
        self.tips_along(&way).collect()
    }

    /// The tip's path through a plan. Empty for an arm of unknown geometry.
    pub fn tip_path(&self, plan: &Plan) -> Vec<Point> {
        plan.trajectories().flat_map(|trajectory| self.tips_along(trajectory)).collect()
    }

    fn tips_along(&self, trajectory: &Trajectory) -> impl Iterator<Item = Point> {
        let samples = (trajectory.seconds() * 20.0).ceil().clamp(16.0, 2000.0);
        let time = move |sample: usize| trajectory.seconds() * sample as f64 / samples;
        (0..=samples as usize).filter_map(move |sample| self.tip(&trajectory.at(time(sample))))
    }

    fn grip(
        &self,
        scene: &Arc<PlanningScene>,
        start: &Configuration,
        step: Step,
        opening: f64,
    ) -> Result<Plan, Refusal> {
        let scene = scene.for_jaw(start);
        let untouched = PlanBuilder::new(self, &scene, start)?;
        let mut builder = untouched.clone();
        let Err(blocked) = builder.grip(step, opening) else { return Ok(builder.finish()) };
        let from = untouched.now().opening;
        let touches_at = from + (opening - from) * blocked.part;
        let when = format!("At {} percent open", rounded(touches_at * 100.0, 0));
        let refusal = untouched.refuse(&blocked, &when, "Move the arm clear first.");
        Err(untouched.suggest_opening(refusal, touches_at))
    }

    pub(super) fn beyond_limits(&self, joints: &Joints) -> impl Iterator<Item = String> {
        let outside = self.limits.joints.iter().zip(joints.iter()).filter(|(limit, at)| !limit.range.contains(**at));
        outside.map(|(JointLimit { name, range, .. }, &angle)| {
            format!("{name} would be at {} degrees, outside its {}", degrees(angle), range.to_degrees())
        })
    }

    pub(super) fn check_limits(&self, joints: &Joints) -> Result<(), Refusal> {
        let (given, count) = (joints.len(), self.limits.joints.len());
        if given != count {
            return Err(Refusal::new(Code::OutOfRange, format!("The arm has {count} joints, not {given}.")));
        }
        let problems: Vec<String> = self.beyond_limits(joints).collect();
        if problems.is_empty() { Ok(()) } else { Err(sentence(Code::OutOfRange, "There", &problems.join(" and "), "")) }
    }

    fn check_speed(&self, speed: f64) -> Result<(), Refusal> {
        check_range("The speed", speed.to_degrees(), self.limits.speed.to_degrees(), "degrees a second")
    }

    pub(super) fn needs_shape(&self, tool: &str) -> Result<(), Refusal> {
        let message = || format!("{tool} needs an arm of known shape, with four joints or more. Use move_joints.");
        if self.limits.model.has_ik() { Ok(()) } else { Err(Refusal::new(Code::Disabled, message())) }
    }
}

fn check_opening(opening: f64) -> Result<(), Refusal> {
    check_range("The opening", opening * 100.0, Range::new(0.0, 100.0), "percent")
}

fn check_range(what: &str, value: f64, range: Range, unit: &str) -> Result<(), Refusal> {
    let message = || format!("{what} is {} {unit}, outside its {range}.", rounded(value, 4));
    if range.contains(value) { Ok(()) } else { Err(Refusal::new(Code::OutOfRange, message())) }
}
