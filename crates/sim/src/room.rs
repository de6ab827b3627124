//! The floor that the car drives on.

use glam::{DVec2, DVec3};
use reins_model::Range;

use super::world::OBSTACLES;
use super::{Area, FloorLine, Wall, World};

pub const WALL_HEIGHT: f64 = 0.8;
pub const BOX_HEIGHT: f64 = 0.2;
/// The radius of the spot that a grayscale sensor sees.
const SPOT: f64 = 0.003;

pub struct Room {
    /// All walls, the sides of boxes included.
    walls: Vec<Wall>,
    /// How many of those, at the start, are not the sides of boxes.
    true_walls: usize,
    cliffs: Vec<Area>,
    lines: Vec<FloorLine>,
    /// The sides of the things on the floor that are tall enough to give an echo.
    pub things: Vec<Wall>,
}

/// How many times `ray` it is from `start` to the wall.
fn crossing(wall: &Wall, start: DVec2, ray: DVec2) -> Option<f64> {
    let (offset, along) = (DVec2::from(wall.from_m) - start, direction(wall));
    let (ahead, part) = (offset.perp_dot(along) / ray.perp_dot(along), offset.perp_dot(ray) / ray.perp_dot(along));
    (ahead >= 0.0 && (0.0..=1.0).contains(&part)).then_some(ahead)
}

fn direction(wall: &Wall) -> DVec2 {
    DVec2::from(wall.to_m) - DVec2::from(wall.from_m)
}

impl Room {
    pub fn new(world: &World) -> Self {
        let sides = world.boxes.iter().flat_map(|area| area.walls());
        Self {
            walls: world.walls.iter().copied().chain(sides).collect(),
            true_walls: world.walls.len(),
            cliffs: world.cliffs.clone(),
            lines: world.lines.clone(),
            things: Vec::new(),
        }
    }

    pub fn has_floor(&self, point: DVec2) -> bool {
        let covers = |area: &Area| Range::from(area.x_m).contains(point.x) && Range::from(area.y_m).contains(point.y);
        !self.cliffs.iter().any(covers)
    }

    /// The share of a grayscale sensor's spot that is tape.
    pub fn tape_at(&self, point: DVec2) -> f64 {
        let inside = |line: &FloorLine| {
            let distance = |[from, to]: [DVec2; 2]| {
                point.distance(
                    from.lerp(to, ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0)),
                )
            };
            line.width_m / 2.0 - line.pieces().map(distance).fold(f64::INFINITY, f64::min)
        };
        self.lines.iter().map(|line| (0.5 + inside(line) / (2.0 * SPOT)).min(1.0)).fold(0.0, f64::max)
    }

    /// Which of [`OBSTACLES`] some edge passes through.
    pub fn touched_by(&self, edges: &[[DVec3; 2]]) -> Vec<&'static str> {
        let crosses = |wall: &Wall, &[from, to]: &[DVec3; 2], height: f64| {
            let part = crossing(wall, from.truncate(), (to - from).truncate());
            part.is_some_and(|part| part <= 1.0 && from.lerp(to, part).z <= height)
        };
        let (walls, boxes) = self.walls.split_at(self.true_walls);
        let is_touched = [(walls, WALL_HEIGHT), (boxes, BOX_HEIGHT)]
            .map(|(walls, height)| walls.iter().any(|wall| edges.iter().any(|edge| crosses(wall, edge, height))));
        OBSTACLES.into_iter().zip(is_touched).filter_map(|(name, is_touched)| is_touched.then_some(name)).collect()
    }

    /// How far the first surface is along a heading, and how far from head-on it is met.
    pub fn cast(&self, start: DVec2, heading: f64) -> Option<(f64, f64)> {
        let ray = DVec2::from_angle(heading);
        let hits = self.walls.iter().chain(&self.things).filter_map(|wall| Some((crossing(wall, start, ray)?, wall)));
        let (distance, wall) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((distance, ray.dot(direction(wall).normalize()).abs().min(1.0).asin()))
    }
}
