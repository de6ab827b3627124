//! Checks a trajectory that someone else planned, and joins it to where the arm is.

use std::sync::Arc;

use reins_model::{ArmLimits, Code, Joints, Range, Refusal, Waypoint, rounded};

use super::bezier::Curve;
use super::builder::PlanBuilder;
use super::requests::READING_ERROR;
use super::route::PathMode;
use super::words::{degrees, sentence};
use super::{Configuration, Plan, Planner, PlanningScene, Step, Trajectory};

const TIMES: Range = Range::new(0.0, 86_400.0);
/// A first waypoint this near to the measured pose needs no lead-in, in radians.
const NEAR: f64 = 0.5f64.to_radians();
/// How far the measured pose of a moving arm trails its goal, in seconds.
const LAG: f64 = 0.1;
/// Slower than this is at rest, in rad/s.
const STILL: f64 = 0.01;
/// The allowance for corners. Straight lines between positions change speed at once. Such jumps may run ahead of the
/// acceleration limit by what it allows in this many seconds, and must then wait for it to catch up.
const CORNER_SECONDS: f64 = 0.25;

/// The longest gap between points that is judged as a corner is. A planner that samples at a steady rate and then adds
/// the end may leave a gap far shorter than the one before, over which rounding alone reads as a huge acceleration.
const SLIVER_SECONDS: f64 = 0.01;

/// The range of velocities that one joint can have, if it follows the trajectory within the acceleration limit.
#[derive(Clone, Copy)]
struct Follower(Range);

impl Follower {
    /// Takes in `velocity`. False when it is further from the velocities so far than their age and `jump` allow.
    fn follows(&mut self, velocity: f64, jump: f64) -> bool {
        let follows = Range::new(self.0.min - jump, self.0.max + jump).contains(velocity);
        self.0 = self.0.narrowed_to(Range::new(velocity, velocity));
        follows
    }

    fn wait(&mut self, change: f64) {
        self.0 = Range::new(self.0.min - change, self.0.max + change);
    }
}

impl Planner {
    /// Plans through waypoints. `starts_moving` is the joints' velocity, when this replaces a running trajectory.
    /// The last step is the given trajectory. Any steps before it are the lead-in.
    pub fn through(
        &self,
        scene: &Arc<PlanningScene>,
        start: &Configuration,
        waypoints: &[Waypoint],
        starts_moving: Option<Joints>,
    ) -> Result<Plan, Refusal> {
        check_form(&self.limits.joint_names(), waypoints)?;
        let Some([curved, straight]) = self.pulled_in(&start.joints, waypoints) else {
            return self.exactly_through(scene, start, waypoints, starts_moving);
        };
        // Shifting a point bends the curves beside it, which may then ask too much. Straight lines do not.
        let follow = |waypoints: &[Waypoint]| self.exactly_through(scene, start, waypoints, starts_moving);
        follow(&curved).or_else(|refusal| follow(&straight).map_err(|_| refusal))
    }

    /// Pulls the first points inside the limits, with their rates and without. `None` if none needs it. They are the
    /// sender's reading of the arm, which for a joint at or beyond its limit may lie a little further out than ours.
    fn pulled_in(&self, present: &Joints, waypoints: &[Waypoint]) -> Option<[Vec<Waypoint>; 2]> {
        let mut pulled: Option<[Vec<Waypoint>; 2]> = None;
        for (joint, (limit, &now)) in self.limits.joints.iter().zip(present.iter()).enumerate() {
            let is_beyond = limit.range.excess(now) > READING_ERROR;
            let allowed =
                if is_beyond { Range::new(limit.range.min.min(now), limit.range.max.max(now)) } else { limit.range };
            let begins_with_reading = waypoints[0].seconds == 0.0 || !limit.range.contains(now);
            let is_reading = |point: &&Waypoint| begins_with_reading && (point.positions[joint] - now).abs() <= NEAR;
            for (index, point) in waypoints.iter().take_while(is_reading).enumerate() {
                if !allowed.contains(point.positions[joint]) {
                    let [curved, straight] = pulled.get_or_insert_with(|| [waypoints.to_vec(), waypoints.to_vec()]);
                    curved[index].positions[joint] = allowed.clamp(point.positions[joint]);
                    straight[index] = Waypoint { velocities: None, accelerations: None, ..curved[index] };
                }
            }
        }
        pulled
    }

    /// Plans through waypoints that have passed [`check_form`].
    fn exactly_through(
        &self,
        scene: &Arc<PlanningScene>,
        start: &Configuration,
        waypoints: &[Waypoint],
        starts_moving: Option<Joints>,
    ) -> Result<Plan, Refusal> {
        let (first, last) = (&waypoints[0], &waypoints[waypoints.len() - 1]);
        let builder = PlanBuilder::new(self, scene, start)?;
        let rest = start.joints.map(|_| 0.0);
        let velocity = starts_moving.unwrap_or(rest);
        if velocity.len() != rest.len() || !velocity.iter().all(|value| value.is_finite()) {
            return Err(Refusal::new(Code::Device, "The arm's speed is not known, so no path can be checked."));
        }
        // A measured speed is coarse, and may read above the limit that the arm was keeping.
        let velocity = velocity.map(|value| Range::symmetric(self.limits.speed.max).clamp(value));
        let present =
            Waypoint { seconds: 0.0, positions: start.joints, velocities: Some(velocity), accelerations: Some(rest) };

        let (mut builder, played): (_, Arc<[Waypoint]>) = match builder.joined(&present, first) {
            Ok(builder) => {
                let leading = (first.seconds > 0.0).then_some(&present);
                let played: Arc<[Waypoint]> = leading.into_iter().chain(waypoints).copied().collect();
                (builder.following(&played, velocity)?, played)
            }
            // The time of a lone waypoint is all that its sender has said about speed.
            Err(refusal) if waypoints.len() == 1 && first.seconds > 0.0 => return Err(refusal),
            Err(_) => {
                let builder = builder.led_in(&present, first)?;
                let spent = builder.seconds().min(first.seconds);
                let played = waypoints.iter().map(|point| Waypoint { seconds: point.seconds - spent, ..*point });
                (builder.following(waypoints, rest)?, played.collect())
            }
        };
        let ends_valid = self.check_pose(scene, &last.positions, builder.now().opening);
        ends_valid.map_err(|refusal| during(refusal, "ends", last))?;
        let trajectory = Trajectory::through(played).ok_or_else(|| malformed("its times are too close together"))?;
        builder.push(Step::Move(trajectory));
        Ok(builder.finish())
    }
}

impl PlanBuilder<'_> {
    /// A copy of this builder, if the arm can go from `present` to the first waypoint in the time given.
    fn joined(&self, present: &Waypoint, first: &Waypoint) -> Result<Self, Refusal> {
        let mut builder = self.clone();
        let velocity = present.velocities.unwrap_or_default();
        if first.seconds > 0.0 {
            builder.follow(&[*present, *first], velocity)?;
            return Ok(self.clone());
        }
        let mut joints = present.positions.iter().zip(first.positions.iter()).zip(velocity.iter());
        let near = joints.all(|((now, wanted), speed)| (now - wanted).abs() <= NEAR + speed.abs() * LAG);
        let crossed = near && builder.cross(&Curve::line(&present.positions, &first.positions)).is_ok();
        if crossed { Ok(builder) } else { Err(malformed("it starts away from the arm")) }
    }

    /// Brakes, then goes to the first waypoint as `move_joints` would.
    fn led_in(mut self, present: &Waypoint, first: &Waypoint) -> Result<Self, Refusal> {
        let planner = self.planner;
        let velocity = present.velocities.unwrap_or_default();
        let rest = velocity.map(|_| 0.0);
        let seconds = velocity.distance(&rest) / planner.limits.acceleration;
        let positions = present.positions.zip_with(&velocity, |at, speed| at + speed * seconds / 2.0);
        let stopped = Waypoint { seconds, positions, velocities: Some(rest), accelerations: None };
        if let Some(braking) = Trajectory::through([*present, stopped]) {
            let crossed = self.cross(&Curve::joining(present, &stopped));
            crossed.map_err(|blocked| self.refuse(&blocked, "While braking for the new trajectory", ""))?;
            self.push(Step::Move(braking));
        }
        let arrive = |()| self.routed(&first.positions, planner.limits.default_speed, PathMode::ByJoints);
        planner.check_limits(&first.positions).and_then(arrive).map_err(|refusal| during(refusal, "begins", first))
    }

    fn following(mut self, points: &[Waypoint], velocity: Joints) -> Result<Self, Refusal> {
        let mut followers = self.follow(points, velocity)?;
        let limits = &self.planner.limits;
        match followers.iter_mut().position(|follower| !follower.follows(0.0, limits.acceleration * CORNER_SECONDS)) {
            Some(joint) => Err(too_sudden(limits, joint, points[points.len() - 1].seconds)),
            None => Ok(self),
        }
    }

    fn follow(&mut self, points: &[Waypoint], velocity: Joints) -> Result<Vec<Follower>, Refusal> {
        let (planner, limits) = (self.planner, &self.planner.limits);
        let mut followers: Vec<Follower> = velocity.iter().map(|&speed| Follower(Range::new(speed, speed))).collect();
        let (mut drag, mut span_before) = (self.drag(), 0.0);
        for pair in points.windows(2) {
            let (curve, span) = (Curve::joining(&pair[0], &pair[1]), pair[1].seconds - pair[0].seconds);
            let is_sliver = span <= SLIVER_SECONDS.min(std::mem::replace(&mut span_before, span) / 5.0);
            let time = |part: f64| pair[0].seconds + part * span;
            planner.keeps_limits(&curve).map_err(|blocked| self.refuse(&blocked, &at(time(blocked.part)), ""))?;
            for (joint, (path, follower)) in curve.joints().iter().zip(&mut followers).enumerate() {
                let speed = path.derivative(span);
                let rates = [
                    (speed, limits.speed.max, "move", "degrees a second"),
                    (speed.derivative(span), limits.acceleration, "accelerate", "degrees a second squared"),
                ];
                for (rate, most, verb, unit) in rates.into_iter().take(if is_sliver { 1 } else { 2 }) {
                    // Times come in whole nanoseconds, so a trajectory made at the limit may read a hair over it.
                    if let Some(part) = rate.leaves(Range::symmetric(most * (1.0 + 1e-6))) {
                        let (name, range) = (&limits.joints[joint].name, Range::symmetric(most).to_degrees());
                        let what =
                            format!("{name} would {verb} at {} {unit}, outside its {range}", degrees(rate.at(part)));
                        let advice = "Give the trajectory more time.";
                        return Err(sentence(Code::OutOfRange, &at(time(part)), &what, advice));
                    }
                }
                let jump = limits.acceleration * CORNER_SECONDS;
                if !follower.follows(speed.start(), jump) {
                    return Err(too_sudden(limits, joint, time(0.0)));
                }
                follower.wait(limits.acceleration * span);
                follower.follows(speed.end(), jump);
            }
            self.cross(&curve).map_err(|blocked| self.refuse(&blocked, &at(time(blocked.part)), ""))?;
            if let Some(part) = drag.as_mut().and_then(|drag| drag.along(&curve)) {
                let what = "the held object would be dragged over the table";
                return Err(sentence(Code::Rule, &at(time(part)), what, "Lift it before it travels."));
            }
        }
        Ok(followers)
    }
}

pub fn check_count(points: usize) -> Result<(), Refusal> {
    if (1..=Waypoint::MAX_LEN).contains(&points) {
        return Ok(());
    }
    Err(malformed(&format!("it has {points} points, outside the range 1 to {}", Waypoint::MAX_LEN)))
}

/// Whether this is a well-formed trajectory for the joints of these names.
pub fn check_form(joints: &[String], waypoints: &[Waypoint]) -> Result<(), Refusal> {
    check_count(waypoints.len())?;
    let last = &waypoints[waypoints.len() - 1];
    let mut before = f64::NEG_INFINITY;
    for (index, point) in waypoints.iter().enumerate() {
        let (seconds, count) = (point.seconds, joints.len());
        if !(TIMES.min..=TIMES.max).contains(&seconds) {
            return Err(malformed(&format!("point {index} is at {seconds} s, outside the {TIMES}")));
        }
        if seconds <= before {
            return Err(malformed(&format!("point {index} is at {seconds} s, no later than the point before it")));
        }
        let is_malformed = |list: &Joints| list.len() != count || !list.iter().all(|value| value.is_finite());
        if let Some((name, _)) = point.lists().find(|(_, list)| is_malformed(list)) {
            return Err(malformed(&format!("the {name} of point {index} are not {count} finite numbers")));
        }
        before = seconds;
    }
    match joints.iter().zip(last.velocities.unwrap_or_default().iter()).find(|(_, speed)| speed.abs() > STILL) {
        Some((joint, _)) => Err(malformed(&format!("{joint} still moves at the last point, and must end at rest"))),
        None => Ok(()),
    }
}

fn at(seconds: f64) -> String {
    format!("At {} s into the trajectory", rounded(seconds, 3))
}

fn during(refusal: Refusal, verb: &str, point: &Waypoint) -> Refusal {
    let seconds = rounded(point.seconds, 3);
    Refusal::new(refusal.code, format!("The trajectory {verb}, at {seconds} s, where the arm may not go. {refusal}"))
}

fn malformed(why: &str) -> Refusal {
    Refusal::new(Code::OutOfRange, format!("The trajectory cannot be followed: {why}."))
}

fn too_sudden(limits: &ArmLimits, joint: usize, seconds: f64) -> Refusal {
    let (name, range) = (&limits.joints[joint].name, Range::symmetric(limits.acceleration).to_degrees());
    let what = format!("{name} would change speed too suddenly for its acceleration {range} degrees a second squared");
    sentence(Code::OutOfRange, &at(seconds), &what, "Give the trajectory more time, or give velocities.")
}
