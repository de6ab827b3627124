//! Joint angles as a function of time.

use crate::model::Joints;

#[derive(Clone, Debug)]
pub struct Trajectory {
    from: Joints,
    to: Joints,
    seconds: f64,
}

impl Trajectory {
    /// A straight line in joint space, from rest to rest, on which all joints arrive together.
    pub fn between(from: Joints, to: Joints, speed: f64, acceleration: f64) -> Self {
        let distance = from.distance(&to);
        let seconds = (1.5 * distance / speed).max((6.0 * distance / acceleration).sqrt());
        Self { from, to, seconds }
    }

    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// Before its start and after its end, a trajectory stands still.
    pub fn at(&self, seconds: f64) -> Joints {
        let part = if seconds < self.seconds { seconds.max(0.0) / self.seconds } else { 1.0 };
        let eased = part * part * (3.0 - 2.0 * part);
        self.from.zip_with(&self.to, |from, to| from + (to - from) * eased)
    }

    pub fn end(&self) -> Joints {
        self.to
    }
}
