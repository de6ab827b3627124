//! How a tool's motion reaches the core.

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::model::{Call, Motion, Outcome};
use crate::robot::{Robot, shutting_down};

pub trait Dispatch: Send + Sync {
    /// Gets the motion to [`Robot::submit`] under this very call, and so in its epoch.
    fn dispatch(&self, call: Call, motion: Motion) -> BoxFuture<'static, Outcome>;
}

/// Within the process, with no ROS between.
pub struct Direct(pub Robot);

impl Dispatch for Direct {
    fn dispatch(&self, call: Call, motion: Motion) -> BoxFuture<'static, Outcome> {
        self.0.submit(call, motion).map(|outcome| outcome.unwrap_or_else(|_| shutting_down().into())).boxed()
    }
}
