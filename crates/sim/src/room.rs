//! The floor that the car drives on.

use glam::DVec2;
use reins_model::Range;

use super::world::OBSTACLES;
use super::{Area, Wall, World};

pub struct Room {
    /// All walls, the sides of boxes included.
    walls: Vec<Wall>,
    /// How many of those, at the start, are not the sides of boxes.
    true_walls: usize,
    cliffs: Vec<Area>,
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
        }
    }

    pub fn has_floor(&self, point: DVec2) -> bool {
        let covers = |area: &Area| Range::from(area.x_m).contains(point.x) && Range::from(area.y_m).contains(point.y);
        !self.cliffs.iter().any(covers)
    }

    /// Which of [`OBSTACLES`] an outline crosses.
    pub fn touched_by(&self, outline: [DVec2; 4]) -> Vec<&'static str> {
        let crosses = |wall: &Wall, side: usize| {
            crossing(wall, outline[side], outline[(side + 1) % 4] - outline[side]).is_some_and(|part| part <= 1.0)
        };
        let kinds = OBSTACLES.into_iter().zip(<[_; 2]>::from(self.walls.split_at(self.true_walls)));
        let touched = kinds.filter(|(_, walls)| walls.iter().any(|wall| (0..4).any(|side| crosses(wall, side))));
        touched.map(|(name, _)| name).collect()
    }

    /// How far the first surface is along a heading, and how far from head-on it is met.
    pub fn cast(&self, start: DVec2, heading: f64) -> Option<(f64, f64)> {
        let ray = DVec2::from_angle(heading);
        let hits = self.walls.iter().filter_map(|wall| Some((crossing(wall, start, ray)?, wall)));
        let (distance, wall) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((distance, ray.dot(direction(wall).normalize()).abs().min(1.0).asin()))
    }
}
