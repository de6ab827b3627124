//! What each pixel shows, as far as its own colour and the clues can tell.

use glam::{DAffine3, DVec2, IVec2, Vec3Swizzles, dvec3};
use reins_model::{Object, box_corners};

use super::background::Background;
use super::canvas::{Canvas, pixels};
use super::clues::{Clues, FLAT_MARKER, MAX_OBJECTS};
use super::colour::Hue;
use super::label::Label;
use super::solid::{Part, Solid};
use super::view::with_margin;

/// Things are looked for this far from the arm's base, and this far behind it.
const REACH: (f64, f64) = (0.5, 0.15);
/// The side of the squares in which the arm is masked, in pixels.
const TILE: i32 = 4;
/// The share of a block's top that its marker's paper is taken to cover, each way.
const MARKER_SHARE: f64 = 0.87;
/// How far the paper of a marker on the table reaches, as a multiple of how far its black frame does.
const PAPER_REACH: f64 = 1.45;
/// The angle by which the hues of one thing's faces may differ.
pub const SAME_HUE: f32 = 0.1;
/// The same for a pixel that has the ground's hue too, and so needs a better claim.
const CLOSE_HUE: f32 = 0.035;

/// What a pixel is to a thing of a given hue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Own,
    /// A shadow, unless it is a side that is just as dark.
    Doubtful,
    /// Ground that a face of the thing could not be told from.
    Blending,
    Ground,
    /// Another thing, which may be in front.
    Other,
    Unseen,
}

#[derive(Clone)]
pub struct Labels<'a> {
    pub canvas: &'a Canvas,
    labels: Vec<Label>,
}

impl<'a> Labels<'a> {
    /// None if no table is in view.
    pub fn new(canvas: &'a Canvas, clues: &Clues) -> Option<Self> {
        let mut labels = Self { canvas, labels: vec![Label::Far; canvas.size().element_product() as usize] };
        let tiles = |(first, last): (IVec2, IVec2)| pixels(first / TILE * TILE, last, TILE as usize);
        let middle = |tile: IVec2| tile.as_dvec2() + f64::from(TILE - 1) / 2.0;
        let all = (IVec2::ZERO, canvas.size() - 1);
        for tile in tiles(all) {
            let point = canvas.on_table(middle(tile)).xy();
            if point.length() < REACH.0 && point.x > -REACH.1 {
                labels.fill(tile, |_| Label::Ground);
            }
        }
        for (pose, half) in clues.arm.iter().map(|part| with_margin(part, canvas.eye)) {
            let part = Part::new(pose, half, canvas.eye);
            for tile in tiles(canvas.around(box_corners(pose, half))) {
                if labels.at(tile) == Label::Ground && part.is_on(canvas.ray(middle(tile))) {
                    labels.fill(tile, |_| Label::Arm);
                }
            }
        }
        let background = Background::learn(canvas, clues, |at| labels.at(at))?;
        for tile in tiles(all) {
            if labels.at(tile) == Label::Ground {
                labels.fill(tile, background.labeller(tile + TILE / 2));
            }
        }
        for &(_, pose) in clues.markers.iter().take(MAX_OBJECTS) {
            if pose.translation.z < canvas.table_z + FLAT_MARKER {
                labels.cover(pose, marker_reach(canvas, pose), Label::Ground);
            } else {
                labels.cover(pose, clues.block_size * MARKER_SHARE / 2.0, Label::Marker);
            }
        }
        Some(labels)
    }

    pub fn at(&self, at: IVec2) -> Label {
        self.canvas.index(at).map_or(Label::Outside, |index| self.labels[index])
    }

    pub fn set(&mut self, at: IVec2, label: Label) {
        if let Some(index) = self.canvas.index(at) {
            self.labels[index] = label;
        }
    }

    /// Whether a pixel may show a thing that has not been found yet.
    pub fn is_unexplained(&self, at: IVec2) -> bool {
        matches!(self.at(at), Label::Dim | Label::Thing)
    }

    pub fn role(&self, at: IVec2, hue: Hue) -> Role {
        let fits = |angle: f32| hue.fits(self.canvas.colour(at), angle);
        match self.at(at) {
            Label::Marker => Role::Own,
            Label::Thing if fits(SAME_HUE) => Role::Own,
            Label::Dim if fits(CLOSE_HUE) => Role::Own,
            Label::Shadow if fits(CLOSE_HUE) => Role::Doubtful,
            Label::Ground if fits(CLOSE_HUE) => Role::Blending,
            Label::Ground | Label::Shadow | Label::Dim => Role::Ground,
            Label::Thing | Label::Taken => Role::Other,
            Label::Arm | Label::Far | Label::Outside => Role::Unseen,
        }
    }

    /// Marks the pixels of a thing as explained, with the blurred ones around it. Those of other hues stay.
    pub fn take(&mut self, object: &Object, hue: Hue) {
        let grown = Object { size: object.size + 2.0 * self.canvas.pixel_size(object.centre), ..object.clone() };
        let (solid, (first, last)) = (Solid::new(&grown, self.canvas.eye), self.canvas.around_object(&grown));
        for at in pixels(first, last, 1) {
            let is_other = self.at(at) >= Label::Thing && self.role(at, hue) != Role::Own;
            if !is_other && solid.hit(self.canvas.ray(at.as_dvec2())).is_some() {
                self.set(at, Label::Taken);
            }
        }
    }

    fn fill(&mut self, tile: IVec2, label: impl Fn(IVec2) -> Label) {
        for y in tile.y..tile.y + TILE {
            (tile.x..tile.x + TILE).map(|x| IVec2::new(x, y)).for_each(|at| self.set(at, label(at)));
        }
    }

    /// Labels a square about a pose, in its xy plane.
    fn cover(&mut self, pose: DAffine3, half: f64, label: Label) {
        let (half, canvas) = (DVec2::splat(half).extend(0.0), self.canvas);
        let paper = Part::new(pose, half + dvec3(0.0, 0.0, 1e-5), canvas.eye);
        let (first, last) = canvas.around(box_corners(pose, half));
        for at in pixels(first, last, 1).filter(|at| paper.is_on(canvas.ray(at.as_dvec2()))) {
            self.set(at, label);
        }
    }
}

/// How far a marker's paper reaches from its middle. Its black frame is the darkest square around that.
fn marker_reach(canvas: &Canvas, pose: DAffine3) -> f64 {
    let brightest = |half: f64| {
        let around = pixels(IVec2::splat(-3), IVec2::splat(3), 1).filter(|at| at.abs().max_element() == 3);
        let points = around.map(|at| pose.transform_point3((at.as_dvec2() * half / 3.0).extend(0.0)));
        points.map(|point| canvas.between(canvas.pixel(point)).length()).fold(0.0, f32::max)
    };
    // The cells in its very middle may all be black too, so of two squares that are nearly as dark the larger wins.
    let squares = (5..50).map(|millimetres| f64::from(millimetres) / 1000.0).map(|half| (half, brightest(half)));
    let darkest = squares.clone().map(|(_, level)| level).fold(f32::MAX, f32::min);
    squares.rev().find(|&(_, level)| level < 1.2 * darkest + 10.0).map_or(0.0, |(half, _)| half * PAPER_REACH)
}
