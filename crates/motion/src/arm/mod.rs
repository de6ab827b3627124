//! The arm's planning. Nothing here moves anything.

mod bezier;
mod builder;
mod compound_shape;
mod keeping;
mod plan;
mod planner;
mod requests;
mod route;
mod scene;
mod suggest;
mod sweep;
mod trajectory;
mod validation;
mod words;

pub use keeping::PathKeeper;
pub use plan::{Configuration, Plan, Step};
pub use planner::Planner;
pub use scene::PlanningScene;
pub use trajectory::Trajectory;
pub use validation::{check_count, check_form};

#[cfg(test)]
mod tests;
