//! The joints' zeros, from what they read while the finger is on the sheet's dots.
//!
//! Only where the finger is counts. Its lean is too rough to use, and is asked for only so that the poses differ.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, dvec2};

use super::least_squares::{Solution, minimise};
use crate::model::{ArmModel, Joints, Point, SO101, so101, wrapped};
use crate::vision::sheet::{self, Dot};

/// How well a person puts the finger on a dot, in metres, and how well they keep the jaw outward.
const TOUCH_ERROR: f64 = 0.001;
const ROLL_ERROR: f64 = 10f64.to_radians();
/// How far a zero usually is from where a full sweep puts it.
const ZERO_ERROR: f64 = 10f64.to_radians();
/// How well the base is stood on its outline, in metres.
const PLACING_ERROR: f64 = 0.001;
/// The same while the scale is unknown: the outline of a sheet at the wrong scale does not fit the base.
const PLACING_ERROR_AT_ANY_SCALE: f64 = 0.005;
const SCALE_ERROR: f64 = 0.2;
/// How many metres a touch may be from where the others put it before it disagrees with them.
const DISAGREES: f64 = 0.005;
/// The distance at which a touch counts half, so that a wrong one cannot pull the fit to itself.
const ROBUST_SCALE: f64 = 0.003;
/// The scale error at which a sheet counts as misprinted: three times the uncertainty that the touches leave.
const WRONG_SCALE: f64 = 0.015;
/// The largest fit error, in metres, and the largest zero that a real SO-101 has.
const MAX_ERROR: f64 = 0.004;
const MAX_ZERO: f64 = 35f64.to_radians();

#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub dot: Dot,
    pub joints: Joints,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ZeroFit {
    pub zero: [f64; 5],
    /// Where the sheet's origin lies.
    pub origin: Point,
    /// The root mean square of the distances between finger and dot.
    pub error: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Fits(ZeroFit),
    /// The touch with this index is this many metres from where the others put it.
    Disagrees(usize, f64),
    /// The sheet's size, as a share of the right one.
    WrongScale(f64),
    /// The touches do not come from an SO-101 on this sheet.
    Nonsense,
}

/// The five zeros, the sheet's shift in x and y, and its scale.
struct Guess<'a>(&'a [f64]);

impl Guess<'_> {
    fn model(&self) -> ArmModel {
        SO101.with_zero(&self.0[..5])
    }

    fn shift(&self) -> DVec2 {
        dvec2(self.0[5], self.0[6])
    }

    fn scale(&self) -> f64 {
        self.0.get(7).copied().unwrap_or(1.0)
    }

    fn residual(&self, touch: &Touch, table_z: f64) -> Point {
        let dot = sheet::middle() + (touch.dot.position() - sheet::middle()) * self.scale() + self.shift();
        self.model().finger_end(&touch.joints) - dot.extend(table_z)
    }
}

pub fn fit_zeros(touches: &[Touch], table_z: f64) -> Verdict {
    let residuals = |fit: &Solution| {
        Vec::from_iter(touches.iter().map(|touch| Guess(&fit.values).residual(touch, table_z).length()))
    };
    // With the scale left open, since at the wrong one every touch would disagree.
    let mut open = solve(touches, &vec![1.0; touches.len()], table_z, true);
    for _ in 0..6 {
        let weight = |residual: f64| (1.0 + (residual / ROBUST_SCALE).powi(2)).sqrt().recip();
        open = open
            .and_then(|fit| solve(touches, &Vec::from_iter(residuals(&fit).into_iter().map(weight)), table_z, true));
    }
    let Some(open) = open else { return Verdict::Nonsense };
    let disagreeing =
        Vec::from_iter(residuals(&open).into_iter().enumerate().filter(|&(_, residual)| residual > DISAGREES));
    if let Some(&(index, residual)) = disagreeing.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
        return if disagreeing.len() * 3 > touches.len() {
            Verdict::Nonsense
        } else {
            Verdict::Disagrees(index, residual)
        };
    }
    let scale = Guess(&open.values).scale();
    if (scale - 1.0).abs() > WRONG_SCALE {
        return if (scale - 1.0).abs() <= 2.0 * SCALE_ERROR { Verdict::WrongScale(scale) } else { Verdict::Nonsense };
    }
    let Some(fit) = solve(touches, &vec![1.0; touches.len()], table_z, false) else { return Verdict::Nonsense };
    let error = (residuals(&fit).iter().map(|residual| residual * residual).sum::<f64>() / touches.len() as f64).sqrt();
    let (zero, origin) = (Guess(&fit.values).model().zero, Guess(&fit.values).shift().extend(table_z));
    let is_sane = error <= MAX_ERROR && zero[..4].iter().all(|zero| zero.abs() <= MAX_ZERO);
    let fit = ZeroFit { zero: std::array::from_fn(|joint| zero[joint]), origin, error };
    if is_sane { Verdict::Fits(fit) } else { Verdict::Nonsense }
}

fn solve(touches: &[Touch], weights: &[f64], table_z: f64, scale_is_open: bool) -> Option<Solution> {
    // The jaw was kept outward, which is where the URDF's roll is zero.
    let held_at = -touches.iter().map(|touch| DVec2::from_angle(touch.joints[4])).sum::<DVec2>().to_angle();
    let mut usual = so101::swept().zero;
    // Whoever calibrated the servos chose roll's zero by eye, often a quarter turn from the URDF's.
    usual[4] = (held_at / FRAC_PI_2).round() * FRAC_PI_2;
    let placing_error = if scale_is_open { PLACING_ERROR_AT_ANY_SCALE } else { PLACING_ERROR };
    let residuals = |values: &[f64]| {
        let guess = Guess(values);
        let residuals = touches
            .iter()
            .zip(weights)
            .flat_map(|(touch, weight)| (guess.residual(touch, table_z) * weight / TOUCH_ERROR).to_array());
        let zeros = values.iter().zip(usual.iter()).map(|(zero, usual)| (zero - usual) / ZERO_ERROR);
        // A person who holds the roll wrong does so at every dot, so all of them count as one.
        let roll = wrapped(values[4] - held_at) / ROLL_ERROR;
        let sheet = (guess.shift() / placing_error).to_array().into_iter().chain([(guess.scale() - 1.0) / SCALE_ERROR]);
        Some(residuals.chain(zeros).chain([roll]).chain(sheet).collect())
    };
    minimise(&[&usual[..], &[0.0, 0.0], if scale_is_open { &[1.0] } else { &[] }].concat(), &residuals)
}
