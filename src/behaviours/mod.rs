//! Motions of many steps. Each is an `async fn` that moves only through its [`Steps`].
//!
//! No runtime is involved: one [`Task`](crate::control::Task) polls them all and passes the
//! time in, so they run alike on a thread and on a virtual clock.

mod distance;
mod follow_line;
mod hands;
mod head;
mod look_and_drive;
mod lookout;
mod navigate;
mod perceive;
mod policy;
mod runner;
mod steps;
mod wheels;
mod witness;

pub use navigate::{locate_if_needed, save_place};
pub use perceive::glance;
pub use policy::WIND_DOWN;
pub use steps::{Step, Steps};
pub use witness::Witness;

use crate::control::Loop;
use crate::model::{Behaviour, Device, Refusal, Report};
use crate::robot::Robot;

/// The loop that runs this robot's behaviours.
pub fn runner(robot: &Robot) -> Loop {
    Loop::new("behaviours", robot.behaviour_notify(), runner::Runner::new(robot.clone()))
}

async fn perform(steps: Steps, behaviour: Behaviour) -> Result<Report, Refusal> {
    // An arm on a car that still rolls would aim at where things no longer are.
    if behaviour.devices() == [Device::Arm]
        && steps.robot().limits().arm.as_ref().is_some_and(|arm| arm.mount.is_some())
    {
        steps.pause(steps.robot().navigator().time_to_rest()).await?;
    }
    match behaviour {
        Behaviour::DriveDistance(segment) => distance::drive_distance(&steps, segment).await,
        Behaviour::DriveStep { segment, loops } => look_and_drive::drive_step(&steps, segment, loops).await,
        Behaviour::NavigateTo { goal, speed } => navigate::navigate_to(&steps, &goal, speed).await,
        Behaviour::FollowLine { distance } => follow_line::follow_line(&steps, distance).await,
        Behaviour::SweepHead => perceive::sweep_head(&steps).await,
        Behaviour::Routine { steps: motions, repeat } => hands::run_routine(&steps, &motions, repeat).await,
        Behaviour::RunPolicy { name, seconds } => policy::run_policy(&steps, &name, seconds).await,
        job => hands::perform(&steps, &job).await,
    }
}
