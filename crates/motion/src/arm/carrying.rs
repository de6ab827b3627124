//! Moves an object from the table into the gripper, and back, as the gripper takes and lets go of it.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DVec2, Vec3Swizzles};
use reins_model::{Object, Point, Shape};

use super::scene::Held;
use super::{Configuration, PlanningScene};

/// A thing that seems to overlap the fixed finger by less than this was seen a little wrong.
const SEEN_WRONG: f64 = 0.006;
/// The jaw measures a thing to this much, up to this width. On a wider one it slants, and touches higher up.
const FELT: (f64, f64) = (0.002, 0.038);
/// A box that is less askew than this is turned square by the jaws.
const SQUARED: f64 = 20f64.to_radians();

impl PlanningScene {
    /// Whether the scene and the gripper agree on whether something is held.
    pub fn agrees_with(&self, arm: &Configuration) -> bool {
        self.held().is_some() == arm.holding || self.model.gripper.is_none()
    }

    /// Takes an object into the gripper or lets it fall, so that the scene agrees with it.
    pub fn follow_gripper(&mut self, arm: &Configuration) {
        match self.held().cloned() {
            _ if self.agrees_with(arm) => {}
            None => self.attach(arm),
            Some(held) => self.detach(held, arm),
        }
    }

    /// The highest object under a point, that something which falls from there would land on or in.
    pub fn object_under(&self, point: Point) -> Option<&Object> {
        let under =
            self.objects().iter().filter(|it| it.distance_from_above(point.xy()) < 0.0 && it.surface() < point.z);
        under.max_by(|a, b| a.surface().total_cmp(&b.surface()))
    }

    pub fn cup_at(&self, point: DVec2) -> Option<&Object> {
        self.objects().iter().find(|it| it.shape == Shape::Cup && it.distance_from_above(point) < 0.0)
    }

    /// A name that nothing in the scene has: `wanted`, or that with a number.
    pub fn free_name(&self, wanted: &str, objects: &[Object]) -> String {
        let taken = objects.iter().chain(self.held().map(|held| &held.object));
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        let mut names = [wanted.to_owned()].into_iter().chain(numbered);
        names.find(|name| taken.clone().all(|it| it.name != *name)).unwrap_or_default()
    }

    fn attach(&mut self, &Configuration { joints, opening, .. }: &Configuration) {
        let (hand, tip) = (self.model.hand_frame(&joints), self.model.jaws(&joints, opening).face);
        let across = hand.x_axis.xy().normalize_or(DVec2::X);
        let mut objects = self.objects().to_vec();
        let mut object = match self.between_fingers(&joints, opening) {
            Some(index) => objects.remove(index),
            // No camera has seen it, so it is taken to be a cube.
            None => {
                let width = self.model.grip_width(opening);
                let bottom = (tip.z - width / 2.0).max(self.table_z.min(tip.z));
                let centre = (tip + hand.x_axis * width / 2.0).with_z(bottom + width / 2.0);
                let name = self.free_name("object", &objects);
                Object { name, centre, size: Point::splat(width), yaw: across.to_angle(), ..Object::default() }
            }
        };
        objects.retain(|other| object.shape != Shape::Cup || !other.is_on(&object));
        // The jaw has pushed it against the fixed finger.
        let askew = (across.to_angle() - object.yaw + FRAC_PI_4).rem_euclid(FRAC_PI_2) - FRAC_PI_4;
        let squared = Object { yaw: object.yaw + if askew.abs() < SQUARED { askew } else { 0.0 }, ..object.clone() };
        let squared = felt(squared, across, self.model.grip_width(opening));
        let gap = (object.centre - tip).xy().dot(across) - squared.width_along(across) / 2.0;
        if gap > -SEEN_WRONG {
            object = Object { centre: object.centre - across.extend(0.0) * gap, ..squared };
        }
        self.set_objects(objects);
        self.set_held(Some(Held { grasp: hand.inverse() * object.pose(), object, opening }));
    }

    fn detach(&mut self, Held { object, grasp, .. }: Held, arm: &Configuration) {
        let pose = self.model.hand_frame(&arm.joints) * grasp;
        let mut floor = self.object_under(pose.translation).map_or(self.table_z, Object::surface);
        // Things in a cup slide off each other.
        if let Some(cup) = self.cup_at(pose.translation.xy()) {
            floor = floor.min(cup.top() - object.size.z).max(cup.surface());
        }
        let (centre, yaw) = (pose.translation.with_z(floor + object.size.z / 2.0), pose.x_axis.xy().to_angle());
        self.set_held(None);
        // Only a look removes an object, so one that is a mere guess might stay for ever.
        if object.confidence > 0.0 || !object.colour.is_empty() {
            self.set_objects([self.objects(), &[Object { centre, yaw, ..object }]].concat());
        }
    }
}

/// The object with the width that the jaw has found, if that is clearly not the one that was seen.
fn felt(mut object: Object, across: DVec2, width: f64) -> Object {
    let along = DVec2::from_angle(-object.yaw).rotate(across).abs();
    let is_square = object.shape != Shape::Box || along.min_element() < 1e-6;
    if is_square && object.shape != Shape::Cup && width <= FELT.1 && (object.width_along(across) - width).abs() > FELT.0
    {
        match object.shape {
            Shape::Box => object.size[along.max_position()] = width,
            _ => (object.size.x, object.size.y) = (width, width),
        }
    }
    object
}
