//! Notices that a camera has been knocked, by small patches of what cannot move: the arm's base, and
//! whatever lies beyond its reach.

use base64::prelude::*;
use glam::{DAffine3, DVec2, DVec3, IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::camera::Detection;
use crate::model::SO101;
use crate::vision::{Intrinsics, Picture};

/// The longest side of the small copy of the picture from which patches are taken. All pixels here are of that copy.
const THUMBNAIL: usize = 320;
const SIDE: i32 = 16;
const MAX_PATCHES: usize = 24;
/// How many grey levels a pixel a patch must change by in every direction, or it would match all along an edge.
const MIN_TEXTURE: f64 = 5.0;
/// How far from its place a patch is looked for.
const SEARCH: i32 = 36;
/// Correlations: a patch that is surely in its place, one that has been found, and one that is as good as the best.
const SURE: f64 = 0.95;
const FOUND: f64 = 0.8;
const AS_GOOD: f64 = 0.02;
/// The shift of the view at which a camera counts as moved. It is about half a degree.
const MOVED: i32 = 2;
/// How many patches must have shifted alike.
const MIN_AGREEING: usize = 3;
/// One more must for each this many pixels of the shift. Further off, there are more places that match by chance.
const FAR: i32 = 12;
/// The distance from the base, in metres, within which the arm or its owner may move what is on the table.
const REACH: f64 = 0.45;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Landmarks(Vec<Patch>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Patch {
    /// The position of its top left corner.
    at: [i32; 2],
    /// Its grey levels, row by row, in base64.
    grey: String,
}

/// Whether a picture is still taken from the measured place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Same,
    Moved,
    /// Nothing that was measured can be recognised.
    Unknown,
}

struct Thumbnail {
    size: IVec2,
    grey: Vec<u8>,
}

impl Thumbnail {
    fn of(picture: &Picture) -> Self {
        let small = picture.fitted(THUMBNAIL);
        Self { size: ivec2(small.width() as i32, small.height() as i32), grey: small.grey().data().to_vec() }
    }

    /// The rows of the patch at `at`, or `None` if it is not wholly in the picture.
    fn rows(&self, at: IVec2) -> Option<impl Iterator<Item = &[u8]>> {
        let inside = at.min_element() >= 0 && (self.size - at).min_element() >= SIDE;
        inside
            .then(|| (at.y..at.y + SIDE).map(move |y| &self.grey[(y * self.size.x + at.x) as usize..][..SIDE as usize]))
    }

    /// The normalised cross-correlation, from -1 to 1, of what is at `at` with a patch.
    fn correlation(&self, at: IVec2, patch: &Template) -> f64 {
        let Some(rows) = self.rows(at) else { return -1.0 };
        let (mut sum, mut squares, mut products, mut index) = (0, 0, 0.0, 0);
        for row in rows {
            // Plain indices, because iterators are several times slower in the unoptimised build.
            let mut x = 0;
            while x < row.len() {
                let level = row[x] as u32;
                (sum, squares, products) =
                    (sum + level, squares + level * level, products + level as f64 * patch.0[index]);
                (x, index) = (x + 1, index + 1);
            }
        }
        products / (f64::from(squares) - f64::from(sum).powi(2) / index as f64).max(1.0).sqrt()
    }

    /// How much a patch changes in the direction in which it changes least, in grey levels a pixel.
    fn texture(&self, at: IVec2) -> Option<f64> {
        let rows: Vec<&[u8]> = self.rows(at)?.collect();
        let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
        for pair in rows.windows(2) {
            for x in 1..pair[0].len() {
                let [dx, dy] = [pair[1][x - 1], pair[0][x]].map(|before| f64::from(pair[1][x]) - f64::from(before));
                (xx, xy, yy) = (xx + dx * dx, xy + dx * dy, yy + dy * dy);
            }
        }
        Some(((xx + yy - (xx - yy).hypot(2.0 * xy)) / 2.0).sqrt() / f64::from(SIDE - 1))
    }
}

/// A patch's levels less their mean, scaled to a length of one.
struct Template(Vec<f64>);

impl Patch {
    fn template(&self) -> Option<Template> {
        let grey = BASE64_STANDARD.decode(&self.grey).ok().filter(|grey| grey.len() == (SIDE * SIDE) as usize)?;
        let mean = grey.iter().copied().map(f64::from).sum::<f64>() / grey.len() as f64;
        let length = grey.iter().map(|&level| (f64::from(level) - mean).powi(2)).sum::<f64>().sqrt().max(1.0);
        Some(Template(grey.iter().map(|&level| (f64::from(level) - mean) / length).collect()))
    }

    /// How far it has shifted, if it can be found.
    fn shift(&self, picture: &Thumbnail) -> Option<IVec2> {
        let (template, at) = (self.template()?, IVec2::from(self.at).clamp(IVec2::ZERO, picture.size));
        let best_within = |reach: i32| {
            let shifts = (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| ivec2(x, y)));
            shifts.map(|shift| (picture.correlation(at + shift, &template), shift)).max_by(|a, b| a.0.total_cmp(&b.0))
        };
        if best_within(0)?.0 >= SURE {
            return Some(IVec2::ZERO);
        }
        let ((near, _), (best, shift)) = (best_within(MOVED - 1)?, best_within(SEARCH)?);
        (best >= FOUND).then_some(if near >= best - AS_GOOD { IVec2::ZERO } else { shift })
    }
}

impl Landmarks {
    /// Picks patches from a picture that was taken through `lens` from `pose`. `links` are the arm's frames in it.
    pub fn pick(picture: &Picture, lens: &Intrinsics, pose: DAffine3, links: &[DAffine3], table_z: f64) -> Self {
        let small = Thumbnail::of(picture);
        let scale = lens.width() as f64 / f64::from(small.size.x);
        let to_links = links.iter().map(DAffine3::inverse).collect::<Vec<_>>();
        let shows = |pixel: DVec2| {
            what_is_at(pose.translation, pose.transform_vector3(lens.ray(pixel * scale)), &to_links, table_z)
        };
        let is_fixed = |at: IVec2| {
            let samples = (0..9).map(|index| shows((at + ivec2(index % 3, index / 3) * SIDE / 2).as_dvec2()));
            let samples: Vec<Thing> = samples.collect();
            let count = |thing| samples.iter().filter(|&&sample| sample == thing).count();
            count(Thing::Arm) == 0 && (count(Thing::Near) == 0 || count(Thing::Base) >= 5)
        };
        let places = (0..small.size.y / 4).flat_map(|y| (0..small.size.x / 4).map(move |x| ivec2(x, y) * 4));
        let textured = places.filter_map(|at| Some((small.texture(at).filter(|&texture| texture >= MIN_TEXTURE)?, at)));
        let mut textured: Vec<_> = textured.collect();
        textured.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut patches: Vec<Patch> = Vec::new();
        for (_, at) in textured {
            let is_apart = |patch: &Patch| (IVec2::from(patch.at) - at).abs().max_element() >= SIDE / 2;
            if patches.len() < MAX_PATCHES && patches.iter().all(is_apart) && is_fixed(at) {
                let grey: Vec<u8> = small.rows(at).into_iter().flatten().flatten().copied().collect();
                patches.push(Patch { at: at.into(), grey: BASE64_STANDARD.encode(grey) });
            }
        }
        Self(patches)
    }

    fn compare(&self, picture: &Picture) -> View {
        let small = Thumbnail::of(picture);
        let shifts = self.0.iter().take(MAX_PATCHES).filter_map(|patch| patch.shift(&small));
        let (still, shifted): (Vec<_>, Vec<_>) = shifts.partition(|&shift| shift == IVec2::ZERO);
        let alike = |one: &IVec2| shifted.iter().filter(|other| (**other - *one).abs().max_element() <= MOVED).count();
        let needed = |shift: &IVec2| MIN_AGREEING + (shift.abs().max_element() / FAR) as usize;
        let beyond_chance = |shift: &IVec2| Some(alike(shift)).filter(|&count| count >= needed(shift));
        let agreeing = shifted.iter().filter_map(beyond_chance).max().unwrap_or(0);
        if agreeing > 2 * still.len() {
            View::Moved
        } else if still.len() >= MIN_AGREEING.max(agreeing) {
            View::Same
        } else {
            View::Unknown
        }
    }
}

/// Whether the camera has moved, by the landmarks or else the sheet, if it still lies there. `lens` fits this picture.
pub fn has_moved(
    landmarks: &Landmarks,
    picture: &Picture,
    lens: &Intrinsics,
    pose: DAffine3,
    sheet_origin: DVec3,
) -> View {
    let view = landmarks.compare(picture);
    if view != View::Unknown {
        return view;
    }
    let (seen, to_optical) = (Detection::in_pictures(std::slice::from_ref(picture)), pose.inverse());
    let limit = f64::from(MOVED) * (picture.width().max(picture.height()) as f64 / THUMBNAIL as f64).max(1.0);
    let in_place = |seen: &&Detection| {
        seen.residuals(lens, &to_optical, sheet_origin)
            .is_some_and(|residuals| residuals.iter().all(|error| error.length() < limit))
    };
    match seen.iter().filter(in_place).count() {
        _ if seen.len() < MIN_AGREEING => View::Unknown,
        count if 2 * count >= seen.len() => View::Same,
        _ => View::Moved,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Thing {
    Arm,
    Base,
    /// The table within reach.
    Near,
    Far,
}

fn what_is_at(camera: DVec3, direction: DVec3, to_links: &[DAffine3], table_z: f64) -> Thing {
    let distance_to = |part: &crate::model::Part| {
        let to_link = to_links[part.link];
        let (from, along) =
            (to_link.transform_point3(camera) - part.shape.pose.translation, to_link.transform_vector3(direction));
        let [one, other] = [-part.shape.half_extents, part.shape.half_extents].map(|side| (side - from) / along);
        Some((one.min(other).max_element(), part.link)).filter(|&(enters, _)| enters <= one.max(other).min_element())
    };
    let on_table = camera + direction * (table_z - camera.z) / direction.z;
    match SO101.parts().iter().filter_map(distance_to).min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, 0)) => Thing::Base,
        Some(_) => Thing::Arm,
        None if direction.z < 0.0 && on_table.truncate().length() < REACH => Thing::Near,
        None => Thing::Far,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vision::Pixels;

    #[test]
    fn a_few_patches_that_match_far_off_do_not_prove_a_knock() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise = Vec::from_iter((0..400 * 240).map(|_| random.u8(..)));
        let picture = |shift: usize| {
            let rows = noise.chunks(400).flat_map(|row| &row[shift..][..320]);
            Picture::new(320, 240, Pixels::Grey, rows.copied().collect()).unwrap()
        };
        let patch = |index: i32| {
            let at = ivec2(100 + 8 * index, 100);
            let grey = Vec::from_iter(Thumbnail::of(&picture(0)).rows(at).unwrap().flatten().copied());
            Patch { at: at.into(), grey: BASE64_STANDARD.encode(grey) }
        };
        let view = |(count, shift)| Landmarks((0..count).map(patch).collect()).compare(&picture(shift));
        assert_eq!([(3, 0), (3, 6), (3, 33), (5, 33)].map(view), [View::Same, View::Moved, View::Unknown, View::Moved]);
    }
}
