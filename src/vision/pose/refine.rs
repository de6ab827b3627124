//! Moves a pose until the corners fall where they were seen (Levenberg-Marquardt).

use glam::{DAffine3, DQuat, DVec2, DVec3};

use super::{Fit, Intrinsics, marker_corners};

type Pose = (DQuat, DVec3);
/// How far each corner is off, in x and in y.
type Misses = [f64; 8];

#[derive(Clone, Copy)]
pub enum Freedom {
    /// About an axis through the marker's middle.
    Turn(DVec3),
    Shift(DVec3),
}

impl Freedom {
    fn moved(self, (turn, place): Pose, amount: f64) -> Pose {
        match self {
            Self::Turn(axis) => (DQuat::from_axis_angle(axis, amount) * turn, place),
            Self::Shift(direction) => (turn, place + direction * amount),
        }
    }
}

pub fn fit(lens: &Intrinsics, seen: &[DVec2; 4], size: f64, mut pose: Pose, freedoms: &[Freedom]) -> Option<Fit> {
    const NUDGE: f64 = 1e-7;
    let corners = marker_corners(size);
    let misses_at = |(turn, place): Pose| {
        let mut misses: Misses = [0.0; 8];
        for ((corner, seen), miss) in corners.iter().zip(seen).zip(misses.chunks_exact_mut(2)) {
            (lens.project(turn * *corner + place)? - *seen).write_to_slice(miss);
        }
        Some(misses)
    };
    let mut misses = misses_at(pose)?;
    let mut damping = 1e-4;
    for _ in 0..40 {
        let slope = |freedom: &Freedom| {
            let nudged = misses_at(freedom.moved(pose, NUDGE))?;
            Some(std::array::from_fn(|index| (nudged[index] - misses[index]) / NUDGE))
        };
        let slopes: Vec<Misses> = freedoms.iter().map(slope).collect::<Option<_>>()?;
        let amounts = step(&slopes, &misses, damping);
        let tried = freedoms.iter().zip(amounts).fold(pose, |pose, (freedom, amount)| freedom.moved(pose, amount));
        let (after, before) = (misses_at(tried), dot(&misses, &misses));
        let gain = after.map_or(f64::NEG_INFINITY, |after| before - dot(&after, &after));
        match after {
            Some(after) if gain > 0.0 => (pose, misses, damping) = (tried, after, damping / 5.0),
            _ => damping *= 10.0,
        }
        if gain.abs() < 1e-9 {
            break;
        }
    }
    let error = (dot(&misses, &misses) / 4.0).sqrt();
    error.is_finite().then(|| Fit { pose: DAffine3::from_rotation_translation(pose.0.normalize(), pose.1), error })
}

fn dot(a: &Misses, b: &Misses) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Solves the damped normal equations. They are positive definite, so elimination needs no pivoting.
fn step(slopes: &[Misses], misses: &Misses, damping: f64) -> Vec<f64> {
    let count = slopes.len();
    let equation = |slope| slopes.iter().chain([misses]).map(|other| dot(slope, other)).collect();
    let mut rows: Vec<Vec<f64>> = slopes.iter().map(equation).collect();
    rows.iter_mut().enumerate().for_each(|(index, row)| row[index] *= 1.0 + damping);
    for index in 0..count {
        let pivot: Vec<f64> = rows[index].iter().map(|value| value / rows[index][index]).collect();
        for row in &mut rows {
            let factor = row[index];
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        rows[index] = pivot;
    }
    rows.iter().map(|row| -row[count]).collect()
}
