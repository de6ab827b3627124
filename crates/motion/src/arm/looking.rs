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

impl PlanningScene {
    /// Replaces what a camera can see by what it has found, and gives that with its names. What is hidden stays.
    /// `visible` gives the share of an object that the camera sees past the arm and past some other objects.
    pub fn take_in(&mut self, mut found: Vec<Object>, visible: impl Fn(&Object, &[Object]) -> f64) -> Vec<Object> {
        let mut earlier = self.objects().to_vec();
        let all_found = found.clone();
        // Those that have their names go first, so that no other takes one.
        found.sort_by_key(|object| object.name.is_empty());
        for object in &mut found {
            let is_near = |it: &Object| it.centre.distance(object.centre) < SAME_PLACE && it.colour == object.colour;
            let same =
                earlier.iter().position(|it| it.name == object.name).or_else(|| earlier.iter().position(is_near));
            let same = same.map(|index| earlier.remove(index));
            match same.filter(|it| object.marker.is_none() || object.marker == it.marker) {
                Some(same) if same.centre.distance(object.centre) < POOR_FIT && visible(object, &all_found) < WHOLE => {
                    *object = same
                }
                Some(same) => (object.name, object.marker) = (same.name, same.marker),
                None => object.name.clear(),
            }
        }
        let stays = |it: &Object| {
            let is_replaced = |new: &Object| {
                let covers =
                    new.distance_from_above(it.centre.xy()) < 0.0 && (new.bottom()..new.top()).contains(&it.centre.z);
                (covers && new.shape != Shape::Cup && it.shape != Shape::Cup)
                    || (new.name.is_empty() && new.marker.is_some() && new.marker == it.marker)
            };
            !found.iter().any(is_replaced) && visible(it, &found) < IN_VIEW
        };
        let mut objects: Vec<Object> = earlier.into_iter().filter(stays).collect();
        objects.truncate(MAX_OBJECTS.saturating_sub(found.len()));
        let hidden = objects.len();
        objects.extend(found);
        for index in hidden..objects.len() {
            let Object { name, marker, colour, shape, .. } = &objects[index];
            if name.is_empty() {
                let plain = marker.map_or_else(|| format!("{colour}-{shape}"), Object::name_of_marker);
                objects[index].name = self.free_name(&plain, &objects);
            }
        }
        objects[hidden..].sort_by(|a, b| a.name.cmp(&b.name));
        let seen = objects[hidden..].to_vec();
        self.set_objects(objects);
        seen
    }
}
