//! The planner of one arm. `requests.rs` has what can be asked of it.

use reins_model::{ArmLimits, Joints, Point};

/// Plans for one arm, in whatever scene it is given.
#[derive(Clone, Debug)]
pub struct Planner {
    pub(super) limits: ArmLimits,
}

impl Planner {
    pub fn limits(&self) -> &ArmLimits {
        &self.limits
    }

    pub fn tip(&self, joints: &Joints) -> Option<Point> {
        self.limits.model.has_shape().then(|| self.limits.model.tip(joints))
    }
}
