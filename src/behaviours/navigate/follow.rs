//! Steers along a planned path, and stops for whatever the plan did not foresee.

use std::time::Duration;

use super::centimetres;
use super::planning::Plan;
use super::trip::{NavigationTask, Setback};
use crate::base::{Approach, Curve, Ekf, Leg, Obstacles, beam, point};
use crate::model::{Code, Refusal, Segment};
use crate::robot::Navigator;

/// The car looks again when its uncertainty has grown by this much, but within these distances. All in metres.
const LOOK_AFTER_UNCERTAINTY: f64 = 0.05;
const BETWEEN_LOOKS: (f64, f64) = (0.2, 1.2);
/// No lease outlasts the steering that came with it by more than this many seconds.
const MAX_LEASE_SECONDS: f64 = 0.25;
/// Nearer than this to the end of a leg is there.
const CLOSE_ENOUGH: f64 = 0.004;
const OFF_COURSE: f64 = 25f64.to_radians();
/// How long to wait until an echo no longer counts. The gate forgets an echo after a second.
const ECHO_FADES: Duration = Duration::from_millis(1100);
/// A goal that a look has moved by this share of the car's width, or turned this far, needs a new path.
const GOAL_MOVED: (f64, f64) = (0.25, 12f64.to_radians());

impl NavigationTask<'_> {
    /// Drives along a plan's path, and ends with a look.
    pub async fn follow(&mut self, plan: &Plan, approach: &Approach) -> Result<(), Setback> {
        for index in 0..plan.path.legs.len() {
            if index > 0 {
                self.look_and_review(plan, approach, index, 0.0).await?;
            }
            self.follow_leg(plan, approach, index).await?;
        }
        Ok(self.look().await?)
    }

    /// Looks, and checks that the rest of a plan, from so far along one of its legs, is still good.
    async fn look_and_review(
        &mut self,
        plan: &Plan,
        approach: &Approach,
        index: usize,
        along: f64,
    ) -> Result<(), Setback> {
        self.look().await?;
        let (now, width) = (self.approach()?, self.navigator.body.width);
        let moved = now.goal.relative_to(approach.goal);
        let is_same_goal = moved.position().length() < GOAL_MOVED.0 * width
            && moved.yaw.abs() < GOAL_MOVED.1
            && now.lead_in < approach.lead_in + width / 2.0;
        let (context, starts) = (self.context(&self.obstacles)?, [along].into_iter().chain(std::iter::repeat(0.0)));
        let is_clear =
            plan.path.legs[index..].iter().zip(starts).all(|(leg, along)| context.is_still_clear(leg, along));
        let is_heard = !self.would_run_blind(&context, &plan.path.legs[index..], along);
        if is_same_goal && is_clear && is_heard && !plan.is_straight { Ok(()) } else { Err(Setback::Outdated) }
    }

    async fn follow_leg(&mut self, plan: &Plan, approach: &Approach, index: usize) -> Result<(), Setback> {
        let (leg, later) = (&plan.path.legs[index], &plan.path.legs[index + 1..]);
        let beyond = later.iter().map(Leg::length).sum::<f64>() + plan.lead_in;
        let (body, speed, mut along) = (&self.navigator.body, self.speed * leg.gear(), 0.0);
        let stride = self.speed * self.wheels.renewal.as_secs_f64();
        let settling = (1.3 * self.wheels.limits.wheelbase).max(5.0 * stride);
        let mut look_at = self.stride_on(leg, along);
        loop {
            let (estimate, rolling) = (self.estimate()?, self.wheels.state().speed != 0.0);
            let (car, coast) = (estimate.pose(), estimate.coasting_distance(speed));
            along = leg.progress(along, car);
            let left = leg.length() - along;
            self.note_progress(left.max(0.0) + beyond)?;
            if left < CLOSE_ENOUGH + if rolling { coast } else { coast / 2.0 } {
                return Ok(());
            }
            let curvature = leg.curvature_for(along, car, stride, settling);
            let since_look = self.wheels.travelled() - self.last_look.0;
            let error = leg.error(along, car);
            let next = Curve { distance: leg.gear() * left.min(2.0 * stride + coast), curvature };
            let setback = match error.y.abs() > body.width / 2.0 || error.yaw.abs() > OFF_COURSE {
                true => Some(Setback::OffPath),
                false => self.check_room_for(&estimate, next, plan).err().map(Setback::Blocked),
            };
            let is_heard = self.hears_obstacle_on(leg, along)?;
            let is_floor_due = (along + coast >= look_at || is_heard) && since_look > 0.0;
            match setback {
                Some(setback) if !rolling && since_look < stride => return Err(setback),
                None if !is_floor_due && !self.is_look_due(&estimate, since_look, left + beyond) => {}
                _ => {
                    self.look_and_review(plan, approach, index, along).await?;
                    along = leg.progress(along, self.estimate()?.pose());
                    look_at = along + self.stride_on(leg, along);
                    continue;
                }
            }

            let steering = estimate.steering_for(curvature);
            if !rolling {
                self.wheels.steer(steering).await?;
            }
            let distance = estimate.odometry_for(left - coast).max(CLOSE_ENOUGH).min(self.speed * MAX_LEASE_SECONDS);
            if let Err(refusal) = self.wheels.roll(Segment { distance, speed, steering }).await {
                return Err(self.setback_for(refusal, leg, along).await?);
            }
        }
    }

    fn note_progress(&mut self, left: f64) -> Result<(), Refusal> {
        let travelled = self.wheels.travelled();
        self.left = Some(left);
        self.steps.set_progress(travelled / (travelled + left).max(CLOSE_ENOUGH));
        self.steps.check_time()
    }

    fn is_look_due(&self, estimate: &Ekf, since_look: f64, left: f64) -> bool {
        let (min, max) = BETWEEN_LOOKS;
        let is_uncertain = estimate.uncertainty() > self.last_look.1 + LOOK_AFTER_UNCERTAINTY;
        self.scanner.is_some() && since_look > min && left > min && (is_uncertain || since_look > max)
    }

    /// Refuses to close on an obstacle that is near, or on a wall that is within the car's uncertainty. With no markers it never grows
    /// surer, so then it has to take its odometry's word.
    fn check_room_for(&self, estimate: &Ekf, next: Curve, plan: &Plan) -> Result<(), Refusal> {
        let Navigator { room, body, .. } = self.navigator;
        let gap = |pose| body.gap(pose, |centre| self.obstacles.distance(centre));
        let (now, then) = (gap(estimate.pose()), gap(next.end(estimate.pose())));
        if then < (body.width / 7.0).min(now - 0.002) && !plan.is_straight {
            let message = "The car has come too near to something that it has seen. Back away, then call again.";
            return Err(Refusal::new(Code::Obstacle, message));
        }
        let (now, then) = (room.clearance(body, estimate.pose()), room.clearance(body, next.end(estimate.pose())));
        let uncertainty = if self.scanner.is_some() { estimate.uncertainty() } else { 0.0 };
        if then > uncertainty || then > now - 0.002 {
            return Ok(());
        }
        let message = format!(
            "The car is {} cm from the edge of its floor, and knows its place only to within {} cm, so it goes no \
             nearer. Drive it into the open, where it can see a marker, then call again.",
            centimetres(now.max(0.0)),
            centimetres(uncertainty)
        );
        Err(Refusal::new(Code::Obstacle, message))
    }

    /// Whether an echo from something unknown lies on the path, well before the gate would stop for it: the car is
    /// wider than its beam, and an echo that is heard from afar is often lost nearer by. A car that cannot look how
    /// wide the thing is goes no further.
    fn hears_obstacle_on(&self, leg: &Leg, along: f64) -> Result<bool, Refusal> {
        let (Navigator { body, .. }, reach) = (self.navigator, 3.0 * self.wheels.limits.stop_distance);
        let car = self.estimate()?.pose();
        let is_new = |&distance: &f64| self.obstacles.nearest_ahead(body, car) > distance + Obstacles::slack(distance);
        let heard = self.unexplained_echo(car)?.filter(|&distance| leg.gear() > 0.0 && distance < reach).filter(is_new);
        let Some(distance) = heard else { return Ok(false) };
        let echoes: Vec<_> = beam(car, 3).map(|way| point(car, body.nose) + way * distance).collect();
        let nearest = |centre| echoes.iter().map(|echo| echo.distance(centre)).fold(f64::INFINITY, f64::min);
        let mut ahead = leg.poses(along, body.radius).take((2.0 * reach / body.radius) as usize + 2);
        let is_on_path = ahead.any(|pose| body.gap(pose, nearest) < body.width / 4.0);
        if is_on_path && self.floor_head().is_none() { Err(in_the_way(distance)) } else { Ok(is_on_path) }
    }

    /// Decides whether another path may get round a refusal. The gate may have stopped the car for a wall that is on
    /// the map, or for an echo that is stale.
    async fn setback_for(&mut self, refusal: Refusal, leg: &Leg, along: f64) -> Result<Setback, Refusal> {
        let is_blind = self.steps.robot().state().blind_left < self.speed * MAX_LEASE_SECONDS;
        if refusal.code != Code::Obstacle || self.wheels.state().cliff == Some(true) || is_blind {
            return Err(refusal);
        }
        self.hears_obstacle_on(leg, along)?;
        let faded = self.steps.timer(ECHO_FADES);
        self.look().await?;
        self.steps.wait(faded).await?;
        match self.unexplained_echo(self.estimate()?.pose())?.filter(|_| self.floor_head().is_none()) {
            Some(distance) if distance < 2.0 * self.wheels.limits.stop_distance => Err(in_the_way(distance)),
            _ => Ok(Setback::Blocked(refusal)),
        }
    }
}

fn in_the_way(distance: f64) -> Refusal {
    let message = format!(
        "Something that is not on the car's map is in its way, {} cm ahead. The car drives around things only with a \
         calibrated camera and a plain floor. Ask the user to move it, or look and drive around it by steps.",
        centimetres(distance)
    );
    Refusal::new(Code::Obstacle, message)
}
