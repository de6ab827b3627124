//! Turns the car's camera to the room's markers, and to the floor. The car stands while it looks, so that no
//! picture is blurred, and a camera that takes a second over one does no harm.

use glam::DVec2;

use crate::base::{Ekf, Landmark, Observation, arc_length, point, wrapped};
use crate::behaviours::Steps;
use crate::behaviours::perceive::STEADYING;
use crate::config::Carrier;
use crate::model::{BaseMotion, Code, HeadLimits, Pose2, Refusal};
use crate::robot::{Camera, MarkerDetections, Navigator, Robot};
use crate::vision::floor_ends;

/// A marker is counted on if it is this high in the picture, and turned away by no more than this.
const MIN_PIXELS: f64 = 20.0;
const MAX_SLANT: f64 = 60f64.to_radians();
/// The pan angles of a sweep, in degrees. The core clamps them to the head's limits.
const SWEEP: [f64; 5] = [0.0, 45.0, 90.0, -45.0, -90.0];
/// How many markers a look needs. Two fix a pose. One leaves the car somewhere on a circle about it.
const ENOUGH: usize = 2;

/// The camera to look with, if the room has markers to look for.
pub fn camera(robot: &Robot) -> Result<Option<&Camera>, Refusal> {
    match robot.cameras().on_car().filter(|camera| camera.locates()) {
        _ if robot.navigator().room.landmarks.is_empty() => Ok(None),
        Some(camera) => Ok(Some(camera)),
        None => {
            let message = "The car finds its way by the room's markers, but has no calibrated camera. Tell the user.";
            Err(Refusal::new(Code::NotFound, message))
        }
    }
}

pub fn unseen(navigator: &Navigator, views: &[MarkerDetections]) -> Refusal {
    let is_twice = |id: u16| views.iter().any(|view| view.markers.iter().filter(|each| each.id == id).count() > 1);
    let ids = || navigator.room.landmarks.iter().map(|landmark| landmark.id);
    let message = match ids().find(|&id| is_twice(id)) {
        Some(id) => format!(
            "Marker {id} is in view twice, so the car cannot tell where it is. Ask the user to remove the copy."
        ),
        None => format!(
            "The car sees none of the room's markers ({}), so it cannot tell where it is. Turn the head or the car \
             towards one, or ask the user to uncover it, then call again.",
            ids().map(|id| id.to_string()).collect::<Vec<_>>().join(", ")
        ),
    };
    Refusal::new(Code::NotFound, message)
}

pub struct LandmarkScanner<'a> {
    steps: &'a Steps,
    navigator: &'a Navigator,
    camera: &'a Camera,
    /// The head's limits. `None` when the head may not or cannot turn the camera.
    head: Option<HeadLimits>,
    found_head: (f64, f64),
}

/// The pictures of one look, and the room's markers in them.
#[derive(Default)]
struct Seen {
    views: Vec<MarkerDetections>,
    markers: Vec<Observation>,
}

impl<'a> LandmarkScanner<'a> {
    pub fn new(steps: &'a Steps) -> Result<Option<Self>, Refusal> {
        let robot = steps.robot();
        let (head, state) = (robot.limits().base.as_ref().and_then(|base| base.head), robot.state().base);
        Ok(camera(robot)?.zip(state).map(|(camera, state)| {
            let head = head.filter(|_| camera.config.fixed_to == Some(Carrier::Head) && !steps.is_dry_run());
            Self { steps, navigator: robot.navigator(), camera, head, found_head: (state.pan, state.tilt) }
        }))
    }

    /// For a dry run: the estimate that a look would give. A car that may be on its way is taken at its word.
    pub async fn imagine(&self) -> Result<Ekf, Refusal> {
        let (robot, mut seen) = (self.steps.robot(), Seen::default());
        let place = || Some(robot.state()).filter(|state| !state.moving).and_then(|state| Some(state.base?.pose));
        let before = place();
        self.view(None, &mut seen).await?;
        let has_stood = before.zip(place()).is_some_and(|(before, after)| arc_length(before, after) < 0.01);
        let estimate = self.navigator.imagine(if has_stood { &seen.markers } else { &[] })?;
        let is_missing =
            |estimate: &Ekf| has_stood && seen.markers.is_empty() && !self.expected(estimate.pose()).is_empty();
        estimate.filter(|estimate| !is_missing(estimate)).ok_or_else(|| unseen(self.navigator, &seen.views))
    }

    /// Corrects the estimate, and says whether it was far out. Before a trip, markers that should show must:
    /// somebody may have carried the car off.
    pub async fn look(&self, before_trip: bool) -> Result<bool, Refusal> {
        let estimate = self.navigator.estimate();
        let expected = estimate.map(|estimate| self.expected(estimate.pose())).unwrap_or_default();
        let mut seen = Seen::default();
        if self.head.is_none() {
            self.view(None, &mut seen).await?;
        } else {
            for &(id, aim) in expected.iter().take(2 * ENOUGH) {
                if seen.markers.len() < ENOUGH && seen.markers.iter().all(|each| each.landmark.id != id) {
                    self.view(Some(aim), &mut seen).await?;
                }
            }
            let agrees = estimate.is_some_and(|estimate| estimate.corrected(&seen.markers).is_some());
            let as_expected = agrees && seen.markers.len() >= expected.len().min(ENOUGH);
            if !as_expected || (before_trip && seen.markers.is_empty()) {
                self.sweep(&mut seen).await?;
            }
        }
        let jumped = self.navigator.see(&seen.markers)?;
        if seen.markers.is_empty() && (estimate.is_none() || (before_trip && !expected.is_empty())) {
            return Err(unseen(self.navigator, &seen.views));
        }
        Ok(jumped)
    }

    pub async fn put_back(&self) -> Result<(), Refusal> {
        self.aim(self.found_head).await.map(drop)
    }

    /// How far to either side of straight ahead the camera can be made to see.
    pub fn widest_bearing(&self) -> f64 {
        self.head.map_or(0.0, |head| head.pan.max) + self.half_view()[0]
    }

    /// Where the floor ends between two bearings, in the car's frame.
    pub async fn floor_ends(&self, right: f64, left: f64) -> Result<Vec<DVec2>, Refusal> {
        let [half_width, half_height] = self.half_view();
        // Each picture also shows some floor to both sides of its share, since the car has a width.
        let views = if self.head.is_some() { ((left - right) / half_width).ceil().clamp(1.0, 4.0) } else { 1.0 };
        let mut ends = Vec::new();
        for view in 0..views as u8 {
            self.aim_steadily((right + (left - right) * (f64::from(view) + 0.5) / views, -half_height)).await?;
            let frame = self.steps.receiver(self.camera.upright_frame()).await??;
            let seen =
                self.camera.lens().zip(frame.pose).map(|(lens, camera)| floor_ends(&frame.picture, &lens, camera));
            ends.extend(seen.unwrap_or_default());
        }
        Ok(ends)
    }

    /// Half of the angles that a picture spans, across and up.
    fn half_view(&self) -> [f64; 2] {
        self.camera.lens().map_or([0.0; 2], |lens| {
            [(lens.width(), lens.focal().x), (lens.height(), lens.focal().y)]
                .map(|(side, focal)| (side as f64 / 2.0 / focal).atan())
        })
    }

    async fn sweep(&self, seen: &mut Seen) -> Result<(), Refusal> {
        // Far enough up to see what hangs high, and not so far as to lose what hangs at the lens's height.
        let [_, half_height] = self.half_view();
        for pan in SWEEP {
            if seen.markers.len() < ENOUGH {
                self.view(Some((pan.to_radians(), half_height / 2.0)), seen).await?;
            }
        }
        Ok(())
    }

    async fn view(&self, aim: Option<(f64, f64)>, seen: &mut Seen) -> Result<(), Refusal> {
        if let Some(aim) = aim {
            self.aim_steadily(aim).await?;
        }
        let detections = self.steps.receiver(self.camera.markers()).await??;
        let mut markers = self.navigator.landmarks_in(self.camera, &detections);
        markers.retain(|new| seen.markers.iter().all(|old| old.landmark.id != new.landmark.id));
        seen.markers.extend(markers);
        seen.views.push(detections);
        Ok(())
    }

    async fn aim_steadily(&self, aim: (f64, f64)) -> Result<(), Refusal> {
        if self.aim(aim).await? { self.steps.pause(STEADYING).await } else { Ok(()) }
    }

    /// Turns the head. False if it had no need to move.
    async fn aim(&self, (pan, tilt): (f64, f64)) -> Result<bool, Refusal> {
        if self.head.is_none() || self.steps.robot().state().base.is_some_and(|at| (at.pan, at.tilt) == (pan, tilt)) {
            return Ok(false);
        }
        self.steps.run(BaseMotion::Head { pan: Some(pan), tilt: Some(tilt) }).await.map(|_| true)
    }

    /// The markers that should show from a pose, nearest first, each with the pan and tilt that centre it.
    fn expected(&self, car: Pose2) -> Vec<(u16, (f64, f64))> {
        let (Some(lens), Some(mount)) = (self.camera.lens(), self.camera.mount) else { return Vec::new() };
        let state = self.steps.robot().state().base.unwrap_or_default();
        let (offset, forward) = (mount.pose.translation, mount.pose.x_axis);
        let camera = point(car, 0.0) + DVec2::from_angle(car.yaw).rotate(offset.truncate());
        let half_view = self.half_view().map(|angle| 0.6 * angle);
        let aim_at = |landmark: &Landmark| {
            let sight = landmark.position.truncate() - camera;
            let pan = wrapped(sight.to_angle() - car.yaw - forward.truncate().to_angle());
            let tilt = (landmark.position.z - offset.z).atan2(sight.length()) - forward.z.asin();
            let aim = self.head.map_or((state.pan, state.tilt), |head| (head.pan.clamp(pan), head.tilt.clamp(tilt)));
            let pixels = lens.focal().y * self.camera.marker_size(landmark.id) / sight.length();
            let shows = (pan - aim.0).abs() < half_view[0]
                && (tilt - aim.1).abs() < half_view[1]
                && (MIN_PIXELS..lens.height() as f64 / 2.0).contains(&pixels)
                && wrapped(landmark.facing - (-sight).to_angle()).abs() < MAX_SLANT
                && self.navigator.room.in_sight(camera, landmark);
            shows.then_some((pixels, (landmark.id, aim)))
        };
        let mut expected: Vec<_> = self.navigator.room.landmarks.iter().filter_map(aim_at).collect();
        expected.sort_by(|a, b| b.0.total_cmp(&a.0));
        expected.into_iter().map(|(_, aim)| aim).collect()
    }
}
