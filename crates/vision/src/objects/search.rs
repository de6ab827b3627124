//! Explains the picture one thing at a time.

use reins_model::Object;

use super::clues::Guess;
use super::colour::word;
use super::edges::Slack;
use super::fit::Fit;
use super::labels::{Label, Labels};
use super::regions::{Region, everywhere};
use super::solid::Solid;
use super::starts::Hull;

/// A guess from the picture alone is hardly held at all. The slack still bounds what the picture leaves open.
const FREE: Slack = Slack { place: 0.03, size: 0.025, yaw: 0.5 };
/// The quality at which a guess from the clues is taken without a search for better.
const TRUSTED: f64 = 0.68;
/// The factor in favour of such a guess, when it has rivals.
const FAVOUR: f64 = 1.25;
/// The quality at which a fit to a whole region ends the search.
const CONVINCING: f64 = 0.8;
/// The least quality of a thing, and of one whose every pixel could be a shadow.
const ACCEPTED: (f64, f64) = (0.4, 0.45);
/// A region may be a shadow unless this share of its pixels cannot be one.
const MIN_CERTAINTY: f64 = 0.3;
/// The least relief of a thing in such a region.
const MIN_RELIEF: f64 = 0.15;
/// The most faces of a region that are tried by themselves.
const MAX_FACES: usize = 4;
/// The most regions that are searched, and the most that are looked at. They bound the time in a cluttered picture.
const MAX_REGIONS: (usize, usize) = (20, 80);
/// A region of more than this many square metres is a mat or the floor.
const MAX_AREA: f64 = 0.03;
/// So is one of this size that runs along the limit of the view for most of its length.
const FLOOR: (f64, f64) = (0.004, 0.7);
/// The least that a thing must show of itself, in square metres. A 15 mm ball shows three times as much.
const MIN_AREA: f64 = 6e-5;
/// The confidence of a box that only bounds something.
const BOUNDS_CONFIDENCE: f64 = 0.1;

/// The things that fit a shape, and boxes around those that do not. All but the guesses are taken to be on the table.
pub fn explain(mut labels: Labels, guesses: &[Guess]) -> (Vec<Fit>, Vec<Object>) {
    let (mut fits, mut doubted, mut unexplained) = (Vec::new(), Vec::new(), Vec::new());
    for guess in guesses {
        let fit = Fit::of_guess(&labels, &guess.object, guess.slack);
        if guess.is_likely && fit.quality() > TRUSTED && is_large(&labels, &fit) {
            labels.take(&fit.object, fit.hue);
            fits.push(fit);
        } else {
            doubted.push(guess);
        }
    }
    let mut regions = Region::by_hue(&labels, everywhere(&labels));
    let mut searches = 0..MAX_REGIONS.0;
    for _ in 0..MAX_REGIONS.1 {
        let Some(region) = regions.pop() else { break };
        let area = region.area(&labels);
        if area > MAX_AREA || (area > FLOOR.0 && region.contact(&labels, Label::Outside) > FLOOR.1) {
            region.pixels.iter().for_each(|&at| labels.set(at, Label::Ground));
            continue;
        }
        let left = region.pixels.iter().filter(|&&at| labels.is_unexplained(at)).count();
        if left * 10 > region.pixels.len() * 9 {
            let Some(fit) = searches.next().and_then(|_| best_fit(&labels, &region, &doubted)) else {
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

fn best_fit(labels: &Labels, region: &Region, guesses: &[&Guess]) -> Option<Fit> {
    let may_be_shadow = region.certainty(labels) < MIN_CERTAINTY;
    let fit = |start: Object| (1.0, Fit::new(labels, &start, region.hue, FREE));
    let overlaps = |guess: &&&Guess| {
        let solid = Solid::new(&guess.object, labels.canvas.eye);
        region.pixels.iter().step_by(7).any(|at| solid.hit(labels.canvas.ray(at.as_dvec2())).is_some())
    };
    let favoured = |guess: &&Guess| (FAVOUR, Fit::new(labels, &guess.object, region.hue, guess.slack));
    let mut fits: Vec<(f64, Fit)> = guesses.iter().filter(overlaps).map(favoured).collect();
    fits.extend(Hull::new(labels, region).as_whole().into_iter().map(fit));
    if !fits.iter().any(|(_, fit)| fit.quality() > CONVINCING) {
        for face in region.faces(labels).iter().rev().take(MAX_FACES) {
            let hull = Hull::new(labels, face);
            fits.extend(hull.as_top().into_iter().chain(hull.as_whole()).map(fit));
        }
    }
    fits.retain(|(_, fit)| match may_be_shadow {
        _ if !is_large(labels, fit) => false,
        true => fit.confidence() > ACCEPTED.1 && (fit.relief > MIN_RELIEF || fit.is_flat()),
        false => fit.quality() > ACCEPTED.0,
    });
    fits.into_iter().max_by(|a, b| (a.0 * a.1.merit()).total_cmp(&(b.0 * b.1.merit()))).map(|(_, fit)| fit)
}

fn is_large(labels: &Labels, fit: &Fit) -> bool {
    fit.gain * labels.canvas.pixel_size(fit.object.centre).powi(2) > MIN_AREA
}

/// A box around a region that fits no shape, unless it is small or may be a shadow.
fn bounds(labels: &Labels, region: &Region) -> Option<Object> {
    let colour = region.pixels.iter().map(|&at| labels.canvas.colour(at)).sum::<glam::Vec3A>();
    let colour = word(colour / region.pixels.len() as f32);
    let certainty = region.certainty(labels);
    (region.area(labels) * certainty > MIN_AREA && certainty > MIN_CERTAINTY).then(|| Object {
        colour,
        confidence: BOUNDS_CONFIDENCE,
        ..Hull::new(labels, region).bounds()
    })
}
