//! Makes a path wait for a joint that lags.

use std::time::Duration;

use reins_model::{ArmState, Joints, Time};

use crate::arm::PlanningScene;

/// A joint may trail its path by this angle, and by this many seconds of its own travel.
const MAX_LAG: (f64, f64) = (2f64.to_radians(), 0.3);
/// When every joint is this near to the path, waiting would bring none nearer.
const CAUGHT_UP: f64 = 0.3f64.to_radians();
/// The least that the path goes on in a step, once every joint has caught up.
const MIN_STEP: f64 = 0.1f64.to_radians();
const MAX_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Pacing {
    waiting_since: Option<Time>,
}

impl Pacing {
    /// How much of the step from `wanted` to `next` may be taken, from 0 to 1. `None` once the path has waited too long.
    pub fn share(
        &mut self,
        now: Time,
        scene: &PlanningScene,
        arm: &ArmState,
        [wanted, next]: [&Joints; 2],
    ) -> Option<f64> {
        // A driver that knows nothing of its joints' efforts hands whole segments to a controller, which cannot wait.
        if arm.efforts.is_empty() || wanted == next {
            return Some(1.0);
        }
        let errors = wanted.zip_with(&arm.joints, |wanted, measured| (wanted - measured).abs());
        let can_follow = |&(joint, _): &(usize, &f64)| !arm.efforts[joint].at_range_end;
        let keeps_up = |(joint, &error): (usize, &f64)| error <= MAX_LAG.0 + MAX_LAG.1 * arm.velocities[joint].abs();
        let mut share = 0.0;
        if errors.iter().enumerate().filter(can_follow).all(keeps_up) {
            share = scene.safe_share(&arm.joints, [wanted, next], arm.opening);
        }
        if arm.joints.distance(wanted) <= CAUGHT_UP {
            share = share.max((MIN_STEP / wanted.distance(next)).min(1.0));
        }
        self.waiting_since = (share == 0.0).then(|| self.waiting_since.unwrap_or(now));
        self.waiting_since.is_none_or(|since| now - since < MAX_WAIT).then_some(share)
    }
}
