//! The map: where the car may be, and where the markers hang.

use glam::{DVec2, DVec3, dvec2, dvec3};
use reins_config::RoomConfig;
use reins_model::Pose2;

use super::{Footprint, HALF_BEAM, point};

/// Sound that meets a wall within this angle of head-on can be counted on to come back.
const SURE_SLANT: f64 = 20f64.to_radians();
/// Likewise from no further than this many metres.
const SURE_RANGE: f64 = 3.0;

/// A marker at a known place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Landmark {
    pub id: u16,
    pub position: DVec3,
    pub facing: f64,
}

#[derive(Clone, Debug)]
struct Edge {
    from: DVec2,
    /// Its direction, as a unit vector.
    along: DVec2,
    length: f64,
}

#[derive(Clone, Debug)]
struct Polygon(Vec<Edge>);

#[derive(Clone, Debug)]
pub struct Room {
    /// The edge of the floor. With no edges, the floor has no known end.
    outline: Polygon,
    keep_out: Vec<Polygon>,
    pub landmarks: Vec<Landmark>,
    pub patterned_floor: bool,
}

impl Edge {
    fn distance(&self, point: DVec2) -> f64 {
        let offset = point - self.from;
        let ahead = offset.dot(self.along);
        (ahead - ahead.clamp(0.0, self.length)).hypot(offset.perp_dot(self.along))
    }

    /// How far along the unit vector `way` it is met.
    fn crossing(&self, start: DVec2, way: DVec2) -> Option<f64> {
        let (offset, slant) = (self.from - start, way.perp_dot(self.along));
        let (ahead, along) = (offset.perp_dot(self.along) / slant, offset.perp_dot(way) / slant);
        (ahead >= 0.0 && along >= 0.0 && along <= self.length).then_some(ahead)
    }
}

impl Polygon {
    fn new(corners: &[[f64; 2]]) -> Self {
        let edge = |(&from, &to): (&[f64; 2], &[f64; 2])| {
            let (from, to) = (DVec2::from(from), DVec2::from(to));
            Some(Edge { from, along: (to - from).try_normalize()?, length: from.distance(to) })
        };
        Self(corners.iter().zip(corners.iter().cycle().skip(1)).filter_map(edge).collect())
    }

    fn contains(&self, point: DVec2) -> bool {
        // Askew, so that the ray passes through no corner of a room that was measured in round numbers.
        let way = DVec2::from_angle(1.0);
        self.0.iter().filter_map(|edge| edge.crossing(point, way)).count() % 2 == 1
    }

    fn cast(&self, start: DVec2, way: DVec2) -> Option<(f64, &Edge)> {
        self.0.iter().filter_map(|edge| Some((edge.crossing(start, way)?, edge))).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

impl Room {
    pub fn new(config: &RoomConfig) -> Self {
        let keep_out = config.keep_out.iter().map(|area| {
            let ([left, right], [near, far]) = (area.x_m, area.y_m);
            Polygon::new(&[[left, near], [right, near], [right, far], [left, far]])
        });
        let landmarks = config.markers.iter().map(|marker| Landmark {
            id: marker.id,
            position: dvec3(marker.x_m, marker.y_m, marker.z_m),
            facing: marker.yaw_deg.to_radians(),
        });
        Self {
            outline: Polygon::new(&config.outline_m),
            keep_out: keep_out.collect(),
            landmarks: landmarks.collect(),
            patterned_floor: config.patterned_floor,
        }
    }

    pub fn has_outline(&self) -> bool {
        !self.outline.0.is_empty()
    }

    pub fn has_keep_out(&self) -> bool {
        !self.keep_out.is_empty()
    }

    /// The corners of the outline, if there is one, and of each area to keep out of.
    pub fn shapes(&self) -> impl Iterator<Item = Vec<DVec2>> {
        let drawn = self.polygons().filter(|polygon| !polygon.0.is_empty());
        drawn.map(|polygon| polygon.0.iter().map(|edge| edge.from).collect())
    }

    pub fn allows(&self, point: DVec2) -> bool {
        (!self.has_outline() || self.outline.contains(point)) && !self.keep_out.iter().any(|area| area.contains(point))
    }

    /// The distance to the nearest edge, on whichever side of it the point is.
    pub fn distance(&self, point: DVec2) -> f64 {
        self.polygons().flat_map(|polygon| &polygon.0).map(|edge| edge.distance(point)).fold(f64::INFINITY, f64::min)
    }

    pub fn clearance(&self, body: &Footprint, pose: Pose2) -> f64 {
        body.gap(pose, |centre| self.distance(centre))
    }

    /// The shortest echo that anything on the map could give.
    pub fn nearest_ahead(&self, body: &Footprint, pose: Pose2) -> f64 {
        let nose = point(pose, body.nose);
        let hits = beam(pose, 2).flat_map(|way| self.polygons().filter_map(move |polygon| polygon.cast(nose, way)));
        hits.map(|(distance, _)| distance).fold(f64::INFINITY, f64::min)
    }

    /// Whether a wall is near enough, and square enough to the car, to answer its pings.
    pub fn echoes(&self, body: &Footprint, pose: Pose2) -> bool {
        let nose = point(pose, body.nose);
        beam(pose, 1).any(|way| {
            let hit = self.outline.cast(nose, way);
            hit.is_some_and(|(distance, wall)| distance < SURE_RANGE && way.dot(wall.along).abs() < SURE_SLANT.sin())
        })
    }

    /// How askew the car is to the wall that it faces: from 0, along it or square to it, to 1 at 45 degrees.
    pub fn skew(&self, pose: Pose2) -> f64 {
        let way = DVec2::from_angle(pose.yaw);
        let wall = self.outline.cast(pose.position(), way);
        wall.map_or(0.0, |(_, wall)| (2.0 * way.dot(wall.along) * way.perp_dot(wall.along)).powi(2))
    }

    /// Whether nothing on the map hides a marker. It hangs on an edge, or by a slip of the tape just behind it.
    pub fn in_sight(&self, camera: DVec2, landmark: &Landmark) -> bool {
        let Some(way) = (landmark.position.truncate() - camera).try_normalize() else { return false };
        let reach = landmark.position.truncate().distance(camera) - 0.1;
        self.polygons().filter_map(|polygon| polygon.cast(camera, way)).all(|(distance, _)| distance > reach)
    }

    fn polygons(&self) -> impl Iterator<Item = &Polygon> {
        [&self.outline].into_iter().chain(&self.keep_out)
    }
}

/// Directions that fan out over the range sensor's beam: the middle, and so many to each side.
pub fn beam(pose: Pose2, each_side: i32) -> impl Iterator<Item = DVec2> {
    let spacing = f64::from(HALF_BEAM).to_radians() / f64::from(each_side);
    (-each_side..=each_side).map(move |ray| {
        let (sin, cos) = (pose.yaw + f64::from(ray) * spacing).sin_cos();
        dvec2(cos, sin)
    })
}
