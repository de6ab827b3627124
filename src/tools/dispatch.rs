//! How a tool's motion reaches the core.

use futures::future::BoxFuture;
use serde_json::Value;

use crate::config::ToolName;
use crate::model::{Call, Motion, Outcome};
use crate::robot::Robot;

/// A motion, and the tool call that it was made from.
#[derive(Clone)]
pub struct MotionRequest {
    pub tool: ToolName,
    pub arguments: Value,
    pub motion: Motion,
}

pub trait Dispatch: Send + Sync {
    /// Gets the motion to [`Robot::submit`] under this very call, and so in its epoch.
    fn dispatch(&self, call: Call, request: MotionRequest) -> BoxFuture<'static, Outcome>;
}

/// Dispatches within the process, with no ROS between.
pub struct Direct(pub Robot);

impl Dispatch for Direct {
    fn dispatch(&self, call: Call, request: MotionRequest) -> BoxFuture<'static, Outcome> {
        self.0.perform(call, request.motion)
    }
}
