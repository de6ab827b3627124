//! What the picture would show if nothing stood on the table.

use std::ops::Range;

use glam::IVec2;

use super::canvas::{Canvas, pixels};
use super::colour::quantile;
use super::label::Label;
use super::print::{Print, Sheet};
use super::surface::Surface;
use super::{Clues, shadow};

/// Ink is at most this bright beside paper. Otherwise the sheet is not there.
const MAX_INK: f32 = 0.45;
/// How much brighter than most ink some of it may be, as a share of the paper's brightness.
const INK_SPREAD: f32 = 0.07;
/// No shadow is darker than this share of the light, unless the arm's own shows that it is.
const DEEPEST_SHADOW: f32 = 0.22;
/// A change across a pixel of more than this many grey levels is the edge of some print.
const PRINT_CONTRAST: f32 = 20.0;
/// How far JPEG's blur of colours may take a pixel at an edge of the print, in grey levels.
const BLEED: f32 = 14.0;
/// How far a sensor's noise may take a pixel beyond the grain, in grey levels.
const NOISE: f32 = 3.0;
/// With less than this share of the table clear of the arm, what is left is as likely to be a thing.
const MIN_OPEN: f64 = 0.1;

pub struct Background<'a> {
    canvas: &'a Canvas,
    table: Surface,
    /// The sheet, its paper, and the share of the paper's brightness that its ink stays below.
    sheet: Option<(Sheet, Surface, f32)>,
    /// The share of the light that is left in a shadow. Empty if the arm casts none.
    shadow: Range<f32>,
}

impl<'a> Background<'a> {
    /// Learns it from a sample of the pixels in which the table may show. `label` calls those `Ground`.
    pub fn learn(canvas: &'a Canvas, clues: &Clues, label: impl Fn(IVec2) -> Label) -> Option<Self> {
        let samples = pixels(IVec2::ONE, canvas.size() - 1, 4).filter(|&at| label(at) < Label::Far);
        let (open, masked): (Vec<IVec2>, Vec<IVec2>) = samples.partition(|&at| label(at) == Label::Ground);
        if (open.len() as f64) < MIN_OPEN * (open.len() + masked.len()) as f64 {
            return None;
        }
        let showing = |sheet: &Sheet, print: Print| -> Vec<IVec2> {
            open.iter().copied().filter(|at| sheet.at(canvas.on_table(at.as_dvec2())) == print).collect()
        };
        let sheet = Sheet::locate(canvas, clues.sheet).and_then(|sheet| {
            let mut blank = [Print::Paper, Print::Either].map(|print| showing(&sheet, print)).concat();
            blank.retain(|&at| canvas.contrast(at) < PRINT_CONTRAST);
            let paper = Surface::fit(canvas, &blank)?;
            let share = |at: IVec2| paper.hue.brightness(canvas.colour(at)) / paper.brightness(at);
            let ink = quantile(showing(&sheet, Print::Ink).into_iter().map(share), 0.5)?;
            (ink < MAX_INK).then_some((sheet, paper, ink * 1.3 + INK_SPREAD))
        });
        let bare = sheet.as_ref().map(|(sheet, ..)| showing(sheet, Print::Table)).filter(|bare| !bare.is_empty());
        let table = Surface::fit(canvas, bare.as_ref().unwrap_or(&open))?;
        let background = Self { canvas, table, sheet, shadow: 0.0..0.0 };
        let shadow =
            shadow::depth(canvas, clues.arm, |at| (label(at) == Label::Ground).then(|| background.light(at))?);
        Some(Self { shadow: shadow.unwrap_or_default(), ..background })
    }

    /// What labels the pixels near this one. The light changes too slowly to be worked out for each.
    pub fn labeller(&self, near: IVec2) -> impl Fn(IVec2) -> Label {
        let table_light = self.table.brightness(near);
        let paper_light = std::cell::OnceCell::new();
        move |at| {
            let (print, on_table) = (self.print(at), || self.compare(&self.table, table_light, at).0);
            let Some((_, paper, ink)) = self.sheet.as_ref().filter(|_| print != Print::Table) else {
                return on_table();
            };
            let light = *paper_light.get_or_init(|| paper.brightness(near));
            let (label, share) = self.compare(paper, light, at);
            let colour = self.canvas.colour(at);
            let is_neutral = || paper.hue.distance(colour) < BLEED || paper.hue.fits(colour, 2.0 * paper.hue_spread);
            let is_mixture = || {
                let [from, to] = [self.table.hue.colour(table_light), paper.hue.colour(light)];
                let share = ((colour - from).dot(to - from) / from.distance_squared(to).max(1.0)).clamp(0.0, 1.0);
                colour.distance(from.lerp(to, share)) < BLEED
            };
            let is_edge = || self.canvas.contrast(at) > PRINT_CONTRAST;
            match print {
                Print::Ink | Print::Either if share < *ink && is_neutral() => Label::Ground,
                Print::Ink => label.max(Label::Dim),
                // Nothing outshines the paper, whatever the fit of the light says.
                Print::Paper | Print::Either if share > 1.0 && is_neutral() => Label::Ground,
                Print::Either if label != Label::Ground && is_neutral() && is_edge() => Label::Ground,
                Print::Border if is_mixture() => Label::Ground,
                Print::Border => label.min(on_table()),
                _ => label,
            }
        }
    }

    fn print(&self, at: IVec2) -> Print {
        self.sheet.as_ref().map_or(Print::Table, |(sheet, ..)| sheet.at(self.canvas.on_table(at.as_dvec2())))
    }

    /// A pixel's label if it should show this surface, and its share of the surface's brightness.
    fn compare(&self, surface: &Surface, light: f32, at: IVec2) -> (Label, f32) {
        let colour = self.canvas.colour(at);
        let share = surface.hue.brightness(colour) / light;
        let grain = surface.grain + NOISE / light;
        let is_off_hue = !surface.hue.fits(colour, surface.hue_spread);
        // Just beyond the grain may still be grain.
        let is_streak = || share * grain > 1.0 && surface.hue.fits(colour, 1.6 * surface.hue_spread);
        let label = if share > grain * grain || (is_off_hue && !is_streak()) {
            Label::Thing
        } else if share > grain || is_off_hue {
            Label::Dim
        } else if share * grain > 1.0 {
            Label::Ground
        } else if (self.shadow.start / surface.grain.sqrt()..self.shadow.end * surface.grain.sqrt()).contains(&share) {
            Label::Shadow
        } else if share > DEEPEST_SHADOW {
            Label::Dim
        } else {
            Label::Thing
        };
        (label, share)
    }

    /// The share of the light at a pixel that shows blank ground, or something of its hue.
    fn light(&self, at: IVec2) -> Option<f32> {
        let surface = match (self.print(at), &self.sheet) {
            (Print::Table, _) => &self.table,
            (Print::Paper, Some((_, paper, _))) => paper,
            _ => return None,
        };
        let (label, share) = self.compare(surface, surface.brightness(at), at);
        (label != Label::Thing).then(|| if label == Label::Ground { 1.0 } else { share })
    }
}
