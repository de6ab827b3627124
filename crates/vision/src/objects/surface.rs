//! The look of a flat surface, such as the table: its hue, the light that falls on it, and its grain.

use glam::{DVec2, IVec2};
use nalgebra::{SMatrix, SVector};

use super::canvas::{Canvas, Rgb};
use super::colour::{HUE_NOISE, Hue, quantile};

/// The terms of a cubic in the picture's two coordinates, which follows a lamp's falloff and a lens's dark corners.
type Terms = SVector<f64, 10>;

/// The most samples to fit.
const MAX_SAMPLES: usize = 1500;
/// A sample whose hue is further than this angle from the typical one is of something else.
const STRAY_HUE: f32 = 0.12;
/// Each round of the fit keeps the samples within this factor of the last, as a logarithm. Shadows are darker still.
const ROUNDS: [f64; 3] = [0.4, 0.3, 0.3];
/// Even a plain surface strays this far from the fit: in the logarithm of its brightness, and in the angle of its hue.
const LEAST_GRAIN: (f32, f32) = (0.035, 0.025);
/// The grain's whole spread, as a multiple of the spread of four samples in five.
const TAILS: f32 = 2.1;

pub struct Surface {
    pub hue: Hue,
    /// The angle by which its hue varies.
    pub hue_spread: f32,
    /// The factor by which it may be lighter or darker than [`Self::brightness`].
    pub grain: f32,
    light: Terms,
    size: DVec2,
}

impl Surface {
    /// Fits pixels of which most show the surface. Fewer than half may be in shadow.
    pub fn fit(canvas: &Canvas, pixels: &[IVec2]) -> Option<Self> {
        let pixels = pixels.iter().step_by(pixels.len() / MAX_SAMPLES + 1);
        let (colours, size): (Vec<Rgb>, _) = (pixels.clone().map(|&at| canvas.colour(at)).collect(), canvas.size());
        let (hue, size) = (Hue::typical(&colours), size.as_dvec2());
        let level = |colour: Rgb| f64::from(hue.brightness(colour).max(1.0).ln());
        let alike = pixels.zip(colours).filter(|(_, colour)| hue.fits(*colour, STRAY_HUE));
        let samples: Vec<_> = alike.map(|(&at, colour)| (terms(at, size), level(colour), colour)).collect();
        let mut light = Terms::zeros();
        light[0] = quantile(samples.iter().map(|sample| sample.1 as f32), 0.65)?.into();
        let near = |light: Terms, limit: f64| samples.iter().filter(move |it| (it.0.dot(&light) - it.1).abs() < limit);
        for limit in ROUNDS {
            // The damping keeps the fit level where there are no samples.
            let (mut normal, mut pull) = (SMatrix::<f64, 10, 10>::identity() * 0.05, Terms::zeros());
            for (terms, level, _) in near(light, limit) {
                let error = level - terms.dot(&light);
                let weight = 1.0 / (1.0 + (error * 2.0 / limit).powi(2)).powi(2);
                normal += terms * weight * terms.transpose();
                pull += terms * weight * error;
            }
            light += normal.cholesky()?.solve(&pull);
        }
        let lit = || near(light, ROUNDS[0]);
        let grain = quantile(lit().map(|(terms, level, _)| (level - terms.dot(&light)).abs() as f32), 0.8)?;
        let angle = |colour: Rgb| (hue.distance(colour) - HUE_NOISE / TAILS) / colour.length().max(1.0);
        let hue_spread = (TAILS * quantile(lit().map(|sample| angle(sample.2)), 0.8)?).max(LEAST_GRAIN.1);
        Some(Self { hue, hue_spread, grain: (TAILS * grain).max(LEAST_GRAIN.0).exp(), light, size })
    }

    /// How bright it is at a pixel, where no shadow falls.
    pub fn brightness(&self, at: IVec2) -> f32 {
        (terms(at, self.size).dot(&self.light) as f32).exp()
    }
}

fn terms(at: IVec2, size: DVec2) -> Terms {
    let DVec2 { x, y } = at.as_dvec2() / size * 2.0 - 1.0;
    Terms::from([1.0, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y])
}
