//! Which devices reins describes, and in which frames.

use glam::DAffine3;

use super::arm_body;
use super::cameras::ShownCamera;
use super::car_body::{Car, ODOM_FRAME};
use super::description::Description;
use crate::config::{ArmDriver, BaseDriver, CameraBackend, Config};
use crate::model::{ArmLimits, Limits, Point, Pose2};

pub const BASE_LINK: &str = "base_link";
const DESCRIPTION: &str = "robot_description";
/// An arm that is not on the car is drawn this far left of the car's start.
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
    /// The frame that the arm's is fixed in, and where, if there are both an arm and a car.
    pub(super) arm_place: Option<(&'static str, DAffine3)>,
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
        let mount = limits.arm.as_ref().and_then(|arm| arm.mount);
        let on_car = mount.map(|mount| (if foreign_base { BASE_LINK } else { car_frame }, mount.pose));
        let aside = |arm: &ArmLimits| DAffine3::from_translation(Point::new(0.0, ARM_ASIDE, -arm.table_z));
        let beside_car = own_arm.zip(own_base).map(|(arm, _)| (ODOM_FRAME, aside(arm)));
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
            arm_place: on_car.or(beside_car),
        }
    }

    /// Whether `frame` is the arm's, as an empty one is. Its place in `odom` is only for drawing, so no other will do.
    pub fn is_arm_frame(&self, frame: &str) -> bool {
        let frame = frame.trim_start_matches('/');
        frame.is_empty() || Some(frame) == self.arm_frame.as_deref()
    }

    /// Where a point that was clicked in the drawing is, from the arm. `car` is the car's odometry.
    pub(super) fn to_arm_frame(&self, frame: &str, point: Point, car: Pose2) -> Option<Point> {
        if self.is_arm_frame(frame) {
            return Some(point);
        }
        let ((parent, place), frame) = (self.arm_place?, frame.trim_start_matches('/'));
        let place = if frame == parent { place } else { (frame == ODOM_FRAME).then(|| car.frame() * place)? };
        Some(place.inverse().transform_point3(point))
    }
}
