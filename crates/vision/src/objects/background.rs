//! What the picture would show if nothing stood on the table.

use std::ops::Range;

use glam::{DVec3, IVec2, Vec3Swizzles};

use super::canvas::{Canvas, nearest, pixels};
use super::colour::quantile;
use super::labels::Label;
use super::print::{Print, Sheet};
use super::surface::Surface;
use super::{Clues, Occluder};

/// Ink is at most this bright beside paper. Otherwise the sheet is not there.
const MAX_INK: f32 = 0.45;
/// How much brighter than most ink some of it may be, as a share of the paper's brightness.
const INK_SPREAD: f32 = 0.07;
/// No shadow is darker than this share of the light, unless the arm's own shows that it is.
const DEEPEST_SHADOW: f32 = 0.22;
/// A change across a pixel of more than this share of the paper's brightness is the edge of some print.
const PRINT_CONTRAST: f32 = 0.08;
/// The light may lean this far: 12 steps of 0.1 each way, in metres aside for each metre down.
const LIGHT_STEPS: (i32, f64) = (12, 0.1);
/// The fewest points of the arm whose shadows must be seen.
const MIN_SHADOWS: usize = 8;
/// How much lighter or darker than most of the arm's shadow another may be.
const SHADOW_SPREAD: f32 = 1.05;

pub struct Background<'a> {
    canvas: &'a Canvas,
    table: Surface,
    /// The sheet, its paper, and the share of the paper's brightness that its ink stays below.
    sheet: Option<(Sheet, Surface, f32)>,
    /// The share of the light that is left in a shadow. Empty if the arm casts none.
    shadow: Range<f32>,
}

impl<'a> Background<'a> {
    /// Learns it from a sample of the pixels in which the table may show. `is_open` tells those.
    pub fn learn(canvas: &'a Canvas, clues: &Clues, is_open: impl Fn(IVec2) -> bool) -> Option<Self> {
        let open: Vec<IVec2> = pixels(IVec2::ONE, canvas.size() - 1, 4).filter(|&at| is_open(at)).collect();
        let showing = |sheet: &Sheet, print: Print| -> Vec<IVec2> {
            open.iter().copied().filter(|at| sheet.at(canvas.on_table(at.as_dvec2())) == print).collect()
        };
        let sheet = Sheet::locate(canvas, clues.sheet).and_then(|sheet| {
            let paper = Surface::fit(canvas, &showing(&sheet, Print::Paper))?;
            let share = |at: IVec2| paper.hue.brightness(canvas.colour(at)) / paper.brightness(at);
            let ink = quantile(showing(&sheet, Print::Ink).into_iter().map(share), 0.5)?;
            (ink < MAX_INK).then_some((sheet, paper, ink * 1.3 + INK_SPREAD))
        });
        let bare = sheet.as_ref().map(|(sheet, ..)| showing(sheet, Print::Table)).filter(|bare| !bare.is_empty());
        let table = Surface::fit(canvas, bare.as_ref().unwrap_or(&open))?;
        let background = Self { canvas, table, sheet, shadow: 0.0..0.0 };
        Some(Self { shadow: background.arms_shadow(clues.arm, is_open).unwrap_or(0.0..0.0), ..background })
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
            let is_neutral = || paper.hue.fits(self.canvas.colour(at), 2.0 * paper.hue_spread);
            let is_edge = || self.canvas.contrast(at) > PRINT_CONTRAST * light;
            match print {
                Print::Ink | Print::Either if share < *ink && is_neutral() => Label::Ground,
                Print::Ink => label.max(Label::Dim),
                Print::Either if label != Label::Ground && is_neutral() && is_edge() => Label::Ground,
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
        let label = if share > surface.grain || !surface.hue.fits(colour, surface.hue_spread) {
            Label::Thing
        } else if share * surface.grain > 1.0 {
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

    /// How dark shadows are. It looks for a light that would put the arm's shadow on dark pixels only.
    fn arms_shadow(&self, arm: &[Occluder], is_open: impl Fn(IVec2) -> bool) -> Option<Range<f32>> {
        let along = |&(pose, half): &Occluder| {
            let longest = DVec3::AXES[half.max_position()] * half;
            [-0.5, 0.0, 0.5].map(|share| pose.transform_point3(longest * share))
        };
        let points: Vec<DVec3> = arm.iter().step_by(arm.len() / 32 + 1).flat_map(along).collect();
        let shadow_of = |point: DVec3, lean: IVec2| {
            let aside = lean.as_dvec2() * LIGHT_STEPS.1 * (point.z - self.canvas.table_z);
            let at = nearest(self.canvas.pixel((point.xy() + aside).extend(self.canvas.table_z)));
            let surface = match (is_open(at).then(|| self.print(at))?, &self.sheet) {
                (Print::Table, _) => &self.table,
                (Print::Paper, Some((_, paper, _))) => paper,
                _ => return None,
            };
            Some(self.compare(surface, surface.brightness(at), at)).filter(|(label, _)| *label != Label::Thing)
        };
        let shadows = |lean: IVec2| points.iter().filter_map(move |&point| shadow_of(point, lean));
        let score = |lean: IVec2| shadows(lean).map(|it| if it.0 == Label::Dim { 1 } else { -2 }).sum::<i32>();
        let leans = pixels(IVec2::splat(-LIGHT_STEPS.0), IVec2::splat(LIGHT_STEPS.0), 1);
        let (best, lean) = leans.map(|lean| (score(lean), lean)).max_by_key(|it| it.0)?;
        let share = |below| quantile(shadows(lean).filter(|it| it.0 == Label::Dim).map(|it| it.1), below);
        (best >= MIN_SHADOWS as i32).then_some(share(0.2)? / SHADOW_SPREAD..share(0.8)? * SHADOW_SPREAD)
    }
}
