//! Turns the car's camera to the room's markers, by which it finds its place.

use crate::base::{Ekf, Landmark, Observation, arc_length, wrapped};
use crate::behaviours::Steps;
use crate::behaviours::head::Head;
use crate::model::{Code, Pose2, Refusal};
use crate::robot::{Camera, MarkerDetections, Navigator, Robot};

/// A marker is counted on if it is this high in the picture, and turned away by no more than this.
const MIN_PIXELS: f64 = 20.0;
const MAX_SLANT: f64 = 60f64.to_radians();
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
    head: Head<'a>,
}

/// The pictures of one look, and the room's markers in them.
#[derive(Default)]
struct Seen {
    views: Vec<MarkerDetections>,
    markers: Vec<Observation>,
}

impl<'a> LandmarkScanner<'a> {
    pub fn new(steps: &'a Steps) -> Result<Option<Self>, Refusal> {
        let navigator = steps.robot().navigator();
        Ok(camera(steps.robot())?.map(|camera| Self { steps, navigator, head: Head::new(steps, camera) }))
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
        if self.head.limits.is_none() {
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

    async fn sweep(&self, seen: &mut Seen) -> Result<(), Refusal> {
        // Far enough up to see what hangs high, and not so far as to lose what hangs at the lens's height.
        let [_, half_height] = self.head.half_view();
        for pan in self.head.sweep() {
            if seen.markers.len() < ENOUGH {
                self.view(Some((pan, half_height / 2.0)), seen).await?;
            }
        }
        Ok(())
    }

    async fn view(&self, aim: Option<(f64, f64)>, seen: &mut Seen) -> Result<(), Refusal> {
        if let Some(aim) = aim {
            self.steps.check_time()?;
            self.head.aim(aim).await?;
        }
        let detections = self.head.markers().await?;
        let mut markers = self.navigator.landmarks_in(self.head.camera, &detections);
        markers.retain(|new| seen.markers.iter().all(|old| old.landmark.id != new.landmark.id));
        seen.markers.extend(markers);
        seen.views.push(detections);
        Ok(())
    }

    /// The markers that should show from a pose, nearest first, each with the pan and tilt that centre it.
    fn expected(&self, car: Pose2) -> Vec<(u16, (f64, f64))> {
        let (Some(lens), Some(mount)) = (self.head.camera.lens(), self.head.camera.mount) else { return Vec::new() };
        let (camera, half_view) = (car.transform(mount.pose.translation.truncate()), self.head.half_view());
        let aim_at = |landmark: &Landmark| {
            let sight = landmark.position.truncate() - camera;
            let (aim, misses) = self.head.aim_at(car.frame().inverse().transform_point3(landmark.position));
            let pixels = lens.focal().y * self.head.camera.marker_size(landmark.id) / sight.length();
            let shows = (0..2).all(|axis| misses[axis] < 0.6 * half_view[axis])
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
