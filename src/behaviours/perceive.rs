//! `perceive`: the distance ahead, the markers in view and a picture, or several from a sweep of the head.

use std::collections::BTreeSet;

use futures::future::{OptionFuture, join, join3};
use glam::DVec2;
use serde_json::{Value, json};

use super::Steps;
use super::head::{Aim, Head};
use crate::model::{Attachment, BaseMotion, Code, Echo, Refusal, Report, rounded};
use crate::robot::{Camera, MarkerDetections, Robot, shutting_down};

/// The views that come first in an answer, in this order.
const FIRST: [&str; 5] = ["left", "centre", "right", "up", "down"];
const UP: f64 = 30f64.to_radians();
const DOWN: f64 = -25f64.to_radians();

/// What a look or a sweep has found so far.
#[derive(Default)]
struct Found {
    pictures: Vec<Attachment>,
    markers: BTreeSet<u16>,
}

/// Takes one picture and one range reading. It moves nothing, so it needs no [`Steps`].
pub async fn glance(robot: &Robot) -> Result<Report, Refusal> {
    let (camera, mut found) = (camera(robot)?, Found::default());
    let markers = OptionFuture::from(camera.locates().then(|| camera.markers()));
    let (echo, photo, markers) = join3(robot.echo(), camera.photo(camera.flips()), markers).await;
    let (echo, photo) = echo.and_then(|echo| Ok((echo, photo?))).map_err(|_| shutting_down())?;
    match photo {
        Ok(photo) => {
            found.pictures.push(photo.attached(&camera.name));
            found.add(robot, markers.and_then(|markers| markers.ok()?.ok()));
            Ok(found.report(robot, camera, "took a picture", &echo))
        }
        Err(refusal) => {
            let Report { message, fields, .. } = echo.report();
            Err(refusal.after(Report::new(format!("By ultrasonic: {message}."), fields)))
        }
    }
}

pub async fn sweep_head(steps: &Steps) -> Result<Report, Refusal> {
    let (robot, mut found) = (steps.robot(), Found::default());
    let head = Head::new(steps, camera(robot)?);
    if steps.is_dry_run() {
        steps.dry_run(BaseMotion::Head { pan: Some(0.0), tilt: Some(0.0) })?;
        return Ok(Report::new("would look from side to side, up and down", json!({})));
    }
    let views = views(&head);
    let swept = sweep(steps, &head, &views, &mut found).await;
    let put_back = head.put_back().await;
    head.camera.forget_shown();
    found.pictures.sort_by_key(|picture| FIRST.iter().position(|view| *view == picture.view).unwrap_or(FIRST.len()));
    match swept.and_then(|echo| put_back.map(|()| echo)) {
        Ok(echo) => {
            Ok(found.report(robot, head.camera, "looked from side to side, up and down, and put the head back", &echo))
        }
        Err(refusal) => {
            let wanted = views.iter().filter(|(name, _)| name.is_some()).count();
            let message = format!("The sweep took {} of its {wanted} pictures.", found.pictures.len());
            Err(refusal
                .after(Report::new(message, json!({"pictures": listed(&found.pictures)})).showing(found.pictures)))
        }
    }
}

/// Where the head looks, in turn. A view with no name is only searched for markers, and not shown.
fn views(head: &Head) -> Vec<(Option<String>, Aim)> {
    let mut pans = head.sweep();
    pans.sort_by(|a, b| b.total_cmp(a));
    let halfway = pans[0].min(45f64.to_radians());
    let name = |pan: f64| match (if pan > 0.0 { "left" } else { "right" }, pan.abs()) {
        (_, 0.0) => "centre".to_owned(),
        (side, angle) if (angle - halfway).abs() < 1e-6 => side.to_owned(),
        (side, angle) => format!("{side}_{:.0}", angle.to_degrees()),
    };
    let level = pans.iter().map(|&pan| (Some(name(pan)), (pan, 0.0)));
    let raised = pans.iter().rev().filter(|&&pan| pan == 0.0 || head.camera.locates());
    let raised = raised.map(|&pan| ((pan == 0.0).then(|| "up".to_owned()), (pan, UP)));
    level.chain(raised).chain([(Some("down".to_owned()), (0.0, DOWN))]).collect()
}

async fn sweep(
    steps: &Steps,
    head: &Head<'_>,
    views: &[(Option<String>, Aim)],
    found: &mut Found,
) -> Result<Echo, Refusal> {
    let camera = head.camera;
    for (done, (name, aim)) in views.iter().enumerate() {
        head.aim(*aim).await?;
        let photo = OptionFuture::from(name.as_ref().map(|_| camera.photo(camera.flips())));
        let markers = OptionFuture::from(camera.locates().then(|| camera.markers()));
        let (photo, markers) = steps.wait(join(photo, markers)).await?;
        if let Some((name, photo)) = name.as_ref().zip(photo) {
            found.pictures.push(photo.map_err(|_| shutting_down())??.attached(name));
        }
        found.add(steps.robot(), markers.transpose().map_err(|_| shutting_down())?.transpose()?);
        steps.set_progress((done + 1) as f64 / (views.len() + 1) as f64);
    }
    steps.receiver(steps.robot().echo()).await
}

fn camera(robot: &Robot) -> Result<&Camera, Refusal> {
    robot.cameras().on_car().ok_or_else(|| Refusal::new(Code::NotFound, "The car has no camera. Use ultrasonic."))
}

impl Found {
    fn add(&mut self, robot: &Robot, markers: Option<MarkerDetections>) {
        self.markers
            .extend(markers.iter().flat_map(|markers| robot.navigator().note_markers(markers)).map(|(id, _)| id));
    }

    fn report(self, robot: &Robot, camera: &Camera, done: &str, echo: &Echo) -> Report {
        let (navigator, Report { mut message, mut fields, .. }) = (robot.navigator(), echo.report());
        let ((car, _), mut markers, mut earlier) = (navigator.viewpoint(), Vec::new(), Vec::new());
        for (id, marker) in navigator.seen_markers() {
            let sight = marker.pose.relative_to(car).position() - DVec2::X * navigator.body.nose;
            let (bearing, distance) = (rounded(sight.to_angle().to_degrees(), 0), rounded(sight.length(), 2));
            let side = if bearing < 0.0 { "right" } else { "left" };
            let (list, verb) =
                if self.markers.contains(&id) { (&mut markers, "is") } else { (&mut earlier, "was seen before,") };
            message += &format!("; marker {id} {verb} {distance} m from the nose, {}° to the {side}", bearing.abs());
            list.push(json!({"id": id, "bearing_deg": bearing, "distance_m": distance}));
        }
        fields["pictures"] = listed(&self.pictures);
        (fields["markers"], fields["markers_out_of_view"]) =
            (json!(camera.locates().then_some(markers)), earlier.into());
        Report::new(format!("{done}; {message}"), fields).showing(self.pictures)
    }
}

fn listed(pictures: &[Attachment]) -> Value {
    pictures.iter().map(Attachment::listed).collect()
}
