//! The segment of a trajectory that a controller is trusted with. It ends at rest, so the arm stops
//! by itself if no other follows. It slows down by stretching time, so it never leaves the checked path.

use reins_model::Waypoint;
use reins_motion::arm::Trajectory;

/// The most that is handed over at a time, in seconds.
pub const MAX_DURATION: f64 = 0.5;
/// Seconds at full speed. The next slice is due well within this, so the braking that follows is seldom played.
const AT_FULL_SPEED: f64 = 0.25;
const BRAKING: f64 = MAX_DURATION - AT_FULL_SPEED;
/// Seconds between waypoints. It divides [`AT_FULL_SPEED`], so braking begins at one and splines are true to the path.
const SPACING: f64 = 0.025;

pub struct Slice {
    path: Trajectory,
    from: f64,
}

impl Slice {
    pub fn new(path: &Trajectory, from: f64) -> Self {
        Self { path: path.clone(), from }
    }

    /// Whether it reaches the trajectory's end.
    pub fn is_last(&self) -> bool {
        self.path.seconds() - self.from <= MAX_DURATION
    }

    pub fn seconds(&self) -> f64 {
        if self.is_last() { (self.path.seconds() - self.from).max(SPACING) } else { MAX_DURATION }
    }

    /// The trajectory's own time after so many seconds of this slice, and the rate at which it runs.
    pub fn progress(&self, seconds: f64) -> (f64, f64) {
        let seconds = seconds.min(MAX_DURATION);
        let braked = if self.is_last() { 0.0 } else { (seconds - AT_FULL_SPEED).max(0.0) };
        (self.from + seconds - braked * braked / (2.0 * BRAKING), 1.0 - braked / BRAKING)
    }

    pub fn at(&self, seconds: f64) -> Waypoint {
        let (time, rate) = self.progress(seconds);
        let rate = if seconds >= self.seconds() { 0.0 } else { rate };
        let velocities = self.path.velocity_at(time).map(|velocity| velocity * rate);
        Waypoint { seconds, positions: self.path.at(time), velocities: Some(velocities), accelerations: None }
    }

    /// The slice's waypoints. The first is at time zero. A controller then goes on from the slice before, where it
    /// would otherwise lead in from the measured pose, which trails.
    pub fn waypoints(&self) -> Vec<Waypoint> {
        let count = (self.seconds() / SPACING).ceil();
        (0..=count as usize).map(|index| self.at(self.seconds() * (index as f64 / count))).collect()
    }
}
