//! Polynomials in Bézier form, whose control points bound them: limits are proved, not sampled.

use reins_model::{Joints, Range, Waypoint};

/// A polynomial of degree five at most, over `part` from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bezier {
    points: [f64; 6],
    degree: usize,
}

/// A segment of path: one polynomial for each joint.
#[derive(Clone, Copy, Debug)]
pub struct Curve {
    joints: [Bezier; Joints::MAX_LEN],
    count: usize,
}

impl Bezier {
    /// The most halvings in a search. After so many, the control points lie on the curve to within rounding.
    const MAX_HALVINGS: u32 = 20;

    fn new(given: &[f64]) -> Self {
        let mut points = [0.0; 6];
        points[..given.len()].copy_from_slice(given);
        Self { points, degree: given.len() - 1 }
    }

    fn points(&self) -> &[f64] {
        &self.points[..=self.degree]
    }

    pub fn start(&self) -> f64 {
        self.points[0]
    }

    pub fn end(&self) -> f64 {
        self.points[self.degree]
    }

    pub fn at(&self, part: f64) -> f64 {
        self.split(part).0.end()
    }

    /// The rate of change, when going from 0 to 1 takes `span`.
    pub fn derivative(&self, span: f64) -> Self {
        let mut points = [0.0; 6];
        for (slope, pair) in points.iter_mut().zip(self.points().windows(2)) {
            *slope = (pair[1] - pair[0]) * self.degree as f64 / span;
        }
        Self { points, degree: self.degree.saturating_sub(1) }
    }

    /// An upper bound on the size of its values.
    pub fn bound(&self) -> f64 {
        self.points().iter().fold(0.0, |most, point| point.abs().max(most))
    }

    /// A part at which the value is outside `range`, if there is any.
    pub fn leaves(&self, range: Range) -> Option<f64> {
        self.leaves_within(range, Self::MAX_HALVINGS)
    }

    fn leaves_within(&self, range: Range, halvings: u32) -> Option<f64> {
        if self.points().iter().all(|&point| range.contains(point)) {
            None
        } else if !range.contains(self.start()) {
            Some(0.0)
        } else if !range.contains(self.end()) {
            Some(1.0)
        } else {
            let halvings = halvings.checked_sub(1)?;
            let (first, second) = self.split(0.5);
            let early = first.leaves_within(range, halvings).map(|part| part / 2.0);
            early.or_else(|| second.leaves_within(range, halvings).map(|part| 0.5 + part / 2.0))
        }
    }

    fn split(&self, part: f64) -> (Self, Self) {
        let (mut first, mut second) = (*self, *self);
        for round in 1..self.degree + 1 {
            for index in 0..self.degree + 1 - round {
                second.points[index] += (second.points[index + 1] - second.points[index]) * part;
            }
            first.points[round] = second.points[0];
        }
        (first, second)
    }
}

impl Curve {
    fn new(count: usize, joint: impl Fn(usize) -> Bezier) -> Self {
        let mut joints = [Bezier::default(); Joints::MAX_LEN];
        for (index, slot) in joints[..count].iter_mut().enumerate() {
            *slot = joint(index);
        }
        Self { joints, count }
    }

    pub fn line(from: &Joints, to: &Joints) -> Self {
        Self::new(from.len().min(to.len()), |joint| Bezier::new(&[from[joint], to[joint]]))
    }

    /// The parabola that passes `middle` halfway.
    pub fn arc(from: &Joints, middle: &Joints, to: &Joints) -> Self {
        let control = |joint: usize| 2.0 * middle[joint] - (from[joint] + to[joint]) / 2.0;
        Self::new(from.len(), |joint| Bezier::new(&[from[joint], control(joint), to[joint]]))
    }

    /// The quintic that passes six poses at even steps.
    pub fn through(poses: &[Joints; 6]) -> Self {
        /// Gives the inner control points from the six values, when divided by 1,200.
        const WEIGHTS: [[f64; 6]; 4] = [
            [-1540.0, 6000.0, -6000.0, 4000.0, -1500.0, 240.0],
            [1345.0, -7250.0, 14750.0, -11500.0, 4625.0, -770.0],
            [-770.0, 4625.0, -11500.0, 14750.0, -7250.0, 1345.0],
            [240.0, -1500.0, 4000.0, -6000.0, 6000.0, -1540.0],
        ];
        Self::new(poses[0].len(), |joint| {
            let values = poses.map(|pose| pose[joint]);
            let weighed =
                |row: [f64; 6]| row.iter().zip(values).map(|(weight, value)| weight * (value - values[0])).sum::<f64>();
            let [b, c, d, e] = WEIGHTS.map(|row| values[0] + weighed(row) / 1200.0);
            Bezier::new(&[values[0], b, c, d, e, values[5]])
        })
    }

    /// The curve between two waypoints: linear, cubic or quintic, by what both give. Their lists must be of one length.
    pub fn joining(from: &Waypoint, to: &Waypoint) -> Self {
        let span = to.seconds - from.seconds;
        let (Some(v0), Some(v1)) = (&from.velocities, &to.velocities) else {
            return Self::line(&from.positions, &to.positions);
        };
        Self::new(from.positions.len(), |joint| {
            let (start, end) = (from.positions[joint], to.positions[joint]);
            let (leaving, arriving) = (v0[joint] * span, v1[joint] * span);
            let (Some(a0), Some(a1)) = (&from.accelerations, &to.accelerations) else {
                return Bezier::new(&[start, start + leaving / 3.0, end - arriving / 3.0, end]);
            };
            let third = start + 0.4 * leaving + a0[joint] * span * span / 20.0;
            let fourth = end - 0.4 * arriving + a1[joint] * span * span / 20.0;
            Bezier::new(&[start, start + 0.2 * leaving, third, fourth, end - 0.2 * arriving, end])
        })
    }

    pub fn joints(&self) -> &[Bezier] {
        &self.joints[..self.count]
    }

    pub fn at(&self, part: f64) -> Joints {
        self.joints().iter().map(|joint| joint.at(part)).collect()
    }

    pub fn end(&self) -> Joints {
        self.joints().iter().map(Bezier::end).collect()
    }

    pub fn derivative(&self, span: f64) -> Self {
        Self::new(self.count, |joint| self.joints[joint].derivative(span))
    }

    pub fn bound(&self) -> f64 {
        self.joints().iter().map(Bezier::bound).fold(0.0, f64::max)
    }
}
