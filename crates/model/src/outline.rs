//! The car from above, and an arm that rides on it.

use glam::{DAffine3, DVec2, dvec2};

use super::{ArmModel, Joints, Point, Region, box_corners};

/// How far a folded arm may be from where it is at home, in metres.
const FOLD_SLACK: f64 = 0.02;
/// An arm whose joints are all this near to home is folded, wherever that puts its tip.
const AT_HOME: f64 = 5f64.to_radians();

/// A rectangle around the middle of the rear axle. All in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outline {
    pub front: f64,
    pub rear: f64,
    pub left: f64,
    pub right: f64,
}

impl Outline {
    /// The PiCar-X's: ahead of the front axle, behind the rear one, and to each side.
    pub const PICARX_OVERHANG: [f64; 2] = [0.055, 0.04];
    pub const PICARX_WIDTH: f64 = 0.14;

    /// The corners, counter-clockwise from the front left.
    pub fn corners(self) -> [DVec2; 4] {
        let Self { front, rear, left, right } = self;
        [dvec2(front, left), dvec2(-rear, left), dvec2(-rear, -right), dvec2(front, -right)]
    }

    pub fn width(self) -> f64 {
        self.left + self.right
    }

    /// How far a point is outside it. Zero inside.
    pub fn distance(self, point: DVec2) -> f64 {
        let [most, _, least, _] = self.corners();
        point.distance(point.max(least).min(most))
    }

    fn around(self, point: DVec2, margin: f64) -> Self {
        Self {
            front: self.front.max(point.x + margin),
            rear: self.rear.max(margin - point.x),
            left: self.left.max(point.y + margin),
            right: self.right.max(margin - point.y),
        }
    }
}

/// Where the arm stands on the car, and the room that it may take up while the car drives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArmMount {
    /// The arm's base frame in the car's.
    pub pose: DAffine3,
    pub chassis: Outline,
    /// The chassis and the arm at home. Few arms fold up as small as their car.
    pub outline: Outline,
    /// The height above the floor of the lowest part that overhangs the chassis.
    pub underside: f64,
}

impl ArmMount {
    pub fn new(pose: DAffine3, chassis: Outline, model: &ArmModel, home: &Joints) -> Self {
        let at_home = Vec::from_iter([0.0, 0.5].into_iter().flat_map(|opening| corners(pose, model, home, opening)));
        let outline = at_home.iter().fold(chassis, |outline, corner| outline.around(corner.truncate(), FOLD_SLACK));
        let overhanging = at_home.iter().filter(|corner| chassis.distance(corner.truncate()) > FOLD_SLACK);
        let underside = overhanging.map(|corner| corner.z - FOLD_SLACK).fold(f64::INFINITY, f64::min);
        Self { pose, chassis, outline, underside }
    }

    pub fn is_folded(&self, model: &ArmModel, home: &Joints, joints: &Joints, opening: f64) -> bool {
        let fits = |corner: Point| {
            self.chassis.distance(corner.truncate()) <= FOLD_SLACK
                || (self.outline.distance(corner.truncate()) == 0.0 && corner.z >= self.underside)
        };
        joints.distance(home) <= AT_HOME || (model.has_shape() && corners(self.pose, model, joints, opening).all(fits))
    }

    /// The car up to the arm's base, as a box in the arm's base frame: its pose and its half extents.
    pub fn car(&self) -> (DAffine3, Point) {
        let ([most, _, least, _], height) = (self.chassis.corners(), self.pose.translation.z);
        let middle = DAffine3::from_translation(least.midpoint(most).extend(height / 2.0));
        (self.pose.inverse() * middle, (most - least).extend(height) / 2.0)
    }

    /// The box around that, along the arm's axes.
    pub fn deck(&self) -> Region {
        let corners = self.chassis.corners().map(|corner| self.pose.inverse().transform_point3(corner.extend(0.0)));
        let (min, max) = corners.iter().fold((Point::MAX, Point::MIN), |(min, max), &it| (min.min(it), max.max(it)));
        Region { name: "car".to_owned(), min, max: max.with_z(0.0) }
    }
}

/// The corners of the boxes that cover an arm whose base has this pose.
fn corners(base: DAffine3, model: &ArmModel, joints: &Joints, opening: f64) -> impl Iterator<Item = Point> + use<> {
    let boxes = if model.has_shape() { model.boxes(joints, opening) } else { Vec::new() };
    boxes.into_iter().flat_map(move |(pose, half)| box_corners(base * pose, half))
}
