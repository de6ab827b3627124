//! The car from above, with any arm that it carries, as circles that cover it.

use glam::DVec2;
use reins_model::{ArmMount, BaseLimits, Outline, Pose2};

/// Each circle covers a piece of the outline that is at most so many car widths long and wide.
const PIECE: DVec2 = DVec2::new(1.0, 1.25);
const MAX_PIECES_A_SIDE: f64 = 8.0;

#[derive(Clone, Debug)]
pub struct Footprint {
    /// The chassis' width. Margins and tolerances are shares of it, so an arm that sticks out does not loosen them.
    pub width: f64,
    /// How far the nose, with its range sensor, is ahead of the rear axle.
    pub nose: f64,
    pub radius: f64,
    centres: Vec<DVec2>,
    pub chassis: Outline,
    /// The chassis and the folded arm.
    pub outline: Outline,
    /// Something lower than this fits under all but the chassis.
    pub underside: f64,
}

impl Footprint {
    pub fn new(&BaseLimits { chassis, .. }: &BaseLimits, arm: Option<&ArmMount>) -> Self {
        let (outline, underside) = arm.map_or((chassis, 0.0), |it| (it.outline, it.underside));
        let ([most, _, least, _], width) = (outline.corners(), chassis.width());
        let counts = ((most - least) / (PIECE * width)).ceil().min(DVec2::splat(MAX_PIECES_A_SIDE));
        let piece = (most - least) / counts;
        let places = (0..counts.x as u8).flat_map(|x| (0..counts.y as u8).map(move |y| DVec2::new(x.into(), y.into())));
        let centres = places.map(|place| least + (place + 0.5) * piece).collect();
        Self { width, nose: chassis.front, radius: piece.length() / 2.0, centres, chassis, outline, underside }
    }

    /// The least `distance` of any part of the car.
    pub fn gap(&self, pose: Pose2, distance: impl Fn(DVec2) -> f64) -> f64 {
        let (axle, heading) = (pose.position(), DVec2::from_angle(pose.yaw));
        let distances = self.centres.iter().map(|&centre| distance(axle + heading.rotate(centre)));
        distances.fold(f64::INFINITY, f64::min) - self.radius
    }
}
