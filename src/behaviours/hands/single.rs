//! One job of the arm, whether it is a call of its own or a routine's step.

use super::context::Hands;
use super::move_by::move_by;
use super::pick::pick;
use super::place::place;
use crate::behaviours::Steps;
use crate::model::{Behaviour, Code, Hints, Object, Refusal, Report, Target, rounded};

pub async fn perform(steps: &Steps, job: &Behaviour) -> Result<Report, Refusal> {
    match job {
        Behaviour::GraspMarker { id } => {
            let marker = Target::Name(Object::name_of_marker(*id));
            let mut picked = pick(&Hands::new(steps, None)?, &marker, Hints::default()).await;
            picked.as_mut().map_or_else(|refusal| refusal.report.as_deref_mut(), Some).map(add_marker_position);
            picked
        }
        Behaviour::Pick { target, camera, hints } => pick(&Hands::new(steps, camera.as_deref())?, target, *hints).await,
        Behaviour::Place { target, camera, yaw } => place(&Hands::new(steps, camera.as_deref())?, target, *yaw).await,
        Behaviour::MoveBy { offset, speed, touch } => {
            move_by(&Hands::new(steps, None)?, *offset, *speed, touch.as_deref()).await
        }
        _ => Err(Refusal::new(Code::UnknownTool, "A routine's steps must be arm motions, not other routines.")),
    }
}

/// Adds `position_m`: the middle of the picked block's top.
fn add_marker_position(Report { fields, .. }: &mut Report) {
    let [middle, height] =
        ["position_m", "size_m"].map(|field| fields["object"][field]["z"].as_f64().unwrap_or_default());
    fields["position_m"] = fields["object"]["position_m"].clone();
    fields["position_m"]["z"] = rounded(middle + height / 2.0, 4).into();
}
