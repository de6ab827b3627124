//! `save_place` and `navigate_to`.

mod destination;
mod follow;
mod looking;
mod marker;
mod nav2;
mod planning;
mod report;
mod scanner;
mod trip;

use serde_json::{Value, json};

use self::destination::Destination;
use self::trip::NavigationTask;
use super::Steps;
use crate::base::{Ekf, arc_length};
use crate::model::{Code, Echo, Goal, Pose2, Refusal, Report, rounded};
use crate::robot::{Navigator, Robot, shutting_down};
use crate::store::{FrameId, Place};

/// A place that is saved less surely than this, in metres, is worth a look at another marker.
const SURE_ENOUGH: f64 = 0.06;

pub async fn navigate_to(steps: &Steps, goal: &Goal, speed: f64) -> Result<Report, Refusal> {
    let destination = Destination::of(steps, goal).await?;
    match &steps.robot().navigator().nav2 {
        Some(link) => nav2::navigate(steps, link, destination).await,
        None => NavigationTask::new(steps, destination, speed)?.run().await,
    }
}

/// Saves where the car stands under a name. It moves nothing, so it needs no [`Steps`].
pub async fn save_place(robot: &Robot, name: &str) -> Result<Report, Refusal> {
    let (navigator, name) = (robot.navigator(), Navigator::check_name(name)?);
    let standing = robot.state().base.unwrap_or_default();
    let check_still = || {
        let is_still = robot.state().base.is_some_and(|now| {
            let same_head = (now.pan, now.tilt) == (standing.pan, standing.tilt);
            now.speed == 0.0 && same_head && arc_length(standing.pose, now.pose) < 0.01
        });
        let message = "The car is moving. Wait until it stands, then save the place.";
        if is_still { Ok(()) } else { Err(Refusal::new(Code::Busy, message)) }
    };
    check_still()?;
    let (pose, uncertainty) = match &navigator.nav2 {
        Some(link) => (link.pose(robot.clock().now(), standing.pose)?, None),
        None => {
            let estimate = locate_at_a_glance(robot, check_still).await?;
            if navigator.room.landmarks.is_empty() {
                navigator.settle();
            }
            (estimate.pose(), Some(estimate.uncertainty()))
        }
    };
    let replaced = navigator.save_place(name, pose).await.map_err(|_| shutting_down())??;
    let caveat = match (navigator.frame(), uncertainty) {
        (FrameId::Odometry { .. }, _) => ", by odometry alone, so it is lost when the server restarts".to_owned(),
        (_, Some(metres)) if metres > SURE_ENOUGH => format!(
            ", but only to within {} cm; to do better, turn the head to another marker and save it again",
            centimetres(metres)
        ),
        _ => String::new(),
    };
    let (mut message, mut fields) =
        (format!("saved this place as {name:?}"), whereabouts(Some(name), Some(pose), uncertainty));
    if let Some(Place { name, x_m, y_m, yaw_deg, .. }) = replaced {
        message += &format!(", over the old one at x {x_m}, y {y_m} and a yaw of {yaw_deg} degrees");
        fields["replaced"] = json!({"name": name, "pose": {"x": x_m, "y": y_m, "yaw_deg": yaw_deg}});
    }
    Ok(Report::new(message + &caveat + &too_near(robot).await.unwrap_or_default(), fields))
}

/// What to add for a place that the stop distance will keep the car from.
async fn too_near(robot: &Robot) -> Option<String> {
    let kept = robot.limits().base.as_ref()?.stop_distance;
    let Ok(Echo::Distance(range)) = robot.echo().await else { return None };
    let (short, range, kept) = (centimetres(kept - range), centimetres(range), centimetres(kept));
    (short > 2.0).then(|| {
        format!("; something is {range} cm ahead and the car keeps {kept} cm clear, so it will stop {short} cm short of this place")
    })
}

/// Localises the car by one picture, if the map would otherwise refuse a drive.
pub async fn locate_if_needed(robot: &Robot) -> Result<(), Refusal> {
    if robot.navigator().needs_a_fix() { locate_at_a_glance(robot, || Ok(())).await.map(drop) } else { Ok(()) }
}

async fn locate_at_a_glance(robot: &Robot, check_still: impl Fn() -> Result<(), Refusal>) -> Result<Ekf, Refusal> {
    let (navigator, mut view) = (robot.navigator(), None);
    if let Some(camera) = scanner::camera(robot)? {
        let detections = camera.markers().await.map_err(|_| shutting_down())??;
        check_still()?;
        navigator.see(&navigator.landmarks_in(camera, &detections))?;
        view = Some(detections);
    }
    navigator.estimate().ok_or_else(|| scanner::unseen(navigator, view.as_slice()))
}

/// What both tools add to their answers.
fn whereabouts(place: Option<&str>, pose: Option<Pose2>, uncertainty: Option<f64>) -> Value {
    json!({"name": place, "pose": pose.map(Pose2::fields), "uncertainty_m": uncertainty.map(|metres| rounded(metres, 3))})
}

fn centimetres(metres: f64) -> f64 {
    rounded(metres * 100.0, 0)
}
