//! The arm's geometry and planning. Nothing here moves anything.

pub mod kinematics;
mod plan;
mod trajectory;

pub use plan::{Plan, Posture, Step};
pub use trajectory::Trajectory;
