//! What the action servers and the topics share.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use r2r::builtin_interfaces::msg::Time as Stamp;
use tokio::runtime::Handle;

use super::pending_goals::PendingGoals;
use super::{ros_time, seconds_of};
use crate::config::Config;
use crate::model::Time;
use crate::observers::views::Layout;
use crate::robot::Robot;
use crate::tools::Toolbox;

#[derive(Clone)]
pub struct Adapter {
    /// The tools. Their motions go straight to the core: they are inside a goal already.
    pub(super) toolbox: Toolbox,
    pub(super) config: Arc<Config>,
    pub(super) layout: Arc<Layout>,
    pub(super) runtime: Handle,
    pub(super) pending_goals: Arc<PendingGoals>,
    pub(super) ros_clock: Arc<Mutex<r2r::Clock>>,
}

impl Adapter {
    pub(super) fn robot(&self) -> &Robot {
        self.toolbox.robot()
    }

    /// ROS time, which is for stamps only: nothing expires by it.
    pub(super) fn stamp(&self) -> Stamp {
        r2r::Clock::to_builtin_time(&ros_time(&self.ros_clock))
    }

    /// How old a message is whose stamp is so many seconds of ROS time. Zero means now.
    pub(super) fn age_of(&self, stamp: f64) -> Duration {
        if stamp == 0.0 { Duration::ZERO } else { Time::from(seconds_of(&self.stamp()) - stamp) - Time::ZERO }
    }
}
