//! `perceive`: the distance ahead and a picture, or five pictures from a sweep of the head.

use std::time::Duration;

use futures::future::join;
use serde_json::{Value, json};

use super::Steps;
use crate::model::{Attachment, BaseMotion, Code, Echo, Refusal, Report};
use crate::robot::{Camera, Robot, shutting_down};

/// Each view's pan (left positive) and tilt, in degrees. The core clamps them to the head's limits.
const VIEWS: [(&str, f64, f64); 5] =
    [("left", 45.0, 0.0), ("centre", 0.0, 0.0), ("right", -45.0, 0.0), ("up", 0.0, 30.0), ("down", 0.0, -25.0)];
/// The wait before a picture. The head shakes for a moment after it has turned.
pub const STEADYING: Duration = Duration::from_millis(150);

/// Takes one picture and one range reading. It moves nothing, so it needs no [`Steps`].
pub async fn glance(robot: &Robot) -> Result<Report, Refusal> {
    let camera = camera(robot)?;
    let (echo, photo) = join(robot.echo(), camera.photo(camera.flips())).await;
    let (echo, photo) = echo.and_then(|echo| Ok((echo, photo?))).map_err(|_| shutting_down())?;
    match photo {
        Ok(photo) => Ok(report("took a picture", &echo, vec![photo.attached(&camera.name)])),
        Err(refusal) => {
            let Report { message, fields, .. } = echo.report();
            Err(refusal.after(Report::new(format!("By ultrasonic: {message}."), fields)))
        }
    }
}

pub async fn sweep_head(steps: &Steps) -> Result<Report, Refusal> {
    let (robot, mut pictures) = (steps.robot(), Vec::new());
    let (camera, found) = (camera(robot)?, robot.state().base.unwrap_or_default());
    if steps.is_dry_run() {
        steps.dry_run(turn_to(0.0, 0.0))?;
        return Ok(Report::new("would look left, centre, right, up and down", json!({})));
    }
    let swept = sweep(steps, camera, &mut pictures).await;
    let put_back = steps.run(turn_to(found.pan, found.tilt)).await;
    match swept.and_then(|echo| put_back.map(|_| echo)) {
        Ok(echo) => Ok(report("looked left, centre, right, up and down, and put the head back", &echo, pictures)),
        Err(refusal) => {
            let message = format!("The sweep took {} of its {} pictures.", pictures.len(), VIEWS.len());
            Err(refusal.after(Report::new(message, json!({"pictures": listed(&pictures)})).showing(pictures)))
        }
    }
}

async fn sweep(steps: &Steps, camera: &Camera, pictures: &mut Vec<Attachment>) -> Result<Echo, Refusal> {
    for (view, pan, tilt) in VIEWS {
        steps.run(turn_to(pan.to_radians(), tilt.to_radians())).await?;
        steps.pause(STEADYING).await?;
        pictures.push(steps.receiver(camera.photo(camera.flips())).await??.attached(view));
        steps.set_progress(pictures.len() as f64 / (VIEWS.len() + 1) as f64);
    }
    steps.receiver(steps.robot().echo()).await
}

fn turn_to(pan: f64, tilt: f64) -> BaseMotion {
    BaseMotion::Head { pan: Some(pan), tilt: Some(tilt) }
}

fn camera(robot: &Robot) -> Result<&Camera, Refusal> {
    robot.cameras().on_car().ok_or_else(|| Refusal::new(Code::NotFound, "The car has no camera. Use ultrasonic."))
}

fn report(done: &str, echo: &Echo, pictures: Vec<Attachment>) -> Report {
    let Report { message, mut fields, .. } = echo.report();
    fields["pictures"] = listed(&pictures);
    Report::new(format!("{done}; {message}"), fields).showing(pictures)
}

fn listed(pictures: &[Attachment]) -> Value {
    pictures.iter().map(Attachment::listed).collect()
}
