//! The way that a call takes, or would take.

use super::{Point, rounded};

/// What takes a path, and so in which frame its points are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mover {
    /// The arm's tip, in its base frame.
    Arm,
    /// The middle of the car's rear axle, in the frame of its odometry.
    Car,
}

/// A line through at least one point.
#[derive(Clone, Debug, PartialEq)]
pub struct CallPath {
    pub of: Mover,
    pub points: Vec<Point>,
}

impl Mover {
    /// How far a simplified path may be from the true one.
    fn precision(self) -> f64 {
        if self == Self::Arm { 0.001 } else { 0.005 }
    }

    /// How far from an approved path a plan may lead, which allows for the noise of a second look.
    pub fn corridor(self) -> f64 {
        if self == Self::Arm { 0.015 } else { 0.3 }
    }
}

impl CallPath {
    /// The path with as few of these points as keep its shape. `None` for no points, or one that is not finite.
    pub fn new(of: Mover, points: &[Point]) -> Option<Self> {
        let is_sound = !points.is_empty() && points.iter().all(|point| point.is_finite());
        is_sound.then(|| Self { of, points: simplified(points, of.precision()) })
    }

    /// A copy that is small enough for a line of the log.
    pub fn coarse(&self) -> Self {
        const MAX_POINTS: usize = 64;
        let (mut points, mut tolerance) = (self.points.clone(), self.of.precision());
        while points.len() > MAX_POINTS {
            tolerance *= 2.0;
            points = simplified(&points, tolerance);
        }
        Self { of: self.of, points: points.iter().map(|point| point.map(|metres| rounded(metres, 3))).collect() }
    }

    /// Whether all of these points lie in its corridor.
    pub fn covers(&self, points: &[Point]) -> bool {
        let segments = || self.points.iter().zip(self.points.iter().skip(1).chain(self.points.last()));
        let is_near = |point: &Point| segments().any(|(from, to)| distance(*point, *from, *to) <= self.of.corridor());
        points.iter().all(is_near)
    }
}

fn distance(point: Point, from: Point, to: Point) -> f64 {
    let along = (point - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
    point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
}

/// Douglas and Peucker's simplification.
fn simplified(points: &[Point], tolerance: f64) -> Vec<Point> {
    let (mut kept, mut from, mut ends) = (vec![points[0]], 0, vec![points.len() - 1]);
    while let Some(&to) = ends.last() {
        let distances = (from + 1..to).map(|index| (index, distance(points[index], points[from], points[to])));
        match distances.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, farthest)| *farthest > tolerance) {
            Some((index, _)) => ends.push(index),
            None => {
                kept.push(points[to]);
                (from, _) = (to, ends.pop());
            }
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_corners_and_its_turning_points() {
        let corners = [[0.0, 0.0], [0.1, 0.0], [0.1, 0.2], [0.1, 0.05]].map(|[x, y]| Point::new(x, y, 0.0));
        let between = |pair: &[Point]| [0.0, 0.3, 0.6, 1.0].map(|part| pair[0].lerp(pair[1], part));
        let path = CallPath::new(Mover::Arm, &Vec::from_iter(corners.windows(2).flat_map(between))).unwrap();
        assert_eq!(path.points, corners);
        assert_eq!([0.0149, 0.0151].map(|z| path.covers(&[Point::new(0.05, 0.0, z)])), [true, false]);
    }

    #[test]
    fn a_coarse_path_has_at_most_64_points() {
        let spiral = Vec::from_iter((0..2000).map(f64::from).map(|at| Point::new(at.sin(), at.cos(), at / 100.0)));
        let coarse = CallPath::new(Mover::Car, &spiral).unwrap().coarse();
        assert!((2..=64).contains(&coarse.points.len()));
    }
}
