//! Motions of many steps. Each is an `async fn` that moves only through its [`Steps`].
//!
//! No runtime is involved: one [`Machine`](crate::control::Machine) polls them all and passes the
//! time in, so they run alike on a thread and on a virtual clock.

mod distance;
mod grasp;
mod look_and_drive;
mod navigate;
mod perceive;
mod runner;
mod steps;
mod wheels;

use std::sync::Arc;

pub use navigate::save_place;
pub use perceive::glance;
pub use steps::{Step, Steps};

use crate::control::Loop;
use crate::model::{Behaviour, Refusal, Report};
use crate::robot::Robot;

/// What behaviours use besides the robot.
#[derive(Default)]
pub struct Means {}

/// The loop that runs this robot's behaviours.
pub fn runner(robot: &Robot, means: Means) -> Loop {
    Loop::new("behaviours", robot.behaviour_bell(), runner::Runner::new(robot.clone(), Arc::new(means)))
}

async fn perform(steps: Steps, _means: Arc<Means>, behaviour: Behaviour) -> Result<Report, Refusal> {
    match behaviour {
        Behaviour::DriveDistance(stretch) => distance::drive_distance(&steps, stretch).await,
        Behaviour::DriveStep { stretch, loops } => look_and_drive::drive_step(&steps, stretch, loops).await,
        Behaviour::NavigateTo { name, speed } => navigate::navigate_to(&steps, &name, speed).await,
        Behaviour::SweepHead => perceive::sweep_head(&steps).await,
        Behaviour::GraspMarker { id } => grasp::grasp_marker(&steps, id).await,
    }
}
