//! Looks at the table during a job, and takes the arm out of the way of a camera.

use std::time::Duration;

use glam::DVec2;

use super::context::Hands;
use crate::arm::Configuration;
use crate::model::{Attachment, Code, Joints, Object, Point, Refusal};
use crate::robot::{Look, Survey};
use crate::vision::Viewpoint;

/// The share of an object that must show, for a fit that can be trusted.
const CLEAR_VIEW: f64 = 0.9;
/// How far an unsure object may reach beyond what shows of it.
const UNSEEN: f64 = 0.015;
/// The turns of the pan, and the rises of the hand, that are tried to uncover an object.
const TURNS_DEG: [f64; 9] = [0.0, 15.0, -15.0, 30.0, -30.0, 45.0, -45.0, 65.0, -65.0];
const RISES: [f64; 3] = [0.0, 0.03, 0.07];
/// How far the arm turns to uncover whatever it may hide.
const ASIDE: f64 = 60f64.to_radians();
const MAX_TRIED: usize = 8;
/// A look is as good as a new one if it is no older than this, and no joint has turned further since.
const FRESH: Duration = Duration::from_secs(1);
const STILL: f64 = 1.5f64.to_radians();
/// How far beside an object a pixel may be that points at it, as a share of the picture's width.
const POINTING_ERROR: f64 = 0.02;

/// What the cameras saw at one time. It is empty for an arm that has none.
#[derive(Default)]
pub struct Views(pub Vec<(Look, Survey)>);

/// A pixel that an agent has pointed at.
pub struct Pointer {
    view: Viewpoint,
    pixel: DVec2,
}

impl Views {
    pub fn seen(&self) -> impl Iterator<Item = &Object> {
        self.0.iter().flat_map(|(_, survey)| &survey.seen)
    }

    /// The largest share of an object that a camera had in view, among these others.
    pub fn share_of(&self, object: &Object, others: &[Object]) -> f64 {
        self.0.iter().map(|(_, survey)| survey.view.visible_share(object, &survey.arm, others)).fold(0.0, f64::max)
    }

    /// Whether it was the arm that kept the cameras from a good view of an object.
    pub fn arm_hid(&self, object: &Object) -> bool {
        let object = &at_its_largest(object);
        self.share_of(object, &[]) < CLEAR_VIEW * self.share_in_picture(object)
    }

    /// Whether the edge of the picture has kept the cameras from measuring an object.
    pub fn cut_off(&self, object: &Object) -> bool {
        let is_seen = self.seen().any(|seen| seen.name == object.name);
        is_seen && !object.is_sure() && self.share_in_picture(&at_its_largest(object)) < CLEAR_VIEW
    }

    fn share_in_picture(&self, object: &Object) -> f64 {
        self.0.iter().map(|(_, survey)| survey.view.visible_share(object, &[], &[])).fold(0.0, f64::max)
    }

    pub fn fields(&self, object: &Object, among: &[Object]) -> serde_json::Value {
        self.0.first().map_or_else(|| object.fields(among), |(_, survey)| survey.fields(object, among))
    }
}

impl Pointer {
    /// The object that shows at the pixel.
    pub fn object<'o>(&self, objects: &'o [Object]) -> Option<&'o Object> {
        self.object_at(self.pixel, objects)
    }

    /// Likewise, or else one just beside it.
    pub fn nearest_object<'o>(&self, objects: &'o [Object]) -> Option<&'o Object> {
        let reach = POINTING_ERROR * self.view.lens.width() as f64;
        let around = |step: u8| self.pixel + DVec2::from_angle(f64::from(step) * 2.4) * reach * f64::from(step) / 40.0;
        (0..=40).find_map(|step| self.object_at(around(step), objects))
    }

    /// The point at this height that the pixel shows.
    pub fn on_level(&self, z: f64) -> Result<Point, Refusal> {
        self.view
            .on_level(self.pixel, z)
            .ok_or_else(|| Refusal::new(Code::NotFound, "That pixel shows no part of the table."))
    }

    /// What lies in a cup is hit after the cup, which counts as solid.
    fn object_at<'o>(&self, pixel: DVec2, objects: &'o [Object]) -> Option<&'o Object> {
        self.view.first_hit(pixel, objects).map(|(index, _)| &objects[index])
    }
}

impl Hands<'_> {
    /// Looks with each camera. One that works is enough.
    pub async fn look(&self) -> Result<Views, Refusal> {
        let (mut views, mut failure) = (Vec::new(), None);
        for camera in &self.cameras {
            match self.steps.look(camera).await?.and_then(|look| Ok((look.clone(), look.survey?))) {
                Ok(view) => views.push(view),
                Err(refusal) => failure = Some(refusal),
            }
        }
        failure.filter(|_| views.is_empty()).map_or(Ok(Views(views)), Err)
    }

    /// Like [`Self::look`], but a look that has only just been taken will do.
    pub async fn look_unless_fresh(&self) -> Result<Views, Refusal> {
        let (now, joints) = (self.steps.now(), self.state()?.joints);
        let fresh = self.cameras.iter().map(|camera| {
            let (ready, look) = camera.last_look()?;
            let survey = look.survey.clone().ok()?;
            let is_from_here = self.steps.robot().state().base.is_none_or(|car| car.pose == survey.frame.odometry);
            (is_from_here && now - ready <= FRESH && survey.frame.arm?.joints.distance(&joints) <= STILL)
                .then_some((look, survey))
        });
        match fresh.collect() {
            Some(views) => Ok(Views(views)),
            None => self.look().await,
        }
    }

    pub fn pointer(&self, pixel: DVec2, views: &Views) -> Result<Pointer, Refusal> {
        let camera = self.cameras.first().ok_or_else(no_camera)?;
        let (_, survey) =
            views.0.iter().find(|(_, it)| it.frame.camera == camera.name).ok_or_else(|| camera.not_over_table())?;
        camera.pointed_at(pixel, &survey.frame).map(|(view, pixel)| Pointer { view, pixel })
    }

    /// Takes the shortest move after which a camera sees the object, or with none, turns the arm well aside. It gives
    /// false if there is no room for that, or the call may make only the moves that were approved.
    pub async fn uncover(&self, object: Option<&Object>) -> Result<bool, Refusal> {
        if self.steps.is_exact() {
            return Ok(false);
        }
        let sequence = self.sequence()?;
        let (now, limits) = (*sequence.now(), self.planner.limits());
        let panned = |mut pose: Joints, turn: f64| {
            pose[0] = limits.joints[0].range.clamp(now.joints[0] + turn);
            pose
        };
        let poses: Vec<Joints> = match &object.map(at_its_largest) {
            None => [-1.0, 1.0].map(|sign| panned(limits.home, sign * ASIDE.copysign(now.joints[0]))).into(),
            Some(object) => {
                let raised = RISES.map(|rise| self.planner.within(&limits.model.raised(&now.joints, rise)));
                let poses = raised
                    .into_iter()
                    .chain([limits.home])
                    .flat_map(|pose| TURNS_DEG.map(|turn| panned(pose, turn.to_radians())));
                let share = |joints| {
                    self.cameras
                        .iter()
                        .map(|camera| camera.would_see(object, sequence.scene(), &Configuration { joints, ..now }))
                        .fold(0.0, f64::max)
                };
                let mut poses: Vec<(Joints, f64)> = poses.map(|pose| (pose, share(pose))).collect();
                let best = poses.iter().map(|(_, share)| *share).fold(0.0, f64::max);
                poses.retain(|(pose, share)| {
                    *share >= best.min(CLEAR_VIEW) && sequence.scene().is_clear(pose, now.opening, 0.003)
                });
                poses.sort_by(|(a, _), (b, _)| a.distance(&now.joints).total_cmp(&b.distance(&now.joints)));
                poses.into_iter().map(|(pose, _)| pose).take(MAX_TRIED).collect()
            }
        };
        if poses.first().is_some_and(|nearest| nearest.distance(&now.joints) <= STILL) {
            return Ok(true);
        }
        let Some(moved) = poses.iter().find_map(|pose| sequence.clone().then_to(pose).ok()) else { return Ok(false) };
        for motion in moved.motions() {
            self.run(motion).await?;
        }
        Ok(true)
    }

    /// The first camera's picture, marked with what it shows and with a plan. A job does not fail for want of it.
    pub async fn picture(&self, views: &Views, path: &[Point], goal: Option<&Object>) -> Vec<Attachment> {
        // No agent sees a preview, so it must not become the picture that an agent's pixels refer to.
        let is_preview = self.steps.is_exact() && self.steps.is_dry_run();
        let Some((_, survey)) = views.0.first().filter(|_| !is_preview) else { return Vec::new() };
        let Ok(camera) = self.steps.robot().cameras().named(&survey.frame.camera) else { return Vec::new() };
        let photo = self.steps.receiver(camera.show(survey.drawn(path, goal))).await;
        photo.into_iter().flatten().map(|photo| photo.attached(&camera.name)).collect()
    }
}

/// An unsure object may go on behind the arm.
fn at_its_largest(object: &Object) -> Object {
    let more = if object.is_sure() { 0.0 } else { 2.0 * UNSEEN };
    Object { centre: object.centre + Point::Z * more / 2.0, size: object.size + more, ..object.clone() }
}

pub fn no_camera() -> Refusal {
    Refusal::new(
        Code::Device,
        "No camera of the arm has been calibrated, so a target must be given as x and y. Tell the user.",
    )
}
