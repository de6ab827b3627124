//! What stands on what.
//!
//! A thing on top of another looks just like a larger one on the table behind. But that one's foot would be
//! hidden, and the far edge of the other's top would not.

use glam::{DVec3, Vec3Swizzles};
use reins_model::{Object, Shape};

use super::canvas::Canvas;
use super::fit::Fit;
use super::guesses::{MARKED, MARKER_ERROR};

/// An edge shows if this share of it does.
const SHOWS: f64 = 0.3;
/// The most of a block's height that another on top of it may hide.
const OVERHANG: f64 = 0.005;
/// A thing whose bottom is higher than this stands on something.
const RAISED: f64 = 0.01;
/// The standard deviation of a height that can be relied on.
const MEASURED: f64 = 0.001;
/// The confidence of a support that is not seen, but must be there.
const UNSEEN_CONFIDENCE: f64 = 0.2;

/// Moves each thing along the camera's rays onto the highest other that it can stand on, or into a cup.
pub fn lift(canvas: &Canvas, fits: &mut [Fit]) {
    let distance = |fit: &Fit| {
        let is_cup = fit.object.shape == Shape::Cup;
        if is_cup { 0.0 } else { at_level(canvas, &fit.object, canvas.table_z).centre.xy().distance(canvas.eye.xy()) }
    };
    fits.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    for index in 0..fits.len() {
        let (lower, [fit, ..]) = fits.split_at_mut(index) else { continue };
        if fit.slack.place <= MARKED.place {
            settle_marked(canvas, &mut fit.object, lower);
            continue;
        }
        if fit.object.bottom() > canvas.table_z + Object::WALL / 2.0 {
            continue;
        }
        let carries = |support: &&mut Fit| {
            let lifted = at_level(canvas, &fit.object, support.object.surface());
            let is_plausible = match support.object.shape {
                Shape::Cup => lifted.size.x < support.object.size.x,
                Shape::Ball => false,
                Shape::Box | Shape::Cylinder => fit.support.foot > SHOWS || support.support.top < SHOWS,
            };
            is_plausible && support.object.distance_from_above(lifted.centre.xy()) < 0.0
        };
        if let Some(support) = lower.iter_mut().filter(carries).max_by(|a, b| a.object.top().total_cmp(&b.object.top()))
        {
            complete_cube(support);
            fit.object = at_level(canvas, &fit.object, support.object.surface());
        }
    }
}

/// A marked block is first taken to stand on other blocks. A measured top at about that height knows better.
fn settle_marked(canvas: &Canvas, block: &mut Object, lower: &[Fit]) {
    let on = |support: &Fit| {
        let (top, rise) = (block.centre.with_z(block.top()), support.object.surface() - block.bottom());
        let centre = top.lerp(canvas.eye, rise / (canvas.eye.z - top.z)) - DVec3::Z * block.size.z / 2.0;
        let is_measured = support.support.height_deviation < MEASURED && support.object.shape != Shape::Ball;
        (is_measured && rise.abs() < MARKER_ERROR && support.object.distance_from_above(centre.xy()) < 0.0)
            .then_some(centre)
    };
    block.centre = lower.iter().find_map(on).unwrap_or(block.centre);
}

/// Takes a near cube with a covered top for a cube. A block that overhangs it by a millimetre hides more of its height.
fn complete_cube(fit: &mut Fit) {
    let size = fit.object.size;
    let short = (size.x + size.y) / 2.0 - size.z;
    let is_covered_box = fit.object.shape == Shape::Box && fit.support.top < SHOWS;
    if is_covered_box && (size.x - size.y).abs() < OVERHANG / 2.0 && (0.0..OVERHANG).contains(&short) {
        (fit.object.size.z, fit.object.centre.z) = (size.z + short, fit.object.centre.z + short / 2.0);
        (fit.object.height_error, fit.slack.size) = (short, 1e-4);
    }
}

/// Moves into a cup what shows through its mouth and was taken to be behind it. Its foot is hidden, so its size is unsure.
pub fn put_into_cups(canvas: &Canvas, objects: &mut [Object]) {
    for cup in Vec::from_iter(objects.iter().filter(|it| it.shape == Shape::Cup).cloned()) {
        for object in
            objects.iter_mut().filter(|it| it.shape != Shape::Cup && cup.distance_from_above(it.centre.xy()) > 0.0)
        {
            let ray = object.centre - canvas.eye;
            let at_rim = (cup.top() - canvas.eye.z) / ray.z;
            if at_rim < 1.0 && cup.distance_from_above((canvas.eye + ray * at_rim).xy()) < -Object::WALL {
                let scale =
                    ((cup.centre - canvas.eye).xy().dot(ray.xy()) / ray.xy().length_squared()).max(at_rim).min(1.0);
                let (middle, size) = (canvas.eye + ray * scale, object.size * scale);
                let height = (middle.z + size.z / 2.0 - cup.surface()).max(size.z);
                (object.centre, object.size) = (middle.with_z(cup.surface() + height / 2.0), size.with_z(height));
                (object.confidence, object.height_error) = (UNSEEN_CONFIDENCE, object.height_error.max(RAISED));
            }
        }
    }
}

/// Of two solid things in one place, keeps the surer. They are one whose faces were taken apart.
pub fn drop_doubles(objects: &mut Vec<Object>) {
    objects.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    for object in std::mem::take(objects) {
        let holds_it = |it: &Object| {
            let is_inside =
                it.distance_from_above(object.centre.xy()) < 0.0 && (it.bottom()..it.top()).contains(&object.centre.z);
            is_inside && it.shape != Shape::Cup && object.shape != Shape::Cup
        };
        if !objects.iter().any(holds_it) {
            objects.push(object);
        }
    }
}

/// Adds a box under each thing that would otherwise float.
pub fn prop_up(table_z: f64, objects: &mut Vec<Object>) {
    for index in 0..objects.len() {
        let object = &objects[index];
        let is_under = |other: &&Object| {
            other.centre.z < object.bottom() && other.distance_from_above(object.centre.xy()) < RAISED
        };
        let floor = objects.iter().filter(is_under).map(Object::top).fold(table_z, f64::max);
        let gap = object.bottom() - floor;
        if gap > RAISED {
            let (centre, size) = (object.centre.with_z(floor + gap / 2.0), object.size.with_z(gap));
            objects.push(Object { centre, size, yaw: object.yaw, confidence: UNSEEN_CONFIDENCE, ..Object::default() });
        }
    }
}

/// The object that looks the same, and has its bottom at this height.
fn at_level(canvas: &Canvas, object: &Object, bottom: f64) -> Object {
    let scale = (canvas.eye.z - bottom) / (canvas.eye.z - object.bottom());
    let centre = DVec3::lerp(canvas.eye, object.centre, scale);
    Object { centre, size: object.size * scale, ..object.clone() }
}
