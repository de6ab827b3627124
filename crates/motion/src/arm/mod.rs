//! The arm's planning. Nothing here moves anything.

mod bezier;
mod draft;
mod keeping;
mod outside;
mod plan;
mod planner;
mod requests;
mod route;
mod scene;
mod solid;
mod suggest;
mod sweep;
mod trajectory;
mod words;

pub use keeping::PathKeeper;
pub use outside::{check_count, check_form};
pub use plan::{Plan, Posture, Step};
pub use planner::Planner;
pub use scene::PlanningScene;
pub use trajectory::Trajectory;

#[cfg(test)]
mod tests;
