//! A joint stream's goals as a controller takes them: each a short trajectory that ends at rest.

use reins_model::Waypoint;
use reins_motion::arm::{StreamGoal, Trajectory};

/// The shortest braking that is given a waypoint of its own, in seconds.
const MIN_BRAKING: f64 = 0.001;

/// The goal's step, and then the braking that was proved after it. The controller plays that if no other follows.
pub fn trajectory_of(StreamGoal { joints, velocities, seconds, braking, .. }: &StreamGoal) -> Option<Trajectory> {
    let point = |seconds, travel: f64, share: f64| Waypoint {
        seconds,
        positions: joints.zip_with(velocities, |angle, speed| angle + speed * travel),
        velocities: Some(velocities.map(|speed| speed * share)),
        accelerations: None,
    };
    let end = seconds + braking.max(MIN_BRAKING);
    Trajectory::through([point(0.0, -seconds, 1.0), point(*seconds, 0.0, 1.0), point(end, braking / 2.0, 0.0)])
}
