//! Explains the picture one thing at a time.

use glam::Vec3Swizzles;
use reins_model::{Object, Shape};

use super::canvas::Rgb;
use super::colour::{Hue, word};
use super::edges::Slack;
use super::fit::Fit;
use super::guesses::{CONVINCING, Guess};
use super::label::Label;
use super::labels::Labels;
use super::regions::{Region, everywhere};
use super::solid::Solid;
use super::starts::{Hull, MIN_CUP, deepened, hollowed, squared};

/// A guess from the picture alone is hardly held at all. The slack still bounds what the picture leaves open.
const FREE: Slack = Slack { place: 0.03, size: 0.025, yaw: 0.5 };
/// The factor in favour of a guess from the clues, when it has rivals.
const FAVOUR: f64 = 1.25;
/// A rival with this share of the best fit's merit may be right, and so may its height.
const CLOSE_RIVAL: f64 = 0.85;
/// The least quality of a fit.
const ACCEPTED: f64 = 0.4;
/// A region may be a shadow unless this share of its pixels cannot be one.
const MIN_CERTAINTY: f64 = 0.3;
/// A shadow is evenly dark, so a thing in such a region needs one of these pairs of relief and confidence.
const RELIEFS: [(f64, f64); 2] = [(0.25, 0.45), (0.5, 0.33)];
/// The most faces of a region that are tried by themselves.
const MAX_FACES: usize = 3;
/// The most guesses from the clues that compete for one region.
const MAX_GUESSES: usize = 6;
/// The most regions that are looked at, and the most fits in all. They bound the time in a cluttered picture.
const MAX_REGIONS: usize = 80;
const MAX_FITS: usize = 220;
/// A region of more than this many square metres is a mat or the floor.
const MAX_AREA: f64 = 0.03;
/// So is one that runs along the limit of reach, or along the picture's edge, and is of this size. A cup is smaller.
const FLOOR_AREA: (f64, f64) = (0.0005, 0.012);
/// The least that a thing must show of itself, in square metres. A 15 mm ball shows three times as much.
const MIN_AREA: f64 = 6e-5;
/// The confidence of a box that only bounds something.
const BOUNDS_CONFIDENCE: f64 = 0.1;

/// The things that fit a shape, and boxes around those that do not. All but the guesses are taken to be on the table.
pub fn explain(mut labels: Labels, guesses: &[Guess]) -> (Vec<Fit>, Vec<Object>) {
    let (mut fits, mut doubted, mut unexplained) = (Vec::new(), Vec::new(), Vec::new());
    for guess in guesses {
        let fit = Fit::of_guess(&labels, &guess.object, guess.slack);
        if fit.quality() > guess.enough && is_large(&labels, &fit) && (fit.is_whole() || guess.object.name.is_empty()) {
            labels.take(&fit.object, fit.hue);
            fits.push(fit);
        } else {
            doubted.push(guess);
        }
    }
    let mut regions = Region::by_hue(&labels, everywhere(&labels));
    let mut fits_left = MAX_FITS;
    for _ in 0..MAX_REGIONS {
        let Some(region) = regions.pop() else { break };
        let area = region.area(&labels);
        if is_floor(&labels, &region) {
            region.pixels.iter().for_each(|&at| labels.set(at, Label::Ground));
            continue;
        }
        if area < MIN_AREA / 3.0 {
            continue;
        }
        let left = region.pixels.iter().filter(|&&at| labels.is_unexplained(at)).count();
        if left * 10 > region.pixels.len() * 9 {
            let Some(fit) = best_fit(&labels, &region, &doubted, &mut fits_left) else {
                unexplained.push(region);
                continue;
            };
            labels.take(&fit.object, fit.hue);
            doubted
                .retain(|guess| guess.object.centre.distance(fit.object.centre) > fit.object.size.min_element() / 2.0);
            fits.push(fit);
        }
        regions.extend(Region::by_hue(&labels, region.pixels.into_iter()));
        regions.sort_by_key(|region| region.pixels.len());
    }
    let left = unexplained.into_iter().flat_map(|region| Region::by_hue(&labels, region.pixels.into_iter()));
    (fits, left.filter_map(|region| bounds(&labels, &region)).collect())
}

/// The fit that explains a region best, if any is good enough.
fn best_fit(labels: &Labels, region: &Region, guesses: &[&Guess], fits_left: &mut usize) -> Option<Fit> {
    if *fits_left == 0 {
        return None;
    }
    let (eye, hull) = (labels.canvas.eye, Hull::new(labels, region));
    let overlaps = |guess: &&&Guess| {
        let solid = Solid::new(&guess.object, eye);
        region.pixels.iter().step_by(7).any(|at| solid.hit(labels.canvas.ray(at.as_dvec2())).is_some())
    };
    let mut rivals = Rivals { labels, hue: region.hue, fits: Vec::new() };
    guesses.iter().filter(overlaps).take(MAX_GUESSES).for_each(|guess| rivals.add(&guess.object, guess.slack, FAVOUR));
    rivals.add_free(hull.as_whole().into_iter().chain(hull.as_patch()));
    // The last third of the fits is kept for first tries at the regions that are still to come.
    let is_promising = region.area(labels) > MIN_AREA || rivals.best(|fit| fit.quality() > ACCEPTED).is_some();
    let is_worth_more = is_promising && *fits_left > MAX_FITS / 3;
    if is_worth_more && !rivals.is_settled() {
        rivals.add_free(hull.balls_in(region).into_iter());
        for face in region.faces(labels).iter().rev().take(MAX_FACES) {
            let hull = Hull::new(labels, face);
            rivals.add_free(hull.as_top().into_iter().chain(hull.as_whole()));
        }
    }
    if let Some(ball) = rivals.best(|_| true).filter(|it| it.object.shape == Shape::Ball && it.object.size.x > MIN_CUP)
    {
        rivals.add_free(hollowed(&ball.object, eye).into_iter());
    }
    // A cup and a cylinder have one outline, and either fit may have found it.
    let swapped = [(Shape::Cylinder, Shape::Cup), (Shape::Cup, Shape::Cylinder)].map(|(from, shape)| {
        let round = rivals.best(|fit| fit.object.shape == from && fit.merit() > 0.0);
        round.map(|fit| Object { shape, ..fit.object.clone() }).filter(|it| it.size.x > MIN_CUP)
    });
    rivals.add_free(swapped.into_iter().flatten());
    if let Some(near) = rivals.best(|fit| fit.object.shape == Shape::Box && !fit.is_flat()).cloned()
        && is_worth_more
        && !rivals.is_settled()
    {
        let (size, is_top_hidden, near) = (near.object.size, near.support.top < 0.5, near.object);
        let round = Object { shape: Shape::Cylinder, size: (size.xxz() + size.yyz()) / 2.0, ..near.clone() };
        rivals.add_free(deepened(&near, eye).chain([round]));
        // What does not show of a box is likeliest to be as deep as it is wide.
        if let Some(square) =
            squared(&near, eye).filter(|_| is_top_hidden || size.xy().min_element() < size.xy().max_element() / 2.0)
        {
            rivals.add(&square, FREE, FAVOUR);
        }
    }
    *fits_left = fits_left.saturating_sub(rivals.fits.len());
    let (may_be_shadow, is_broad) = (region.certainty(labels) < MIN_CERTAINTY, region.is_broad(labels));
    let is_good = |fit: &Fit| match may_be_shadow {
        true if fit.is_thin() => fit.quality() > ACCEPTED && fit.is_flat(),
        true => RELIEFS.iter().any(|&(relief, confidence)| fit.relief > relief && fit.confidence() > confidence),
        false => fit.quality() > ACCEPTED && (is_broad || !fit.is_thin()),
    };
    let mut best = rivals.best(|fit| is_large(labels, fit) && is_good(fit))?.clone();
    let close = rivals.fits.iter().filter(|(_, fit)| fit.merit() > CLOSE_RIVAL * best.merit());
    best.object.height_error = close.map(|(_, fit)| fit.object.size.z - best.object.size.z).fold(0.0, f64::max);
    Some(best)
}

/// The fits that compete for a region, each with the factor in its favour.
struct Rivals<'a> {
    labels: &'a Labels<'a>,
    hue: Hue,
    fits: Vec<(f64, Fit)>,
}

impl Rivals<'_> {
    fn add(&mut self, start: &Object, slack: Slack, favour: f64) {
        self.fits.push((favour, Fit::new(self.labels, start, self.hue, slack)));
    }

    fn add_free(&mut self, starts: impl Iterator<Item = Object>) {
        starts.for_each(|start| self.add(&start, FREE, 1.0));
    }

    fn best(&self, is_allowed: impl Fn(&Fit) -> bool) -> Option<&Fit> {
        let allowed = self.fits.iter().filter(|(_, fit)| is_allowed(fit));
        allowed.max_by(|a, b| (a.0 * a.1.merit()).total_cmp(&(b.0 * b.1.merit()))).map(|(_, fit)| fit)
    }

    fn is_settled(&self) -> bool {
        self.best(|_| true).is_some_and(|fit| fit.quality() > CONVINCING && !fit.is_thin() && fit.is_whole())
    }
}

/// Whether a region is the floor beyond the table, or a mat on it.
fn is_floor(labels: &Labels, region: &Region) -> bool {
    let (area, runs_along) = (region.area(labels), |limits: &[Label]| region.contact(labels, limits) > 0.55);
    area > MAX_AREA
        || (area > FLOOR_AREA.0 && runs_along(&[Label::Far]))
        || (area > FLOOR_AREA.1 && runs_along(&[Label::Far, Label::Outside]))
}

fn is_large(labels: &Labels, fit: &Fit) -> bool {
    fit.gain * labels.canvas.pixel_size(fit.object.centre).powi(2) > MIN_AREA
}

/// A box around a region that fits no shape, unless it is small or thin, or may be a shadow.
fn bounds(labels: &Labels, region: &Region) -> Option<Object> {
    let colour = region.pixels.iter().map(|&at| labels.canvas.colour(at)).sum::<Rgb>();
    let colour = word(colour / region.pixels.len() as f32);
    let certainty = region.certainty(labels);
    (region.area(labels) * certainty > MIN_AREA && certainty > MIN_CERTAINTY && region.is_broad(labels))
        .then(|| Object { colour, confidence: BOUNDS_CONFIDENCE, ..Hull::new(labels, region).bounds() })
}
