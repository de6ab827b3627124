//! Which devices reins describes, and in which frames.

use super::arm_body;
use super::cameras::ShownCamera;
use super::car_body::{Car, ODOM_FRAME};
use super::description::Description;
use crate::config::{ArmDriver, BaseDriver, CameraBackend, Config};
use crate::model::{Limits, Point};

pub const BASE_LINK: &str = "base_link";
const DESCRIPTION: &str = "robot_description";
/// Nothing says where the arm stands on the car's floor, so it is drawn this far left of the car's start.
const ARM_ASIDE: f64 = 0.5;

/// The devices' bodies and frames. `base_link` and `robot_description` go to a robot with a ROS stack of its own,
/// or else to the arm, or else to the car.
#[derive(Clone)]
pub struct Layout {
    /// The frame of targets, for an arm whose shape is known.
    pub arm_frame: Option<String>,
    /// The topic of each body's URDF: the arm's, and the car's.
    pub(super) description_topics: [&'static str; 2],
    /// The arm's body. Only the devices that reins drives itself have one here.
    pub(super) arm: Option<Description>,
    pub(super) car: Option<Car>,
    /// Where the arm is drawn in `odom`, if there are both an arm and a car.
    pub(super) arm_place: Option<Point>,
    /// The name of the topic of the scene's objects.
    pub(super) objects_topic: String,
    /// The cameras that have no topic of their own.
    pub(super) cameras: Vec<ShownCamera>,
}

impl Layout {
    pub fn new(config: &Config, limits: &Limits) -> Self {
        let (foreign_arm, foreign_base) =
            (config.arm_driver() == ArmDriver::Ros, config.base_driver() == BaseDriver::Ros);
        let root = limits.arm.as_ref().and_then(|arm| arm.model.chain.links.first());
        let arm_frame =
            root.map(|root| if root == BASE_LINK && foreign_base && !foreign_arm { "arm_base_link" } else { root });
        let car_frame = if limits.arm.is_some() { "car_base_link" } else { BASE_LINK };
        let own_arm = limits.arm.as_ref().filter(|_| !foreign_arm);
        let own_base = limits.base.as_ref().filter(|_| !foreign_base);
        let cameras = config.cameras().into_iter().filter(|(_, camera)| camera.backend != Some(CameraBackend::Ros));
        let frame_of = |on_arm| if on_arm { own_arm.and(arm_frame) } else { own_base.map(|_| car_frame) };
        let cameras = cameras.map(|(name, camera)| ShownCamera {
            name,
            parent: camera.fixed_to.and_then(|carrier| frame_of(carrier.is_arm())).map(str::to_owned),
        });
        Self {
            cameras: cameras.collect(),
            objects_topic: config.arm_input("objects"),
            arm_frame: arm_frame.map(str::to_owned),
            description_topics: [
                if foreign_base { "arm_description" } else { DESCRIPTION },
                if limits.arm.is_some() { "car_description" } else { DESCRIPTION },
            ],
            arm: own_arm.zip(arm_frame).map(|(arm, root)| arm_body::of(root, arm)),
            car: own_base.map(|base| Car::new(car_frame, base)),
            arm_place: own_arm.zip(own_base).map(|(arm, _)| Point::new(0.0, ARM_ASIDE, -arm.table_z)),
        }
    }

    /// Whether `frame` is the arm's, as an empty one is. Its place in `odom` is only for drawing, so no other will do.
    pub fn is_arm_frame(&self, frame: &str) -> bool {
        let frame = frame.trim_start_matches('/');
        frame.is_empty() || Some(frame) == self.arm_frame.as_deref()
    }

    /// Where a point that was clicked in the drawing is, from the arm.
    pub(super) fn to_arm_frame(&self, frame: &str, point: Point) -> Option<Point> {
        let in_odom = self.arm_place.filter(|_| frame.trim_start_matches('/') == ODOM_FRAME);
        if self.is_arm_frame(frame) { Some(point) } else { in_odom.map(|place| point - place) }
    }
}
