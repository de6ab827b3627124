//! The space between the fingers, and how a thing lies in it.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DAffine3, DVec2, Vec3Swizzles};
use reins_model::{ArmModel, Object, Point, Shape};

/// How far beside a box the tip may be for the fingers still to catch it: half a fingertip's width.
const CATCH_BESIDE: f64 = 0.008;
/// Likewise below a thing.
const CATCH_BELOW: f64 = 0.004;
/// How far under a thing's top the fingers' ends must be.
const MIN_DEPTH: f64 = 0.0025;
/// A finger may be this far into a thing that still counts as between the two.
const GIVE: f64 = 0.001;
/// The jaws square a box that is less askew than this.
const MAX_ASKEW: f64 = 20f64.to_radians();

pub struct Jaws {
    /// The face of the fixed finger, or of the first of two that move.
    tip: Point,
    hand: DAffine3,
    /// Where a lone jaw is hinged, from there in the hand's frame.
    hinge: Option<Point>,
    centres: bool,
    finger_end: f64,
    /// The level direction from the fixed finger to the jaw.
    pub across: DVec2,
    /// The gap between the fingertips.
    pub gap: f64,
}

/// How a thing lies between the fingers.
#[derive(Clone, Copy)]
pub struct Fit {
    /// The room between it and the fixed finger. Negative if that finger is inside it.
    pub room: f64,
    pub width: f64,
    /// The yaw and the width that it has once the jaws have squared it, if they will.
    pub squared: Option<(f64, f64)>,
}

impl Jaws {
    pub fn new(model: &ArmModel, links: &[DAffine3], opening: f64) -> Self {
        let (link, hinge) = (links[model.chain.hand], model.gripper.and_then(|gripper| gripper.hinge));
        let (jaws, hand, centres) = (model.jaws_on(&link, opening), link * model.hand_on_link(), model.centres());
        let across = jaws.across.xy().normalize_or(DVec2::X);
        Self { tip: jaws.face, hand, hinge, centres, finger_end: model.beyond_tip(), across, gap: jaws.width }
    }

    /// Of the things that the jaw would meet if it closed, the nearest to the tip.
    pub fn nearest_between<'a>(&self, objects: impl Iterator<Item = &'a Object>) -> Option<(usize, Fit)> {
        let between = objects.enumerate().filter(|(_, object)| self.is_level_with(object));
        let fits = between.map(|(index, object)| (index, self.fit(object), object));
        let caught = fits.filter(|(_, fit, object)| self.catches(object, fit));
        let distance = |object: &Object| object.centre.distance(self.tip);
        caught.min_by(|a, b| distance(a.2).total_cmp(&distance(b.2))).map(|(index, fit, _)| (index, fit))
    }

    pub fn fit(&self, object: &Object) -> Fit {
        let offset = (object.centre - self.tip).xy();
        let (ahead, aside) = (offset.dot(self.across), offset.perp_dot(self.across));
        let inner = object.size.x / 2.0 - Object::WALL;
        if object.shape == Shape::Cup && offset.length() < inner {
            // The fixed finger is in the cup, so the jaws take it by its wall.
            return Fit { room: ahead + (inner * inner - aside * aside).sqrt(), width: Object::WALL, squared: None };
        }
        // A finger that leans over a thing meets its top edge first.
        let lean = -self.hand.x_axis.z / self.hand.x_axis.xy().length();
        let overhang = (lean * (object.top() - self.tip.z)).max(0.0);
        let width = object.width_along(self.across);
        let room = ahead - width / 2.0 - overhang;
        let askew = (object.yaw - self.across.to_angle() + FRAC_PI_4).rem_euclid(FRAC_PI_2) - FRAC_PI_4;
        let squares = object.shape == Shape::Box && askew.abs() < MAX_ASKEW && room > -GIVE;
        let squared = || (object.yaw - askew, object.width_along(DVec2::from_angle(askew).rotate(self.across)));
        Fit { room, width, squared: squares.then(squared) }
    }

    /// Whether the tip is at a thing's height, with jaws that close more sideways than up or down.
    fn is_level_with(&self, object: &Object) -> bool {
        (object.bottom() - CATCH_BELOW..=self.highest_grip(object)).contains(&self.tip.z)
            && self.hand.x_axis.z.abs() < 0.9
    }

    fn catches(&self, object: &Object, fit: &Fit) -> bool {
        let offset = (object.centre - self.tip).xy();
        let margin = if object.shape == Shape::Box { CATCH_BESIDE } else { 0.0 };
        let is_in_line = offset.perp_dot(self.across).abs() <= object.width_along(self.across.perp()) / 2.0 + margin;
        let far_side = offset.dot(self.across) + object.width_along(self.across) / 2.0;
        is_in_line
            && far_side > 0.0
            && fit.room.max(0.0) + fit.width <= self.gap + GIVE
            && self.tip.z + self.rise_of_jaw(far_side) <= self.highest_grip(object)
            && !(self.centres && fit.room < -GIVE)
    }

    fn highest_grip(&self, object: &Object) -> f64 {
        object.top() + self.finger_end - MIN_DEPTH
    }

    /// How far above the tip the jaw's end is, on its arc, when the gap is this wide.
    fn rise_of_jaw(&self, gap: f64) -> f64 {
        let Some(hinge) = self.hinge.map(Point::xz) else { return 0.0 };
        let below_hinge = (hinge.length_squared() - (gap - hinge.x).powi(2)).max(0.0).sqrt();
        (hinge.y - below_hinge).max(0.0) * self.hand.z_axis.z
    }
}
