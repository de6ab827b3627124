//! The geometry of a car that steers with its front wheels: how it moves, where it is, and where it can go.

mod approach;
pub mod battery;
mod context;
mod cost_map;
mod ekf;
mod footprint;
mod line_follower;
mod localiser;
mod obstacles;
mod path;
mod room;
mod search;
#[cfg(test)]
mod tests;
mod turn;

use glam::DVec2;
pub use reins_model::wrapped;
use reins_model::{Pose2, Range};

pub use approach::Approach;
pub use context::PlanningContext;
pub use ekf::{Anchor, Displacement, Ekf, Observation};
pub use footprint::Footprint;
pub use line_follower::{LineFollower, LineStep};
pub use localiser::{Fix, Localiser};
pub use obstacles::Obstacles;
pub use path::{Curve, Leg, Path};
pub use room::{Landmark, Room, beam};
pub use search::Search;

/// How far the ultrasonic beam reaches to each side, in degrees.
pub const HALF_BEAM: i32 = 15;
pub const ECHO_RANGE: Range = Range::new(0.02, 4.0);

/// Where the middle of the rear axle is after `distance` (negative in reverse) at one steering angle.
pub fn advance(pose: Pose2, distance: f64, steering: f64, wheelbase: f64) -> Pose2 {
    moved(pose, distance, distance * steering.tan() / wheelbase)
}

/// The pose after `distance` along the arc that turns the car by `turn`.
fn moved(pose: Pose2, distance: f64, turn: f64) -> Pose2 {
    let half = turn / 2.0;
    let chord = if half.abs() < 1e-9 { distance } else { distance * half.sin() / half };
    let (sin, cos) = (pose.yaw + half).sin_cos();
    Pose2 { x: pose.x + chord * cos, y: pose.y + chord * sin, yaw: wrapped(pose.yaw + turn) }
}

/// The point on the car's centre line that is so far ahead of its rear axle.
pub fn point(pose: Pose2, ahead: f64) -> DVec2 {
    let (sin, cos) = pose.yaw.sin_cos();
    DVec2::new(pose.x + ahead * cos, pose.y + ahead * sin)
}

/// The length of the arc that joins two poses, less than half a turn apart.
pub fn arc_length(from: Pose2, to: Pose2) -> f64 {
    let (chord, half) = ((to.x - from.x).hypot(to.y - from.y), wrapped(to.yaw - from.yaw) / 2.0);
    if half.abs() < 1e-9 { chord } else { chord * half / half.sin() }
}

/// The steering angle that turns the car at `yaw_rate`. `speed` must not be zero.
pub fn steering_for(speed: f64, yaw_rate: f64, wheelbase: f64) -> f64 {
    (yaw_rate * wheelbase / speed).atan()
}
