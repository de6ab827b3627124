//! An object that has been fitted to the picture, and how well it explains it.

use glam::{IVec2, Mat4, Vec4};
use reins_model::{Object, Shape};

use super::canvas::{Rgb, pixels};
use super::colour::{Hue, quantile, word};
use super::edges::{Slack, Support, refine};
use super::guesses::KNOWN;
use super::label::Label;
use super::labels::{Labels, Role, SAME_HUE};
use super::solid::Solid;

/// About how many pixels of an object are compared.
const SAMPLES: f64 = 700.0;
/// How far a pixel's brightness may be from its face's: in grey levels, and as a share of it.
const SHADING: (f32, f32) = (14.0, 0.1);
/// What a pixel takes off the gain if it is hidden. Without it, a thing would grow behind others.
const HIDDEN_COST: f64 = 0.05;
/// With no more of its edges than this, a fit is not worth comparing pixel by pixel.
const HOPELESS: f64 = 0.35;
/// A fit of less than this quality may have mistaken its edges, and so its height.
const SURE: f64 = 0.65;
/// The standard deviation of a height that is wholly mistaken, in metres.
const MISTAKEN: f64 = 0.015;
/// The standard deviation of a place that costs no confidence, in metres.
const WELL_PLACED: f64 = 0.003;
/// A thing that is first seen with more of its outline along the arm than this has at most that confidence.
const MAX_MASKED: f64 = 0.15;
const MASKED_CONFIDENCE: f64 = 0.45;
/// A thing that is lower than this is flat.
const FLAT: f64 = 0.007;
/// The least relief that a ball has.
const BALL_RELIEF: f64 = 0.25;
/// A ball that is wider than this is more likely a cup.
const LARGE_BALL: f64 = 0.06;
/// The widest cup, with a margin.
const LONGEST: f64 = 0.12;
/// The factor against a thin fit. Any one face of a thing is a perfect flat patch, and to miss a thing is worse.
const THIN_DISFAVOUR: f64 = 0.6;
/// The most of a whole thing's outline that may border on its own colour, and what such a border takes off the merit.
const MAX_SPILL: f64 = 0.2;
const SPILL_COST: f64 = 0.7;

#[derive(Clone, Debug)]
pub struct Fit {
    pub object: Object,
    pub hue: Hue,
    pub slack: Slack,
    pub support: Support,
    /// The share of its visible pixels that look as they should.
    pub purity: f64,
    /// The pixels that it explains, less those that contradict it.
    pub gain: f64,
    /// How much its brightness varies with the way that it faces, as a share of the brightest. A shadow's does not.
    pub relief: f64,
}

/// A pixel inside an object's outline.
struct Sample {
    role: Role,
    brightness: f32,
    /// The surface's normal and a 1. Under distant lights, brightness is nearly linear in these.
    facing: Vec4,
    is_marker: bool,
}

impl Sample {
    fn is_level(&self) -> bool {
        self.facing.z > 0.999
    }
}

impl Fit {
    pub fn new(labels: &Labels, start: &Object, hue: Hue, slack: Slack) -> Self {
        let (object, support) = refine(labels, start, hue, slack);
        let (purity, gain, relief) =
            if support.share > HOPELESS { compare(labels, &object, hue) } else { (0.0, 0.0, 0.0) };
        Self { object, hue, slack, support, purity, gain, relief }
    }

    /// The same for a guess that came from no region, so that its hue has to be read from the picture.
    pub fn of_guess(labels: &Labels, start: &Object, slack: Slack) -> Self {
        Self::new(labels, start, Hue::typical(&colours(labels, start)), slack)
    }

    pub fn quality(&self) -> f64 {
        self.support.share * self.purity
    }

    /// What rival fits are ranked by. One large shape over two things gains more than either, but fits far worse.
    pub fn merit(&self) -> f64 {
        let thickness = (self.object.size.min_element() / (2.0 * FLAT)).clamp(THIN_DISFAVOUR, 1.0);
        let likeness = match self.object.shape {
            // A cup has a cylinder's outline, so it is its inner edges that count for it or against it.
            Shape::Cup => 0.7 + 1.5 * self.support.lining,
            // A cup that the picture's edge cuts off shades like a ball, and a ball that large is rare.
            Shape::Ball if self.object.size.x > LARGE_BALL && self.support.in_view < 0.8 => 0.3,
            // A ball has that outline too, from above, but it is never evenly lit.
            Shape::Ball => (self.relief / BALL_RELIEF).clamp(0.3, 1.0),
            Shape::Box | Shape::Cylinder => 1.0,
        };
        self.quality().powi(2) * self.gain * thickness * likeness * (1.0 - SPILL_COST * self.support.spill)
    }

    pub fn confidence(&self) -> f64 {
        self.quality() * self.support.in_view.sqrt()
    }

    /// Whether nothing of its own colour lies just outside it. A shadow's edge on a top can pass for the top's.
    pub fn is_whole(&self) -> bool {
        self.support.spill < MAX_SPILL
    }

    /// Whether it is hardly more than one face.
    pub fn is_thin(&self) -> bool {
        self.object.size.min_element() < FLAT
    }

    /// Whether it is a stain, a sticker or a shadow.
    pub fn is_flat(&self) -> bool {
        self.object.size.z + self.support.height_deviation < FLAT
    }

    /// Whether it is a corner of the floor: longer than anything that the arm handles, and mostly out of view.
    pub fn is_floor(&self) -> bool {
        self.object.size.x.max(self.object.size.y) > LONGEST && self.support.in_view < 0.5
    }

    /// The object with its colour, its confidence and the error in its height.
    pub fn described(&self, labels: &Labels) -> Object {
        let mut own = colours(labels, &self.object);
        own.retain(|&colour| self.hue.fits(colour, SAME_HUE));
        let lit = quantile(own.iter().map(|colour| colour.length()), 0.85).unwrap_or(0.0);
        let colour = own.iter().filter(|colour| colour.length() >= lit).map(|&colour| colour.extend(1.0)).sum::<Vec4>();
        let colour = if own.is_empty() { self.object.colour } else { word(Rgb::from_vec4(colour / colour.w)) };
        let doubt = (1.0 - self.quality() / SURE).max(0.0) + (1.0 - self.support.in_view / SURE).max(0.0);
        let height_error = 2.0 * (self.support.height_deviation + doubt * self.slack.size.min(MISTAKEN));
        let height_error = height_error.max(self.object.height_error);
        // What shows of a half-hidden thing fits a smaller one perfectly, or a taller one nearer to the camera.
        let confidence = self.confidence() * (WELL_PLACED / self.support.place_deviation).min(1.0);
        let is_masked = self.support.masked > MAX_MASKED && self.slack.place > KNOWN.place;
        let confidence = if is_masked { confidence.min(MASKED_CONFIDENCE) } else { confidence };
        Object { colour, height_error, confidence, ..self.object.clone() }
    }
}

/// Calls `visit` on a sample of the pixels inside an object's outline. Gives how many pixels each stands for.
fn sample(labels: &Labels, object: &Object, mut visit: impl FnMut(IVec2, Vec4)) -> f64 {
    let (solid, (first, last)) = (Solid::new(object, labels.canvas.eye), labels.canvas.around_object(object));
    let step = ((last.as_dvec2() - first.as_dvec2()).element_product() / SAMPLES).sqrt().max(1.0).round();
    for at in pixels(first, last, step as usize) {
        if let Some((_, normal)) = solid.hit(labels.canvas.ray(at.as_dvec2())) {
            visit(at, normal.as_vec3().extend(1.0));
        }
    }
    step * step
}

/// A sample of the colours inside an object's outline that are not the ground's.
fn colours(labels: &Labels, object: &Object) -> Vec<Rgb> {
    let mut colours = Vec::new();
    sample(labels, object, |at, _| colours.extend(labels.is_unexplained(at).then(|| labels.canvas.colour(at))));
    colours
}

/// An object's purity, gain and relief, if it is of one colour and each face is evenly lit.
fn compare(labels: &Labels, object: &Object, hue: Hue) -> (f64, f64, f64) {
    let mut samples = Vec::new();
    let area = sample(labels, object, |at, facing| {
        let (brightness, is_marker) = (hue.brightness(labels.canvas.colour(at)), labels.at(at) == Label::Marker);
        samples.push(Sample { role: labels.role(at, hue), brightness, facing, is_marker });
    });
    let light = lighting(&samples);
    let (mut gain, mut faults, mut seen) = (0.0, 0.0, 0.0);
    for sample in &samples {
        let is_shaded_well = if sample.is_marker { sample.is_level() } else { misfit(sample, light) < 1.0 };
        let (gained, fault) = match (sample.role, is_shaded_well) {
            (Role::Own, true) => (1.0, 0.0),
            // A shadow may fall on it, and a cup casts one into itself.
            (Role::Own, false) if object.shape == Shape::Cup => (0.85, 0.15),
            (Role::Own, false) => (0.7, 0.33),
            (Role::Doubtful, true) => (0.5, 0.0),
            (Role::Doubtful, false) => (-0.3, 0.6),
            (Role::Blending, true) => (-HIDDEN_COST, 0.0),
            (Role::Blending | Role::Ground, _) => (-1.0, 1.0),
            (Role::Other | Role::Unseen, _) => {
                gain -= HIDDEN_COST;
                continue;
            }
        };
        (gain, faults, seen) = (gain + gained, faults + fault, seen + 1.0);
    }
    let is_shown =
        |it: &&Sample| matches!(it.role, Role::Own | Role::Doubtful) || (it.role == Role::Blending && it.is_level());
    let shown = samples.iter().filter(is_shown);
    let shade = |share| quantile(shown.clone().map(|sample| light.dot(sample.facing)), share).unwrap_or(1.0);
    let (dark, bright) = (shade(0.05), shade(0.95));
    ((seen - faults) / f64::max(seen, 1.0), gain * area, ((bright - dark) / bright.max(1.0)).into())
}

/// How far a pixel's brightness is from what the light would give it, in tolerances.
fn misfit(sample: &Sample, light: Vec4) -> f32 {
    let expected = light.dot(sample.facing);
    (sample.brightness - expected).abs() / (SHADING.0 + SHADING.1 * expected.abs())
}

/// The light that best gives the pixels' brightness from the way that they face.
fn lighting(samples: &[Sample]) -> Vec4 {
    (0..3).fold(Vec4::ZERO, |light, round| {
        let (mut normal, mut pull) = (Mat4::IDENTITY * 0.01, Vec4::ZERO);
        for sample in samples.iter().filter(|sample| !sample.is_marker) {
            let trust = match sample.role {
                Role::Own => 1.0,
                Role::Doubtful | Role::Blending => 0.3,
                _ => continue,
            };
            let weight = if round == 0 { trust } else { trust / (1.0 + misfit(sample, light).powi(2)) };
            let (facing, weighted) = (sample.facing, sample.facing * weight);
            normal += Mat4::from_cols(weighted * facing.x, weighted * facing.y, weighted * facing.z, weighted);
            pull += weighted * sample.brightness;
        }
        normal.inverse() * pull
    })
}
