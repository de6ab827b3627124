//! Steers along a planned path, and stops for whatever the plan did not foresee.

use std::time::Duration;

use super::centimetres;
use super::trip::{NavigationTask, SETTLING, Setback};
use crate::base::{Curve, Ekf, Leg, Path, beam, point};
use crate::model::{Code, Echo, Pose2, Refusal, Segment};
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
/// Kept back from a call's time, for putting the steering and the head back.
const WIND_DOWN: Duration = Duration::from_millis(600);

impl NavigationTask<'_> {
    /// Drives along the path, and ends with a look.
    pub async fn follow(&mut self, path: &Path) -> Result<(), Setback> {
        let mut beyond = path.length();
        for (index, leg) in path.legs.iter().enumerate() {
            beyond -= leg.length();
            if index > 0 {
                self.stand().await?;
            }
            self.floor_due = self.wheels.travelled();
            self.follow_leg(leg, beyond).await?;
        }
        Ok(self.look().await?)
    }

    /// Drives along one leg. `beyond` is the length of the legs that come after it.
    async fn follow_leg(&mut self, leg: &Leg, beyond: f64) -> Result<(), Setback> {
        let (body, speed, mut along) = (&self.navigator.body, self.speed * leg.gear(), 0.0);
        let stride = self.speed * self.wheels.renewal().as_secs_f64();
        let settling = (1.3 * self.wheels.limits.wheelbase).max(5.0 * stride);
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
                false => self.check_room_for(&estimate, next).err().map(Setback::Blocked),
            };
            match setback {
                Some(setback) if !rolling && since_look < stride => return Err(setback),
                None if !self.is_look_due(&estimate, since_look, left + beyond) => {}
                _ => {
                    self.look().await?;
                    continue;
                }
            }

            if self.is_floor_due(leg) {
                if rolling {
                    self.stand().await?
                } else {
                    self.check_floor(leg, along).await?
                }
                continue;
            }

            let steering = estimate.steering_for(curvature);
            if !rolling {
                self.wheels.steer(steering).await?;
            }
            self.check_for_unmapped_obstacle(leg, along)?;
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
        if self.steps.time_left().is_some_and(|time| time < WIND_DOWN) {
            let message = "The time for one call ran out, so the robot halted. Call again to go on.";
            return Err(Refusal::new(Code::Cancelled, message));
        }
        Ok(())
    }

    fn is_look_due(&self, estimate: &Ekf, since_look: f64, left: f64) -> bool {
        let (min, max) = BETWEEN_LOOKS;
        let is_uncertain = estimate.uncertainty() > self.last_look.1 + LOOK_AFTER_UNCERTAINTY;
        self.scanner.is_some() && since_look > min && left > min && (is_uncertain || since_look > max)
    }

    /// Refuses to close on a wall that is within the car's uncertainty. With no markers it never grows
    /// surer, so then it has to take its odometry's word.
    fn check_room_for(&self, estimate: &Ekf, next: Curve) -> Result<(), Refusal> {
        let Navigator { room, body, .. } = self.navigator;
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

    /// Refuses if an unmapped echo lies on the path, well before the gate would: the car is wider than its beam,
    /// and an echo that is heard from afar is often lost nearer by.
    fn check_for_unmapped_obstacle(&self, leg: &Leg, along: f64) -> Result<(), Refusal> {
        let (Navigator { body, .. }, reach) = (self.navigator, 3.0 * self.wheels.limits.stop_distance);
        let car = self.estimate()?.pose();
        let Some(distance) = self.unmapped_obstacle(car)?.filter(|&distance| leg.gear() > 0.0 && distance < reach)
        else {
            return Ok(());
        };
        let echoes: Vec<_> = beam(car, 3).map(|way| point(car, body.nose) + way * distance).collect();
        let nearest = |centre| echoes.iter().map(|echo| echo.distance(centre)).fold(f64::INFINITY, f64::min);
        let mut ahead = leg.poses(along, body.radius).take((2.0 * reach / body.radius) as usize + 2);
        if ahead.any(|pose| body.gap(pose, nearest) < body.width / 4.0) { Err(in_the_way(distance)) } else { Ok(()) }
    }

    /// The distance of an echo that nothing on the map explains.
    fn unmapped_obstacle(&self, car: Pose2) -> Result<Option<f64>, Refusal> {
        let Navigator { room, body, .. } = self.navigator;
        let Some((_, Echo::Distance(distance))) = self.wheels.state().echo else { return Ok(None) };
        let slack = self.map_slack()?;
        let mapped = beam(car, 2).any(|way| room.distance(point(car, body.nose) + way * distance) < slack);
        Ok((!mapped && distance < room.nearest_ahead(body, car)).then_some(distance))
    }

    /// What is sensed this near to something on the map is taken for it.
    pub fn map_slack(&self) -> Result<f64, Refusal> {
        let width = self.navigator.body.width;
        Ok(width / 2.0 + self.estimate()?.uncertainty().min(width))
    }

    /// Decides whether another path may get round a refusal. The gate may have stopped the car for a wall that is on
    /// the map, or for an echo that is stale.
    async fn setback_for(&mut self, refusal: Refusal, leg: &Leg, along: f64) -> Result<Setback, Refusal> {
        let is_blind = self.steps.robot().state().blind_left < self.speed * MAX_LEASE_SECONDS;
        if refusal.code != Code::Obstacle || self.wheels.state().cliff == Some(true) || is_blind {
            return Err(refusal);
        }
        self.check_for_unmapped_obstacle(leg, along)?;
        self.steps.pause(ECHO_FADES - SETTLING).await?;
        self.look().await?;
        match self.unmapped_obstacle(self.estimate()?.pose())? {
            Some(distance) if distance < 2.0 * self.wheels.limits.stop_distance => Err(in_the_way(distance)),
            _ => Ok(Setback::Blocked(refusal)),
        }
    }
}

pub fn in_the_way(distance: f64) -> Refusal {
    let message = format!(
        "Something that is not on the car's map is in its way, {} cm ahead. Ask the user to move it, or look and \
         drive around it by steps, then call again.",
        centimetres(distance)
    );
    Refusal::new(Code::Obstacle, message)
}
