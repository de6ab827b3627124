//! The guesses that the clues lead to, and the markers and names that they give to what is found.

use glam::{DAffine3, DVec3};
use reins_model::{Object, Shape};

use super::canvas::Canvas;
use super::clues::{Clues, FLAT_MARKER, MAX_OBJECTS};
use super::colour::are_alike;
use super::edges::Slack;
use super::solid::Solid;

/// A marker that seems this near to the top of a block, or of a stack, is on it.
pub const MARKER_ERROR: f64 = 0.007;
/// The most blocks in a stack.
const MAX_STACK: f64 = 4.0;
/// A marked block is where its marker is.
pub const MARKED: Slack = Slack { place: 0.0003, size: 0.0001, yaw: 0.015 };
/// A block under it has a block's size.
const UNDER: Slack = Slack { place: 0.004, size: 0.0001, yaw: 0.15 };
/// A known thing may have been nudged. Its size gives way to edges that show well, and to no others.
pub const KNOWN: Slack = Slack { place: 0.005, size: 0.0006, yaw: 0.2 };
/// An unsure one may be only a part of the thing. To see that part again must not make it sure.
const UNSURE: Slack = Slack { place: 0.015, size: 0.02, yaw: 0.3 };
/// The quality of fit that confirms a block whose marker is at a block's height, and any other guess.
const ENOUGH: (f64, f64) = (0.42, 0.68);
/// The quality of fit that ends any search for a better one.
pub const CONVINCING: f64 = 0.8;
/// A thing whose middle and sides are this near to a known one's is that one.
const SAME_THING: f64 = 0.01;

/// An object that the clues suggest.
pub struct Guess {
    pub object: Object,
    pub slack: Slack,
    /// The quality of fit at which it is taken with no search for a better one.
    pub enough: f64,
}

impl Clues<'_> {
    /// Marked blocks first, and then the rest with each before those that it may hide.
    pub(super) fn guesses(&self, canvas: &Canvas) -> Vec<Guess> {
        let known = |object: &Object| {
            let (slack, enough) = if object.is_sure() { (KNOWN, ENOUGH.1) } else { (UNSURE, CONVINCING) };
            let slack = Slack { size: slack.size.max(object.height_error / 2.0), ..slack };
            Guess { object: Object { marker: None, height_error: 0.0, ..object.clone() }, slack, enough }
        };
        let is_sound = |it: &&Object| it.pose().is_finite() && it.size.is_finite() && it.size.min_element() > 0.0;
        // A thing whose marker shows is guessed from that.
        let lacks_marker = |it: &&Object| {
            let is_on_it = |(id, pose): (u16, DAffine3)| {
                it.marker == Some(id) && (it.top() - pose.translation.z).abs() < MARKER_ERROR
            };
            !self.raised_markers(canvas).any(is_on_it) || (it.size - self.block_size).abs().max_element() > MARKED.place
        };
        let mut guesses: Vec<Guess> =
            self.known.iter().filter(is_sound).filter(lacks_marker).take(MAX_OBJECTS).map(known).collect();
        guesses.sort_by(|a, b| depth(canvas, &a.object).total_cmp(&depth(canvas, &b.object)));
        let (mut tops, mut under) = (Vec::new(), Vec::new());
        for (_, pose) in self.raised_markers(canvas) {
            let height = pose.translation.z - canvas.table_z;
            let count = (height / self.block_size).round().max(1.0);
            let is_likely = (height - count * self.block_size).abs() < MARKER_ERROR;
            let enough = if is_likely { ENOUGH } else { (1.0, 1.0) };
            if count <= MAX_STACK {
                let top = self.block_under(canvas, pose, count * self.block_size);
                for level in 1..count as u8 {
                    let centre = top.centre - DVec3::Z * self.block_size * f64::from(level);
                    under.push(Guess { object: Object { centre, ..top.clone() }, slack: UNDER, enough: enough.1 });
                }
                tops.push(Guess { object: top, slack: MARKED, enough: enough.0 });
            }
        }
        tops.into_iter().chain(guesses).chain(under).collect()
    }

    /// Gives each marker to the thing that it is seen on, and removes what a marker on the table is seen through.
    pub(super) fn attach_markers(&self, canvas: &Canvas, objects: &mut Vec<Object>) {
        let hit = |object: &Object, pose: DAffine3| Solid::new(object, canvas.eye).hit(pose.translation - canvas.eye);
        for &(_, pose) in self.markers.iter().filter(|(_, pose)| pose.translation.z < canvas.table_z + FLAT_MARKER) {
            objects.retain(|object| hit(object, pose).is_none());
        }
        for (id, pose) in self.raised_markers(canvas) {
            let free = objects.iter_mut().filter(|object| object.marker.is_none() && object.shape != Shape::Cup);
            let hits = free.filter_map(|object| Some((hit(object, pose)?.0, object)));
            if let Some((_, object)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) {
                object.marker = Some(id);
                continue;
            }
            let height = pose.translation.z - canvas.table_z;
            let stacked = (height / self.block_size).round() * self.block_size;
            let (height, height_error) =
                if (height - stacked).abs() < MARKER_ERROR { (stacked, 0.0) } else { (height, MARKER_ERROR) };
            let block = self.block_under(canvas, pose, height);
            objects.push(Object { marker: Some(id), height_error, confidence: 0.5, ..block });
        }
    }

    /// Gives each known thing's name to the one thing that confirms it.
    pub(super) fn attach_names(&self, objects: &mut [Object]) {
        let guessed: Vec<String> = objects.iter_mut().map(|object| std::mem::take(&mut object.name)).collect();
        for known in self.known {
            let confirms = |(object, guessed): &(&mut Object, &String)| {
                let is_near = object.centre.distance(known.centre) < SAME_THING
                    && (object.size.element_sum() - known.size.element_sum()).abs() < 3.0 * SAME_THING;
                let is_same = match (object.marker, known.marker) {
                    (Some(seen), Some(known)) => seen == known,
                    _ => (is_near || **guessed == known.name) && are_alike(object.colour, known.colour),
                };
                is_same && object.name.is_empty()
            };
            let distance = |object: &Object| object.centre.distance(known.centre);
            let nearest = objects.iter_mut().zip(&guessed).filter(confirms);
            if let Some((object, _)) = nearest.min_by(|a, b| distance(a.0).total_cmp(&distance(b.0))) {
                object.name.clone_from(&known.name);
            }
        }
    }

    fn raised_markers(&self, canvas: &Canvas) -> impl Iterator<Item = (u16, DAffine3)> {
        let heights = canvas.table_z + FLAT_MARKER..canvas.eye.z;
        let is_raised = move |(_, pose): &(u16, DAffine3)| pose.is_finite() && heights.contains(&pose.translation.z);
        self.markers.iter().copied().filter(is_raised).take(MAX_OBJECTS)
    }

    /// The block that wears a marker, if its top is this high above the table.
    fn block_under(&self, canvas: &Canvas, marker: DAffine3, height: f64) -> Object {
        let ray = marker.translation - canvas.eye;
        let top = canvas.eye + ray * (canvas.table_z + height - canvas.eye.z) / ray.z;
        let size = DVec3::splat(self.block_size).with_z(self.block_size.min(height));
        let yaw = marker.y_axis.y.atan2(marker.y_axis.x);
        Object { centre: top - DVec3::Z * size.z / 2.0, size, yaw, ..Object::default() }
    }
}

/// Orders things so that each comes before those that it may hide. A cup comes after what it holds.
pub fn depth(canvas: &Canvas, object: &Object) -> f64 {
    let behind = if object.shape == Shape::Cup { object.size.max_element() } else { 0.0 };
    canvas.eye.distance(object.centre) + behind
}
