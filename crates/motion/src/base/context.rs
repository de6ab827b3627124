//! What a car's path has to respect.

use reins_model::{BaseLimits, Pose2};

use super::{Footprint, Leg, Obstacles, Room};

/// The share of full lock that a plan uses. The rest is for corrections, and for steering that is out of true.
const PLANNED_LOCK: f64 = 0.75;
/// What a blind metre is budgeted as. The gate counts travel by the wheels, which slip.
pub(super) const BLIND_RESERVE: f64 = 1.3;

#[derive(Clone, Copy)]
pub struct PlanningContext<'a> {
    pub room: &'a Room,
    pub obstacles: &'a Obstacles,
    pub body: &'a Footprint,
    pub limits: &'a BaseLimits,
    /// How wrong the car may be about where it is.
    pub uncertainty: f64,
    pub blind_left: f64,
    /// Whether forward travel with no wall to give an echo is counted as blind, as the gate will count it.
    pub minds_echoes: bool,
}

impl PlanningContext<'_> {
    /// The gap between the car and the nearest edge of the map or remembered obstacle.
    pub fn clearance(&self, pose: Pose2) -> f64 {
        self.body.gap(pose, |centre| self.room.distance(centre).min(self.obstacles.distance(centre)))
    }

    /// Whether a leg that was planned earlier is still clear of the obstacles, from `along` to its end.
    pub fn is_still_clear(&self, leg: &Leg, along: f64) -> bool {
        let gap = |pose| self.body.gap(pose, |centre| self.obstacles.distance(centre));
        let least = (0.5 * self.margin()).min(gap(leg.pose_at(along)) - 0.005);
        let is_heard =
            |pose| leg.gear() > 0.0 && self.obstacles.nearest_ahead(self.body, pose) < self.limits.stop_distance;
        leg.poses(along, self.body.width / 4.0).skip(1).all(|pose| gap(pose) >= least && !is_heard(pose))
    }

    /// Whether the gate would let the car drive these poses forward, as far as its blind travel goes.
    pub fn can_hear_along(&self, poses: impl Iterator<Item = Pose2>, spacing: f64) -> bool {
        let blind = |pose| if self.echoes(pose) { -spacing } else { spacing * BLIND_RESERVE };
        let spend = |left: f64, pose| {
            Some(left - blind(pose)).filter(|&left| left >= 0.0).map(|it| it.min(self.limits.blind_distance))
        };
        poses.into_iter().try_fold(self.blind_left, spend).is_some()
    }

    /// Whether the car can count on an echo here: by the map's walls, or else by what it has heard.
    pub(super) fn echoes(&self, pose: Pose2) -> bool {
        if self.room.has_outline() { self.room.echoes(self.body, pose) } else { !self.obstacles.is_silent(pose.yaw) }
    }

    pub fn radius(&self) -> f64 {
        self.limits.wheelbase / (self.limits.max_steering * PLANNED_LOCK).tan()
    }

    pub(super) fn margin(&self) -> f64 {
        self.body.width / 2.0
    }

    /// Whether the gate would not let the car go forward from here.
    pub(super) fn faces_wall(&self, pose: Pose2, clearance: f64) -> bool {
        let kept = self.limits.stop_distance + self.margin() / 2.0;
        let nearest = || self.room.nearest_ahead(self.body, pose).min(self.obstacles.nearest_ahead(self.body, pose));
        clearance < kept && nearest() < kept
    }

    /// Whether the car's tail is on floor that its camera has not seen. False for a car that looks at no floor.
    pub(super) fn backs_into_the_unseen(&self, pose: Pose2) -> bool {
        let [_, left, right, _] = self.body.outline.corners().map(|corner| pose.transform(corner));
        self.obstacles.has_scans() && !(self.obstacles.is_seen(left) && self.obstacles.is_seen(right))
    }

    /// What a metre costs at this clearance. It keeps the car in the open where it has the choice.
    pub(super) fn cost_factor(&self, clearance: f64) -> f64 {
        let comfortable = 2.0 * self.body.width + self.uncertainty.min(2.0 * self.body.width);
        1.0 + 4.0 * (1.0 - clearance / comfortable).clamp(0.0, 1.0).powi(2)
    }
}
