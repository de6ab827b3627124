//! One job of the arm, whether it is a call of its own or a routine's step.

use super::context::Hands;
use super::move_by::move_by;
use super::pick::pick;
use super::place::place;
use crate::behaviours::Steps;
use crate::model::{Behaviour, Code, Hints, Object, Refusal, Report, Target};

pub async fn perform(steps: &Steps, job: &Behaviour) -> Result<Report, Refusal> {
    match job {
        Behaviour::GraspMarker { id } => {
            pick(&Hands::new(steps, None)?, &Target::Name(Object::name_of_marker(*id)), Hints::default()).await
        }
        Behaviour::Pick { target, camera, hints } => pick(&Hands::new(steps, camera.as_deref())?, target, *hints).await,
        Behaviour::Place { target, camera, yaw } => place(&Hands::new(steps, camera.as_deref())?, target, *yaw).await,
        Behaviour::MoveBy { offset, speed, touch } => {
            move_by(&Hands::new(steps, None)?, *offset, *speed, touch.as_deref()).await
        }
        _ => Err(Refusal::new(Code::UnknownTool, "A routine's steps are motions of the arm, and no routines.")),
    }
}
