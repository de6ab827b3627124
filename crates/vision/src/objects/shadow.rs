//! How dark shadows are, as the arm's own shows.

use std::ops::Range;

use glam::{DVec3, IVec2, Vec3Swizzles};

use super::Occluder;
use super::canvas::{Canvas, nearest, pixels};
use super::colour::quantile;

/// The light may lean this many steps each way, each of this many metres aside for a metre down.
const LEANS: (i32, f64) = (12, 0.1);
/// About how many of the arm's boxes are tried.
const MAX_PARTS: usize = 32;
/// A shadow leaves less than this share of the light.
const FAINTEST: f32 = 0.8;
/// The fewest points of the arm whose shadows must be seen. Each that falls on lit ground cancels two.
const MIN_POINTS: i32 = 5;
/// How much lighter or darker than most of the arm's shadow another may be.
const SPREAD: f32 = 1.05;

/// The share of the light that is left in a shadow. None unless some light would cast the arm's on dark ground.
///
/// `light` gives that share at a pixel which has the ground's hue.
pub fn depth(canvas: &Canvas, arm: &[Occluder], light: impl Fn(IVec2) -> Option<f32>) -> Option<Range<f32>> {
    let along = |&(pose, half): &Occluder| {
        let longest = DVec3::AXES[half.max_position()] * half;
        [-0.6, -0.2, 0.2, 0.6].map(|share| pose.transform_point3(longest * share))
    };
    let points: Vec<DVec3> = arm.iter().step_by(arm.len() / MAX_PARTS + 1).flat_map(along).collect();
    let under = |point: DVec3, lean: IVec2| {
        let aside = lean.as_dvec2() * LEANS.1 * (point.z - canvas.table_z);
        light(nearest(canvas.pixel((point.xy() + aside).extend(canvas.table_z))))
    };
    let shares = |lean: IVec2| points.iter().filter_map(move |&point| under(point, lean));
    let score = |lean: IVec2| shares(lean).map(|share| if share < FAINTEST { 1 } else { -2 }).sum::<i32>();
    let leans = pixels(IVec2::splat(-LEANS.0), IVec2::splat(LEANS.0), 1);
    let (best, lean) = leans.map(|lean| (score(lean), lean)).max_by_key(|(score, _)| *score)?;
    let [dark, light] = [0.2, 0.8].map(|below| quantile(shares(lean).filter(|&share| share < FAINTEST), below));
    (best >= MIN_POINTS).then_some(dark? / SPREAD..light? * SPREAD)
}
