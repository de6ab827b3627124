//! How far the goal is from each patch of floor, around the walls, for something that can turn on the spot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, dvec2};

use super::{Obstacles, Room};

/// The most cells along a side. It bounds the time and the memory, whatever the size of the room.
const MAX_CELLS_A_SIDE: f64 = 160.0;

type Cell = [i32; 2];

pub struct CostMap {
    origin: DVec2,
    cell: f64,
    size: Cell,
    costs: Vec<f64>,
}

impl CostMap {
    /// A map that covers the room and both `ends`, the goal last, with `border` around them. `cost_factor` gives the
    /// cost of a metre at a distance from the nearest edge or obstacle, or `None` where the car cannot be.
    pub fn new(
        (room, obstacles): (&Room, &Obstacles),
        ends: [DVec2; 2],
        cell: f64,
        border: f64,
        cost_factor: impl Fn(f64) -> Option<f64>,
    ) -> Self {
        let corners = || room.shapes().flatten().chain(ends);
        let origin = corners().fold(DVec2::MAX, DVec2::min) - border;
        let extent = corners().fold(DVec2::MIN, DVec2::max) + border - origin;
        let cell = cell.max(extent.max_element() / MAX_CELLS_A_SIDE);
        let size = (extent / cell).to_array().map(|cells| cells as i32 + 1);
        let mut cost_map = Self { origin, cell, size, costs: vec![f64::INFINITY; (size[0] * size[1]) as usize] };
        // A cell counts as its best point, so that a coarse grid closes no door.
        let cost_factor_of = |[x, y]: Cell| {
            let centre = origin + (dvec2(x.into(), y.into()) + 0.5) * cell;
            let to_edge = room.distance(centre) * if room.allows(centre) { 1.0 } else { -1.0 };
            cost_factor(to_edge.min(obstacles.distance(centre)) + cell * 0.71)
        };
        let cells = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| [x, y]));
        cost_map.spread(cost_map.cell_of(ends[1]), &cells.map(cost_factor_of).collect::<Vec<_>>());
        cost_map
    }

    /// The cost from a point to the goal, or `None` where no way leads there.
    pub fn cost(&self, point: DVec2) -> Option<f64> {
        Some(self.costs[self.index(self.cell_of(point))?]).filter(|cost| cost.is_finite())
    }

    /// Fills in the costs by Dijkstra's algorithm. The bits of a positive float sort as the float does.
    fn spread(&mut self, goal: Cell, cost_factors: &[Option<f64>]) {
        let mut open = BinaryHeap::from([(Reverse(0f64.to_bits()), goal)]);
        while let Some((Reverse(bits), at)) = open.pop() {
            let Some(index) = self.index(at).filter(|&index| self.costs[index].is_infinite()) else { continue };
            self.costs[index] = f64::from_bits(bits);
            for [x, y] in [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]] {
                let next = [at[0] + x, at[1] + y];
                let unreached = self.index(next).filter(|&next| self.costs[next].is_infinite());
                if let Some(cost_factor) = unreached.and_then(|next| cost_factors[next]) {
                    let cost = self.costs[index] + cost_factor * self.cell * f64::from(x * x + y * y).sqrt();
                    open.push((Reverse(cost.to_bits()), next));
                }
            }
        }
    }

    fn cell_of(&self, point: DVec2) -> Cell {
        ((point - self.origin) / self.cell).to_array().map(|cells| cells.floor() as i32)
    }

    fn index(&self, [x, y]: Cell) -> Option<usize> {
        (x >= 0 && y >= 0 && x < self.size[0] && y < self.size[1]).then(|| (y * self.size[0] + x) as usize)
    }
}
