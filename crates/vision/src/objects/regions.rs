//! Connected pixels that may show one thing, or one face of it.

use glam::{DVec2, IVec2, Vec3Swizzles, ivec2};

use super::canvas::{Rgb, pixels};
use super::colour::Hue;
use super::label::Label;
use super::labels::{Labels, Role, SAME_HUE};

const NEIGHBOURS: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];
/// The smallest region, in pixels.
const MIN_PIXELS: usize = 14;
/// The colour changes by less than this across a pixel of one face, in grey levels.
const SMOOTH: f32 = 22.0;
/// Pieces of one hue that are this near are one region, in pixels. Print and blur cut a thing into pieces.
const GAP: i32 = 3;
/// How far beyond a region one of its faces may reach, in pixels.
const FACE_REACH: i32 = 40;

pub struct Region {
    pub pixels: Vec<IVec2>,
    pub hue: Hue,
}

impl Region {
    /// The regions of one hue each among these pixels, the largest last. Thin lines are left out.
    pub fn by_hue(labels: &Labels, among: impl Iterator<Item = IVec2>) -> Vec<Self> {
        let is_inner = |at: &IVec2| NEIGHBOURS.iter().all(|&step| labels.is_unexplained(*at + step));
        let inner = among.filter(|&at| labels.is_unexplained(at)).filter(is_inner).collect();
        let steps: Vec<IVec2> = [1, GAP + 1].iter().flat_map(|&length| NEIGHBOURS.map(|it| it * length)).collect();
        flood(labels, inner, &steps, |mean, colour| Hue::of(mean).fits(colour, SAME_HUE))
    }

    /// The patches of even colour in it and beside it, the largest last. A side may have been taken for a shadow.
    pub fn faces(&self, labels: &Labels) -> Vec<Self> {
        let (first, last) = bounds(&self.pixels);
        let is_face = |&at: &IVec2| {
            matches!(labels.role(at, self.hue), Role::Own | Role::Doubtful) && labels.canvas.contrast(at) < SMOOTH
        };
        let near = pixels(first - FACE_REACH, last + FACE_REACH, 1).filter(is_face).collect();
        let mut faces = flood(labels, near, &NEIGHBOURS, |_, _| true);
        faces.retain(|face| face.pixels.iter().any(|at| at.cmpge(first - GAP).all() && at.cmple(last + GAP).all()));
        faces
    }

    /// The points of the table behind the ends of its rows and columns, a pixel further out to make up for its rim.
    pub fn outline(&self, labels: &Labels) -> Vec<DVec2> {
        let (first, last) = bounds(&self.pixels);
        let mut rows = vec![(i32::MAX, i32::MIN); (last.y - first.y + 1) as usize];
        for at in &self.pixels {
            let row = &mut rows[(at.y - first.y) as usize];
            *row = (row.0.min(at.x), row.1.max(at.x));
        }
        let ends = rows.into_iter().zip(first.y..).filter(|((left, right), _)| left <= right);
        let around = ends.flat_map(|((left, right), y)| {
            [(left - 1, y), (right + 1, y), (left, y - 1), (right, y - 1), (left, y + 1), (right, y + 1)]
        });
        around.map(|(x, y)| labels.canvas.on_table(ivec2(x, y).as_dvec2()).xy()).collect()
    }

    /// Its area as the camera sees it, in square metres.
    pub fn area(&self, labels: &Labels) -> f64 {
        let middle = self.pixels[self.pixels.len() / 2].as_dvec2();
        self.pixels.len() as f64 * labels.canvas.pixel_size(labels.canvas.on_table(middle)).powi(2)
    }

    /// Whether it is anywhere wider than the blur of an edge.
    pub fn is_broad(&self, labels: &Labels) -> bool {
        let is_deep = |at: &&IVec2| pixels(**at - 2, **at + 2, 2).all(|near| labels.is_unexplained(near));
        self.pixels.iter().filter(is_deep).nth(MIN_PIXELS).is_some()
    }

    /// The share of its pixels that no shadow could explain.
    pub fn certainty(&self, labels: &Labels) -> f64 {
        self.pixels.iter().filter(|&&at| labels.at(at) == Label::Thing).count() as f64 / self.pixels.len() as f64
    }

    /// How much of its length runs along pixels with one of these labels, from 0 to 1.
    pub fn contact(&self, labels: &Labels, with: &[Label]) -> f64 {
        let touches = |at: &IVec2| NEIGHBOURS.iter().any(|&step| with.contains(&labels.at(*at + step * 2)));
        let length = |pixels: &[IVec2]| Some(bounds(pixels)).map_or(0.0, |(a, b)| (b - a + 1).as_dvec2().length());
        let touching: Vec<IVec2> = self.pixels.iter().copied().filter(touches).collect();
        if touching.is_empty() { 0.0 } else { length(&touching) / length(&self.pixels) }
    }
}

/// Every pixel of the picture.
pub fn everywhere(labels: &Labels) -> impl Iterator<Item = IVec2> + use<> {
    pixels(IVec2::ZERO, labels.canvas.size() - 1, 1)
}

fn bounds(pixels: &[IVec2]) -> (IVec2, IVec2) {
    let first = pixels.first().copied().unwrap_or_default();
    pixels.iter().fold((first, first), |(first, last), &at| (first.min(at), last.max(at)))
}

/// Groups pixels that are a step apart, where `joins` accepts a pixel's colour beside the group's mean.
fn flood(labels: &Labels, mut among: Vec<IVec2>, steps: &[IVec2], joins: impl Fn(Rgb, Rgb) -> bool) -> Vec<Region> {
    let (canvas, (first, last)) = (labels.canvas, bounds(&among));
    let size = last - first + 1;
    let index = |at: IVec2| {
        let is_inside = at.cmpge(first).all() && at.cmple(last).all();
        is_inside.then(|| ((at.y - first.y) * size.x + at.x - first.x) as usize)
    };
    let mut free = vec![false; size.element_product() as usize];
    among.iter().filter_map(|&at| index(at)).for_each(|index| free[index] = true);
    // A group should start from a pixel whose hue is clear: one that is bright, and not on an edge.
    among.sort_by_cached_key(|&at| (4.0 * canvas.contrast(at) - canvas.colour(at).length()) as i32 / 64);
    let mut regions = Vec::new();
    for seed in among {
        if !index(seed).is_some_and(|index| std::mem::take(&mut free[index])) {
            continue;
        }
        let (mut pixels, mut sum, mut done) = (vec![seed], canvas.colour(seed), 0);
        while let Some(&from) = pixels.get(done) {
            for at in steps.iter().map(|&step| from + step) {
                if let Some(index) = index(at).filter(|&index| free[index] && joins(sum, canvas.colour(at))) {
                    (free[index], sum) = (false, sum + canvas.colour(at));
                    pixels.push(at);
                }
            }
            done += 1;
        }
        if pixels.len() >= MIN_PIXELS {
            regions.push(Region { pixels, hue: Hue::of(sum) });
        }
    }
    regions.sort_by_key(|region| region.pixels.len());
    regions
}
