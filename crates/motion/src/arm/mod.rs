//! The arm's planning. Nothing here moves anything.

mod bezier;
mod blending;
mod builder;
mod carrying;
mod compound_shape;
mod contacts;
mod face;
mod fence;
mod following;
mod keeping;
mod line;
mod looking;
mod moving_body;
mod plan;
mod planner;
mod reaching;
mod requests;
mod resting;
mod route;
mod sampling;
mod scene;
mod solid;
mod suggest;
mod sweep;
mod trajectory;
mod travel;
mod validation;
mod words;

pub use following::{Follower, Restraint, StreamGoal, Target};
pub use keeping::PathKeeper;
pub use plan::{Configuration, Plan, Step};
pub use planner::Planner;
pub use route::TRAVEL_HEIGHT;
pub use scene::{Held, PlanningScene};
pub use trajectory::Trajectory;
pub use validation::{check_count, check_form};

#[cfg(test)]
mod tests;
