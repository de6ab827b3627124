//! Fits parameters to residuals that are given as a plain function.

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::storage::Owned;
use nalgebra::{DMatrix, DVector, Dyn};

/// The step for the numerical Jacobian. Every parameter here is of the order of a metre or a radian.
const STEP: f64 = 1e-7;

pub struct Solution {
    pub values: Vec<f64>,
    /// Each value's standard deviation, for residuals that are in standard deviations.
    pub deviations: Vec<f64>,
    /// The sum of the residuals' squares.
    pub cost: f64,
}

struct Problem<'a> {
    residuals: &'a dyn Fn(&[f64]) -> Option<Vec<f64>>,
    values: DVector<f64>,
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Problem<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, values: &DVector<f64>) {
        self.values.copy_from(values);
    }

    fn params(&self) -> DVector<f64> {
        self.values.clone()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        (self.residuals)(self.values.as_slice()).map(DVector::from_vec)
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let here = self.residuals()?;
        let column = |index: usize| {
            let mut stepped = self.values.clone();
            stepped[index] += STEP;
            Some((DVector::from_vec((self.residuals)(stepped.as_slice())?) - &here) / STEP)
        };
        Some(DMatrix::from_columns(&(0..self.values.len()).map(column).collect::<Option<Vec<_>>>()?))
    }
}

/// Minimises the sum of squares, beginning at `start`. `residuals` gives `None` for values that make no sense.
pub fn minimise(start: &[f64], residuals: &dyn Fn(&[f64]) -> Option<Vec<f64>>) -> Option<Solution> {
    let problem = Problem { residuals, values: DVector::from_column_slice(start) };
    let (problem, _) = LevenbergMarquardt::new().with_tol(1e-9).with_patience(20).minimize(problem);
    let (cost, jacobian) = (problem.residuals()?.norm_squared(), problem.jacobian()?);
    let covariance = jacobian.tr_mul(&jacobian).cholesky()?.inverse();
    let deviations = covariance.diagonal().iter().map(|variance| variance.sqrt()).collect();
    cost.is_finite().then(|| Solution { values: problem.values.as_slice().to_vec(), deviations, cost })
}
