//! Brings the scene up to date with what one camera sees.

use glam::Vec3Swizzles;
use reins_model::{Object, Shape};

use super::PlanningScene;

const MAX_OBJECTS: usize = 64;
/// An object of which this much would show, and which was not found, has gone.
const IN_VIEW: f64 = 0.5;
/// A fit to less than this much of an object is worse than the one before it, unless the object has moved further
/// than a poor fit errs.
const WHOLE: f64 = 0.85;
const POOR_FIT: f64 = 0.004;
/// Two objects whose middles are this near are one.
const SAME_PLACE: f64 = 0.012;
/// The same if one of them is unsure, as when half of it was hidden.
const MISPLACED: f64 = 0.035;

impl PlanningScene {
    /// Replaces what a camera can see by what it has found, and gives that with its names. What is hidden stays.
    /// `visible` gives the share of an object that the camera sees past the arm and past some other objects.
    pub fn take_in(&mut self, mut found: Vec<Object>, visible: impl Fn(&Object, &[Object]) -> f64) -> Vec<Object> {
        let mut earlier = self.objects().to_vec();
        keep_stacks(&earlier, &mut found);
        let (all_found, mut kept) = (found.clone(), Vec::<Object>::new());
        // Those that have their names go first, so that no other takes one.
        found.sort_by_key(|object| object.name.is_empty());
        found.retain_mut(|object| {
            let Some(index) =
                earlier.iter().position(|it| it.name == object.name).or_else(|| nearest_alike(object, &earlier))
            else {
                object.name.clear();
                // It is one more piece of something that is half hidden.
                return object.is_sure() || !kept.iter().any(|it| it.centre.distance(object.centre) < MISPLACED);
            };
            let same = earlier.remove(index);
            let is_near = same.centre.distance(object.centre) < POOR_FIT || (same.is_sure() && !object.is_sure());
            if object.marker.is_some() && object.marker != same.marker {
                object.name.clear();
            } else if is_near
                && (same.is_sure() || !object.is_sure())
                && visible(&same, &others_than(object, &all_found)) < WHOLE
            {
                kept.push(same.clone());
                *object = same;
            } else {
                (object.name, object.marker) = (same.name, same.marker);
            }
            true
        });
        let stays = |it: &Object| {
            let is_replaced = |new: &Object| {
                let covers =
                    new.distance_from_above(it.centre.xy()) < 0.0 && (new.bottom()..new.top()).contains(&it.centre.z);
                (covers && new.shape != Shape::Cup && it.shape != Shape::Cup)
                    || (new.name.is_empty() && new.marker.is_some() && new.marker == it.marker)
            };
            // A poor fit behind a good one was a piece of that.
            let hiding =
                Vec::from_iter(found.iter().filter(|new| it.is_sure() || it.is_on(new) || new.is_on(it)).cloned());
            !found.iter().any(is_replaced) && visible(it, &hiding) < IN_VIEW
        };
        let mut objects: Vec<Object> = earlier.into_iter().filter(stays).collect();
        objects.truncate(MAX_OBJECTS.saturating_sub(found.len()));
        let hidden = objects.len();
        let cups = Vec::from_iter(objects.iter().chain(&found).filter(|it| it.shape == Shape::Cup).cloned());
        found.retain(|new| !cups.iter().any(|cup| is_piece_of(new, cup)));
        objects.extend(found);
        for index in hidden..objects.len() {
            let Object { name, marker, colour, shape, .. } = &objects[index];
            if name.is_empty() {
                let colour = if colour.is_empty() { "hidden" } else { colour };
                let plain = marker.map_or_else(|| format!("{colour}-{shape}"), Object::name_of_marker);
                objects[index].name = self.free_name(&plain, &objects);
            }
        }
        bound_heights(&mut objects);
        objects[hidden..].sort_by(|a, b| a.name.cmp(&b.name));
        let seen = objects[hidden..].to_vec();
        self.set_objects(objects);
        seen
    }
}

/// Puts a known stack in place of an unsure fit that stands there. One picture often cannot tell its blocks apart.
fn keep_stacks(earlier: &[Object], found: &mut Vec<Object>) {
    let is_stacked = |it: &&Object| {
        let mut others = earlier.iter().filter(|other| other.shape != Shape::Cup && other.is_sure());
        it.is_sure() && it.shape != Shape::Cup && others.any(|other| it.is_on(other) || other.is_on(it))
    };
    let stacked = Vec::from_iter(earlier.iter().filter(is_stacked));
    let is_at = |new: &Object, old: &Object| old.distance_from_above(new.centre.xy()) < POOR_FIT;
    let is_blur = |new: &Object| {
        !new.is_sure() && new.name.is_empty() && stacked.iter().any(|old| is_at(new, old) && new.centre.z < old.top())
    };
    let blurs = Vec::from_iter(found.extract_if(.., |new| is_blur(new)));
    for old in &stacked {
        if blurs.iter().any(|new| is_at(new, old)) && found.iter().all(|new| new.name != old.name) {
            found.push((*old).clone());
        }
    }
}

/// Lowers the doubt in each support's height, which ends at the bottom of what stands on it.
fn bound_heights(objects: &mut [Object]) {
    for index in 0..objects.len() {
        let support = &objects[index];
        let riders = objects.iter().filter(|it| it.is_sure() && support.shape != Shape::Cup && it.is_on(support));
        let room = riders.map(|rider| (rider.bottom() - support.top()).max(0.0));
        objects[index].height_error = room.fold(support.height_error, f64::min);
    }
}

/// The earlier object that a new one is, going by its place and its colour.
fn nearest_alike(object: &Object, earlier: &[Object]) -> Option<usize> {
    let distance = |index: &usize| earlier[*index].centre.distance(object.centre);
    let is_alike = |index: &usize| match &earlier[*index] {
        it if (it.shape == Shape::Cup) != (object.shape == Shape::Cup) && it.is_sure() && object.is_sure() => false,
        it if it.is_sure() && object.is_sure() => distance(index) < SAME_PLACE && it.colour == object.colour,
        it => distance(index) < MISPLACED && !object.is_on(it) && !it.is_on(object),
    };
    let doubt = |index: &usize| (distance(index) + SAME_PLACE) / earlier[*index].confidence.max(f64::EPSILON);
    (0..earlier.len()).filter(is_alike).min_by(|a, b| doubt(a).total_cmp(&doubt(b)))
}

/// Whether an object of a cup's colour would pass through its wall. Part of a half-hidden cup looks like that.
fn is_piece_of(object: &Object, cup: &Object) -> bool {
    let in_wall = cup.distance_from_above(object.centre.xy()).abs() < object.size.xy().min_element() / 4.0;
    let is_alike = object.shape != Shape::Cup && object.marker.is_none() && object.colour == cup.colour;
    cup.is_sure() && is_alike && in_wall && object.top() < cup.top()
}

fn others_than(object: &Object, all: &[Object]) -> Vec<Object> {
    all.iter().filter(|it| it.centre != object.centre).cloned().collect()
}
