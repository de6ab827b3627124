//! The planner of one arm. `requests.rs` has what can be asked of it.

use std::sync::Arc;

use reins_core::Scope;
use reins_model::{ArmLimits, Joints, Point};

/// Plans for one arm, in whatever scene it is given.
#[derive(Clone)]
pub struct Planner {
    pub(super) limits: ArmLimits,
    /// Whether to give up sampling for a way through clutter.
    pub(super) is_cancelled: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl Planner {
    pub fn limits(&self) -> &ArmLimits {
        &self.limits
    }

    /// The same planner, which gives up a long search as soon as `is_cancelled` says so.
    pub fn cancelled_by(&self, is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { limits: self.limits.clone(), is_cancelled: Arc::new(is_cancelled) }
    }

    /// The same planner, with no speed above the scope's.
    pub fn slowed_for(self, scope: &Scope) -> Self {
        Self { limits: self.limits.slowed_for(scope), ..self }
    }

    pub fn tip(&self, joints: &Joints) -> Option<Point> {
        self.limits.model.has_shape().then(|| self.limits.model.tip(joints))
    }
}
