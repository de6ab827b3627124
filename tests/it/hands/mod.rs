//! Finding, picking, placing and pushing objects, judged by the simulator's trace.

mod avoiding;
mod finding;
mod markers;
mod picking;
mod pushing;
mod routines;

use std::collections::BTreeSet;

use reins::model::Point;
use reins::sim::Truth;
use serde_json::{Value, json};

pub use self::routines::keeping_in;
use crate::rig::Rig;

pub const DESK: &str = include_str!("../../../config/worlds/desk.yaml");

fn table(settings: &[&str], world: &str) -> Rig {
    Rig::with(&[&["base.driver=none", "arm.speed_dps=60"], settings].concat(), world).granted()
}

/// A world with no block, and these objects.
fn things(objects: &[&str]) -> String {
    format!("{{blocks: [], objects: [{}]}}", objects.join(", "))
}

fn place_of(truth: &Truth, name: &str) -> Point {
    let at = truth.objects[name];
    Point::new(at.x, at.y, at.z)
}

fn point(fields: &Value) -> Point {
    ["x", "y", "z"].map(|axis| fields[axis].as_f64().unwrap()).into()
}

fn touched(trace: &[Truth]) -> BTreeSet<&str> {
    trace.iter().flat_map(|line| &line.touching).map(String::as_str).collect()
}

/// Looks, and gives each object's entry.
fn look(rig: &mut Rig) -> Vec<Value> {
    rig.ok("find_objects", json!({}))["objects"].as_array().unwrap().clone()
}

fn names(rig: &mut Rig) -> Vec<String> {
    look(rig).iter().map(|object| object["name"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn assert_at(truth: &Truth, name: &str, expected: [f64; 3], tolerance: f64) {
    let at = place_of(truth, name);
    assert!(at.distance(expected.into()) <= tolerance, "{name} is at {at}, and not at {expected:?}");
}
