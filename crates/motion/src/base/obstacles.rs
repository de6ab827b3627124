//! What the car remembers of obstacles that are not on its map, and of the floor that it has seen to be clear.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::{DVec2, DVec3};
use reins_model::{FloorScan, Pose2};

use super::{Footprint, HALF_BEAM, point, wrapped};

const MAX_MARKS: usize = 1500;
const MAX_SCANS: usize = 12;
/// How far apart marks are kept, in metres.
const SPACING: f64 = 0.02;
/// A mark is forgotten once the car's estimate may have slid by so many of its widths.
const FADED: f64 = 2.0;
/// An echo says nothing of a thing's width, so it is taken to reach so many car widths beyond the beam.
const BEYOND_BEAM: f64 = 1.0;
/// Walls that give no echo at one heading are taken to give none within this angle of it.
const SILENT_WITHIN: f64 = 20f64.to_radians();
const MAX_SILENCES: usize = 4;

/// A point on an obstacle's outline, in the room.
#[derive(Clone, Copy, Debug)]
struct Mark {
    at: DVec2,
    height: f64,
    /// The localiser's drift when it was made.
    drift: f64,
    /// For one that only the range sensor has met: the middle of its echo, with the car's heading.
    echo: Option<Pose2>,
}

#[derive(Clone, Debug, Default)]
pub struct Obstacles {
    /// The newest first, as are the scans.
    marks: VecDeque<Mark>,
    /// Each with the car's pose and the drift at the time.
    scans: VecDeque<(Arc<FloorScan>, Pose2, f64)>,
    /// The headings at which the last looks heard no echo.
    silences: VecDeque<f64>,
    /// The outline of a car that has stood at those poses.
    body: Option<Footprint>,
}

impl Obstacles {
    /// How far from where it was seen an obstacle may truly be, at this distance from the car.
    pub fn slack(distance: f64) -> f64 {
        0.04 + 0.1 * distance
    }

    /// Takes in a look at the floor from the pose `car`. It replaces what was known of the floor that it shows.
    /// `is_mapped` says what needs no remembering.
    pub fn see(
        &mut self,
        scan: FloorScan,
        (car, drift): (Pose2, f64),
        body: &Footprint,
        is_mapped: impl Fn(DVec2) -> bool,
    ) {
        let to_car = car.inverse();
        self.marks.retain(|mark| {
            let at = to_car.transform(mark.at);
            let range = at.distance(scan.origin);
            let shows = |aside: i32| {
                scan.ray_to(at, aside).is_some_and(|ray| {
                    let beyond = if ray.obstacle.is_some() { Self::slack(range) } else { -Self::slack(range) };
                    (ray.clear.min..ray.clear.max + beyond).contains(&range)
                })
            };
            mark.echo.is_some() || !(-2..=2).all(shows)
        });
        for (at, height) in scan.obstacles().map(|(at, height)| (car.transform(at), height)) {
            let twin = self.marks.iter().position(|old| old.echo.is_none() && old.at.distance(at) < SPACING);
            match twin {
                _ if is_mapped(at) => {}
                Some(twin) if self.marks[twin].drift == drift => {
                    self.marks[twin].height = self.marks[twin].height.max(height)
                }
                _ => {
                    twin.and_then(|twin| self.marks.remove(twin));
                    self.marks.push_front(Mark { at, height, drift, echo: None });
                }
            }
        }
        self.scans.push_front((scan.into(), car, drift));
        self.body = Some(body.clone());
        self.fade(drift, body);
    }

    /// Takes in the echo of a car that stands. It replaces those that were heard from the same direction.
    /// `unexplained` is its distance, if neither the map nor the camera accounts for it.
    pub fn hear(&mut self, unexplained: Option<f64>, (car, drift): (Pose2, f64), body: &Footprint) {
        let (nose, half_beam) = (point(car, body.nose), f64::from(HALF_BEAM).to_radians());
        let is_outdated = |echo: Pose2| {
            let bearing = wrapped((echo.position() - nose).to_angle() - car.yaw);
            wrapped(echo.yaw - car.yaw).abs().max(bearing.abs()) < half_beam / 2.0
        };
        self.marks.retain(|mark| !mark.echo.is_some_and(is_outdated));
        let Some(distance) = unexplained else { return };
        let echo = car.compose(Pose2 { x: body.nose + distance, y: 0.0, yaw: 0.0 });
        let half = distance * half_beam.tan() + BEYOND_BEAM * body.width;
        let along = |length: f64| (0..=(length / SPACING) as u16).map(|step| f64::from(step) * SPACING);
        let face = along(2.0 * half).map(|aside| DVec2::new(0.0, aside - half));
        // As deep as it is wide, so that the car does not turn in behind it too soon.
        let sides = along(half).flat_map(|deep| [-half, half].map(|aside| DVec2::new(deep, aside)));
        for at in face.chain(sides).map(|at| echo.transform(at)) {
            self.marks.push_front(Mark { at, height: f64::INFINITY, drift, echo: Some(echo) });
        }
        self.fade(drift, body);
    }

    /// Takes in whether a car with this heading hears any echo.
    pub fn note_ping(&mut self, heading: f64, is_answered: bool) {
        self.silences.retain(|silent| wrapped(silent - heading).abs() > SILENT_WITHIN / 2.0);
        if !is_answered {
            self.silences.push_front(heading);
            self.silences.truncate(MAX_SILENCES);
        }
    }

    pub fn is_silent(&self, heading: f64) -> bool {
        self.silences.iter().any(|silent| wrapped(silent - heading).abs() < SILENT_WITHIN)
    }

    /// Moves all that it knows, when the pose from which that was sensed has been corrected by this shift.
    pub fn shift(&mut self, by: Pose2) {
        for mark in &mut self.marks {
            (mark.at, mark.echo) = (by.transform(mark.at), mark.echo.map(|echo| by.compose(echo)));
        }
        self.scans.iter_mut().for_each(|(_, car, _)| *car = by.compose(*car));
        self.silences.iter_mut().for_each(|heading| *heading += by.yaw);
    }

    /// The foot of the nearest thing that hides a spot of the floor from an eye.
    pub fn hiding(&self, spot: DVec2, eye: DVec3) -> Option<DVec2> {
        let (way, length) = (spot - eye.truncate()).normalize_and_length();
        let on_the_line = self.marks.iter().filter(|mark| mark.echo.is_none()).filter_map(|mark| {
            let offset = mark.at - eye.truncate();
            let (along, aside) = (offset.dot(way), offset.perp_dot(way).abs());
            ((0.0..length).contains(&along) && aside < SPACING && mark.height > eye.z * (1.0 - along / length))
                .then_some(along)
        });
        on_the_line.min_by(f64::total_cmp).map(|along| eye.truncate() + way * along)
    }

    /// Forgets what was sensed so long ago that the car no longer knows where it lies.
    pub fn fade(&mut self, drift: f64, body: &Footprint) {
        self.forget_before(drift - FADED * body.width);
    }

    /// Forgets what was sensed at less drift than this. True if there was any.
    pub fn forget_before(&mut self, drift: f64) -> bool {
        let count = self.marks.len();
        self.marks.retain(|mark| mark.drift >= drift);
        self.scans.retain(|(.., then)| *then >= drift);
        self.marks.truncate(MAX_MARKS);
        self.scans.truncate(MAX_SCANS);
        self.marks.len() < count
    }

    pub fn points(&self) -> impl Iterator<Item = DVec2> {
        self.marks.iter().map(|mark| mark.at)
    }

    pub fn distance(&self, point: DVec2) -> f64 {
        self.points().map(|at| at.distance_squared(point)).fold(f64::INFINITY, f64::min).sqrt()
    }

    /// Whether something that the camera has seen would give an echo from this distance.
    pub fn has_seen_echo(&self, body: &Footprint, car: Pose2, distance: f64) -> bool {
        self.ranges_ahead(body, car, Self::slack(distance))
            .any(|(range, mark)| mark.echo.is_none() && (range - distance).abs() < Self::slack(distance))
    }

    /// The shortest echo that any of them could give.
    pub fn nearest_ahead(&self, body: &Footprint, pose: Pose2) -> f64 {
        self.ranges_ahead(body, pose, 0.0).map(|(range, _)| range).fold(f64::INFINITY, f64::min)
    }

    pub fn has_scans(&self) -> bool {
        !self.scans.is_empty()
    }

    /// Whether the camera has seen clear floor at a point, or the car has stood on it.
    pub fn is_seen(&self, point: DVec2) -> bool {
        self.scans.iter().any(|(scan, car, _)| {
            let at = car.inverse().transform(point);
            scan.is_clear_to(at) || self.body.as_ref().is_some_and(|body| body.outline.distance(at) < body.width / 4.0)
        })
    }

    pub(super) fn taller_than(&self, height: f64) -> Self {
        Self { marks: self.marks.iter().filter(|mark| mark.height >= height).copied().collect(), ..Self::default() }
    }

    /// The marks that are in the range sensor's beam, or no more than `slack` beside it, each with its distance.
    fn ranges_ahead(&self, body: &Footprint, pose: Pose2, slack: f64) -> impl Iterator<Item = (f64, &Mark)> {
        let (nose, ahead) = (point(pose, body.nose), DVec2::from_angle(pose.yaw));
        let spread = f64::from(HALF_BEAM).to_radians().tan();
        self.marks.iter().filter_map(move |mark| {
            let offset = mark.at - nose;
            let forward = offset.dot(ahead);
            (forward > 0.0 && ahead.perp_dot(offset).abs() <= forward * spread + slack).then(|| (offset.length(), mark))
        })
    }
}
