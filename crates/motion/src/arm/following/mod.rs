//! Follows a stream of targets: as far and as fast as is safe, and always with room to brake.
//!
//! Each step heads straight for the target. That velocity is bent as little as will keep every limit, which makes the
//! arm slide along what is in its way. The step and the braking after it are then proved clear. If they are not, the
//! arm brakes along the line that the last step proved.

mod barriers;
mod projection;

use std::sync::Arc;

use reins_model::{ArmLimits, ArmState, Joints, Range};

use self::barriers::{Barriers, unaided};
use self::projection::{Vector, nearest_within};
use super::PlanningScene;
use super::moving_body::PerJoint;

/// A first target is approached slowly until every joint is this near to it.
const CAUGHT_UP: f64 = 3f64.to_radians();
/// How far beyond a moving target the arm may have to brake. With none, it would trail by its braking distance.
const MAX_OVERRUN: f64 = 2f64.to_radians();
/// How far the goal may lead a joint whose driver does not tell what its load needs.
const USUAL_LEAD: f64 = 10f64.to_radians();
/// The share of that lead for a joint that lifts nothing, and so would only push harder with more.
const UNLOADED_LEAD: f64 = 0.5;
/// Likewise for one that lifts what the gripper holds.
const LADEN_LEAD: f64 = 1.5;
/// The further lead of a moving joint, in seconds of its own travel.
const LAG: f64 = 0.2;
/// The time in which a goal is brought to the end of its lead.
const LEAD_TIME: f64 = 0.03;
/// A goal with less of its lead left than this pushes its joint.
const AT_FULL_LEAD: f64 = 0.5f64.to_radians();
/// How much more readily the jaw gives way than a joint.
const JAW_GIVES: f64 = 25.0;

/// Where a stream wants the arm.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub joints: Joints,
    /// How fast that moves, as far as is known.
    pub velocities: Joints,
    /// `None` leaves the gripper as it is.
    pub opening: Option<f64>,
    /// The seconds in which to get there, and those after which the arm must be at rest.
    pub due: f64,
    pub lease: f64,
}

/// One step's goal. Going on from it at `velocities`, and slowing evenly to rest in `braking` seconds, is proved clear.
#[derive(Clone, Copy, Debug)]
pub struct StreamGoal {
    pub joints: Joints,
    pub velocities: Joints,
    pub opening: Option<f64>,
    /// The seconds since the last step.
    pub seconds: f64,
    pub braking: f64,
    pub max_speed: f64,
}

/// What a step gave way to.
#[derive(Clone, Debug, PartialEq)]
pub enum Restraint {
    /// Something that the arm must keep clear of, in words.
    Obstacle(String),
    /// This joint does not follow its goal.
    Resistance(usize),
    Range(usize),
    Approach,
    Speed,
}

pub struct Follower {
    barriers: Barriers,
    /// Each joint's range, and then the jaw's, which is counted from shut.
    ranges: Vec<Range>,
    max_speed: f64,
    approach_speed: f64,
    acceleration: f64,
    goal: Vector,
    velocity: Vector,
    has_caught_up: bool,
    /// For each joint, 1 or -1 if it is at the end of its lead that way.
    pushes: Joints,
}

impl Follower {
    /// Begins at the goals that hold the arm now, so that it neither sinks nor lets go.
    pub fn new(limits: &ArmLimits, scene: &Arc<PlanningScene>, arm: &ArmState) -> Self {
        let ranges = limits.joints.iter().map(|joint| joint.range).chain([Range::new(0.0, limits.model.jaw.span())]);
        let ranges = Vec::from_iter(ranges);
        let offset = |joint: usize| arm.efforts.get(joint).map_or(0.0, |effort| effort.offset);
        let held =
            (0..arm.joints.len()).map(|joint| arm.joints[joint] + Range::symmetric(USUAL_LEAD).clamp(offset(joint)));
        let goal = Vector::of(&held.collect(), if arm.holding { 0.0 } else { arm.opening * limits.model.jaw.span() });
        Self {
            barriers: Barriers::new(scene, &goal, arm),
            ranges,
            max_speed: limits.stream.max_speed,
            approach_speed: limits.default_speed.min(limits.stream.max_speed),
            acceleration: limits.stream.acceleration,
            goal,
            velocity: Vector::default(),
            has_caught_up: false,
            pushes: arm.joints.map(|_| 0.0),
        }
    }

    pub fn goal(&self) -> Joints {
        self.goal.joints(self.jaw())
    }

    pub fn pushes(&self) -> &Joints {
        &self.pushes
    }

    /// Takes on a scene in which the gripper has taken something, or let it go.
    pub fn set_scene(&mut self, scene: &Arc<PlanningScene>, arm: &ArmState) {
        self.barriers = Barriers::new(scene, &self.goal, arm);
    }

    /// Moves the goal on by `seconds`, and says what held it back most.
    pub fn step(&mut self, seconds: f64, target: &Target, arm: &ArmState) -> (StreamGoal, Restraint) {
        let (jaw, span) = (self.jaw(), self.ranges[self.jaw()].max);
        if target.opening.is_none() {
            (self.goal.0[jaw], self.velocity.0[jaw]) = (arm.opening * span, 0.0);
        }
        let asked = Vector::of(&target.joints, target.opening.map_or(self.goal.0[jaw], |opening| opening * span));
        let way = Vector::by(jaw + 1, |index| self.ranges[index].clamp(asked.0[index]) - self.goal.0[index]);
        self.has_caught_up |= way.longest(jaw) <= CAUGHT_UP;
        let max_speed = self.max_speed.min(self.acceleration * target.lease);
        let arm_speed = if self.has_caught_up { max_speed } else { max_speed.min(self.approach_speed) };

        let wanted = self.towards(&way, target, seconds, [arm_speed, max_speed]);
        let near = self.barriers.near(&self.goal, &self.velocity, arm, self.acceleration / self.max_speed, &wanted);
        let bounds = Vec::from_iter((0..=jaw).map(|index| match index == jaw {
            true if target.opening.is_none() => Range::symmetric(0.0),
            true => self.bounds(jaw, seconds, max_speed, None),
            false => {
                let lead = self.lead(index, arm);
                let way = wanted.0[index].signum();
                let lead_left = way * LEAD_TIME * if way > 0.0 { lead.max } else { lead.min };
                self.pushes[index] =
                    if lead_left < AT_FULL_LEAD && lead.excess(wanted.0[index]) > 0.0 { way } else { 0.0 };
                self.bounds(index, seconds, arm_speed, Some(lead))
            }
        }));
        let gives: PerJoint = std::array::from_fn(|index| if index == jaw { JAW_GIVES } else { 1.0 });
        let (sliding, pressed) = nearest_within(&wanted, &bounds, &gives, &near);
        // Slowing a joint for one gap takes its help from another, so all are gone over more than once.
        let slowed = near.iter().cycle().take(3 * near.len()).fold(sliding, |it, half| unaided(half, &it, arm));
        let velocity = Vector::by(jaw + 1, |index| bounds[index].clamp(slowed.0[index]));

        let slowing = (self.acceleration * seconds / self.velocity.longest(jaw + 1)).min(1.0);
        let braked = self.velocity.scaled(1.0 - slowing);
        let tries = [velocity, velocity.plus(&braked, 1.0).scaled(0.5)];
        self.velocity = tries.into_iter().find(|it| self.is_proved(it, seconds)).unwrap_or(braked);
        self.goal = self.goal.plus(&self.velocity, seconds);

        let goal = StreamGoal {
            joints: self.goal(),
            velocities: self.velocity.joints(jaw),
            opening: target.opening.map(|_| ArmLimits::OPENING.clamp(self.goal.0[jaw] / span)),
            seconds,
            braking: self.braking(&self.velocity),
            max_speed: self.max_speed,
        };
        let out_of_range = (0..jaw).find(|&joint| self.ranges[joint].excess(asked.0[joint]) > CAUGHT_UP);
        let restraint = (pressed.map(|gap| Restraint::Obstacle(self.barriers.obstacle(gap))))
            .or(self.pushes.iter().position(|&push| push != 0.0).map(Restraint::Resistance))
            .or((!self.has_caught_up).then_some(Restraint::Approach))
            .or(out_of_range.map(Restraint::Range));
        (goal, restraint.unwrap_or(Restraint::Speed))
    }

    /// The jaw's index, which is also the number of joints.
    fn jaw(&self) -> usize {
        self.ranges.len() - 1
    }

    /// The velocity that takes the joints along `way` in a straight line, and the jaw by itself.
    fn towards(&self, way: &Vector, target: &Target, seconds: f64, [arm_speed, jaw_speed]: [f64; 2]) -> Vector {
        let (jaw, step) = (self.jaw(), self.acceleration * seconds);
        let share = |distance: f64, overrun: f64, max_speed: f64| {
            let stoppable = (step * step + 2.0 * self.acceleration * (distance + overrun)).sqrt() - step;
            (stoppable.min(max_speed) / distance.max(f64::MIN_POSITIVE)).min(1.0 / target.due.max(seconds))
        };
        let distance = way.longest(jaw);
        let leader = (0..jaw).find(|&joint| way.0[joint].abs() == distance).unwrap_or_default();
        let fleeing = (target.velocities[leader] * way.0[leader].signum()).max(0.0);
        let overrun = (fleeing * fleeing / (2.0 * self.acceleration)).min(MAX_OVERRUN);
        let mut velocity = way.scaled(share(distance, overrun, arm_speed));
        velocity.0[jaw] = way.0[jaw] * share(way.0[jaw].abs(), 0.0, jaw_speed);
        velocity
    }

    /// The velocities that keep a joint's goal near enough to the joint.
    fn lead(&self, joint: usize, arm: &ArmState) -> Range {
        let for_load = arm.efforts.get(joint).map_or(USUAL_LEAD, |effort| effort.max_correction);
        let lifts = self.barriers.lifting_way(joint);
        let [least, most] = [-1.0, 1.0].map(|way: f64| {
            let share = match (way == lifts, arm.holding) {
                _ if arm.efforts.is_empty() => 1.0,
                (true, true) => LADEN_LEAD,
                (true, false) => 1.0,
                (false, _) => UNLOADED_LEAD,
            };
            let lead = share * for_load + LAG * (arm.velocities[joint] * way).max(0.0);
            (arm.joints[joint] + way * lead - self.goal.0[joint]) / LEAD_TIME
        });
        Range::new(least, most)
    }

    /// The velocities that one coordinate may have. Where two limits disagree, the later in this list wins.
    fn bounds(&self, index: usize, seconds: f64, max_speed: f64, lead: Option<Range>) -> Range {
        let (range, at, present) = (self.ranges[index], self.goal.0[index], self.velocity.0[index]);
        let to_rest = seconds + self.max_speed / (2.0 * self.acceleration);
        let room = Range::new((range.min - at).min(0.0) / to_rest, (range.max - at).max(0.0) / to_rest);
        let reachable = Range::new(present - self.acceleration * seconds, present + self.acceleration * seconds);
        let within = |inner: Range, outer: Range| Range::new(outer.clamp(inner.min), outer.clamp(inner.max));
        [room, Range::symmetric(max_speed), reachable].into_iter().fold(lead.unwrap_or(room), within)
    }

    fn braking(&self, velocity: &Vector) -> f64 {
        velocity.longest(self.ranges.len()) / self.acceleration
    }

    /// Whether a step at this velocity, and the braking after it, stay in range and clear.
    fn is_proved(&self, velocity: &Vector, seconds: f64) -> bool {
        let end = self.goal.plus(velocity, seconds + self.braking(velocity) / 2.0);
        let is_in_range =
            |(index, range): (usize, &Range)| range.excess(end.0[index]) <= range.excess(self.goal.0[index]) + 1e-9;
        self.ranges.iter().enumerate().all(is_in_range) && self.barriers.is_clear(&self.goal, &end)
    }
}
