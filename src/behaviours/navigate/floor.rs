//! Watches the path with the camera, for the range sensor does not hear what it meets at a slant.

use glam::DVec2;

use super::follow::in_the_way;
use super::trip::NavigationTask;
use crate::base::{Leg, point, wrapped};
use crate::model::Refusal;
use crate::robot::Navigator;

/// How far ahead the floor is checked. So low a camera cannot tell distances beyond this. All in metres.
const REACH: f64 = 0.8;
/// The car looks again with this much still seen ahead of it, since it cannot see the floor at its nose.
const OVERLAP: f64 = 0.25;
const MIN_STRIDE: f64 = 0.15;
const SPACING: f64 = 0.05;

impl NavigationTask<'_> {
    pub fn is_floor_due(&mut self, leg: &Leg) -> bool {
        let can_see = self.scanner.is_some() && !self.navigator.room.patterned_floor && leg.gear() > 0.0;
        can_see && self.wheels.travelled() >= self.floor_due
    }

    /// Refuses if the camera sees an unmapped obstacle on the path ahead. The car must stand.
    pub async fn check_floor(&mut self, leg: &Leg, along: f64) -> Result<(), Refusal> {
        let (Navigator { room, body, .. }, Some(scanner)) = (self.navigator, &self.scanner) else { return Ok(()) };
        let car = self.estimate()?.pose();
        let (nose, widest) = (point(car, body.nose), scanner.widest_bearing());
        let ahead: Vec<_> = leg.poses(along, SPACING).take((REACH / SPACING) as usize).collect();
        let bearing = |pose| wrapped((point(pose, body.nose + body.width) - nose).to_angle() - car.yaw);
        let bearings: Vec<f64> = ahead.iter().map(|&pose| bearing(pose)).take_while(|it| it.abs() < widest).collect();

        let (right, left) = bearings.iter().fold((0f64, 0f64), |(right, left), &it| (right.min(it), left.max(it)));
        let in_room = |end: DVec2| point(car, 0.0) + DVec2::from_angle(car.yaw).rotate(end);
        let slack = self.map_slack()?;
        let blocks = |end: &DVec2| {
            let is_new = room.allows(*end) && room.distance(*end) > slack;
            is_new && ahead.iter().any(|&pose| body.gap(pose, |centre| centre.distance(*end)) < body.width / 4.0)
        };
        let ends = scanner.floor_ends(right, left).await?.into_iter().map(in_room);
        if let Some(distance) = ends.filter(blocks).map(|end| end.distance(nose)).min_by(f64::total_cmp) {
            let mut refusal = in_the_way(distance);
            refusal.message += " The camera saw it; if it is only a rug, the user can set room.patterned_floor.";
            return Err(refusal);
        }

        let sees_the_end = bearings.len() == ahead.len() && leg.length() - along < REACH - OVERLAP;
        let stride = if sees_the_end { REACH } else { bearings.len() as f64 * SPACING - OVERLAP };
        self.floor_due = self.wheels.travelled() + stride.max(MIN_STRIDE);
        Ok(())
    }
}
