//! Moves a pose until the corners fall where they were seen (Levenberg-Marquardt).

use glam::{DAffine3, DQuat, DVec2, DVec3};
use nalgebra::{DMatrix, DVector};

use super::{Fit, Intrinsics, marker_corners};

type Pose = (DQuat, DVec3);
/// How far each corner is off, in x and in y.
type Residuals = DVector<f64>;

#[derive(Clone, Copy)]
pub enum Freedom {
    /// A turn about an axis through the marker's middle.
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
    let residuals_at = |(turn, place): Pose| {
        let mut residuals = Residuals::zeros(8);
        for ((corner, seen), residual) in corners.iter().zip(seen).zip(residuals.as_mut_slice().chunks_exact_mut(2)) {
            (lens.project(turn * *corner + place)? - *seen).write_to_slice(residual);
        }
        Some(residuals)
    };
    let mut residuals = residuals_at(pose)?;
    let mut damping = 1e-4;
    for _ in 0..40 {
        let column = |freedom: &Freedom| Some((residuals_at(freedom.moved(pose, NUDGE))? - &residuals) / NUDGE);
        let jacobian = DMatrix::from_columns(&freedoms.iter().map(column).collect::<Option<Vec<_>>>()?);
        let mut normal = jacobian.tr_mul(&jacobian);
        normal.set_diagonal(&(normal.diagonal() * (1.0 + damping)));
        let Some(amounts) = normal.cholesky().map(|normal| -normal.solve(&jacobian.tr_mul(&residuals))) else { break };
        let tried = freedoms.iter().zip(&amounts).fold(pose, |pose, (freedom, &amount)| freedom.moved(pose, amount));
        let (after, before) = (residuals_at(tried), residuals.norm_squared());
        let gain = after.as_ref().map_or(f64::NEG_INFINITY, |after| before - after.norm_squared());
        match after {
            Some(after) if gain > 0.0 => (pose, residuals, damping) = (tried, after, damping / 5.0),
            _ => damping *= 10.0,
        }
        if gain.abs() < 1e-9 {
            break;
        }
    }
    let error = residuals.norm() / 2.0;
    error.is_finite().then(|| Fit { pose: DAffine3::from_rotation_translation(pose.0.normalize(), pose.1), error })
}
