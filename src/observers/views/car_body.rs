//! The PiCar-X. Its maker gives no sizes: the outline is the simulator's, and the heights only look right.

use glam::{DAffine3, DVec3};

use super::description::{Description, Hinge, Joint, Link, Paint, Shape, stamped};
use crate::bag::messages::{Time, TransformStamped};
use crate::model::{BaseLimits, BaseState, Convex, Form, Origin, Outline, Range};

pub const ODOM_FRAME: &str = "odom";
pub const RANGE_LINK: &str = "range_link";
const PAN_LINK: &str = "head_pan_link";
const WHEEL_RADIUS: f64 = 0.033;
const WHEEL_WIDTH: f64 = 0.026;
const DECK_HEIGHT: f64 = 0.06;

/// The car's body. Its root is on the floor, under the middle of the rear axle.
#[derive(Clone)]
pub struct Car {
    pub body: Description,
    pub wheelbase: f64,
    pub nose: f64,
}

fn wheel(centre: DVec3) -> Shape {
    let pose = DAffine3::from_translation(centre) * DAffine3::from_rotation_x(std::f64::consts::FRAC_PI_2);
    let half_extents = DVec3::new(WHEEL_RADIUS, WHEEL_RADIUS, WHEEL_WIDTH / 2.0);
    Shape { convex: Convex { pose, half_extents, form: Form::Cylinder }, paint: Paint::DARK }
}

fn block(centre: [f64; 3], size: [f64; 3], paint: Paint) -> Shape {
    Shape { convex: Convex::cuboid(DAffine3::from_translation(centre.into()), DVec3::from(size) / 2.0), paint }
}

/// A hobby servo's hinge.
fn hinge(axis: DVec3, range: Range) -> Option<Hinge> {
    Some(Hinge { axis, slides: false, range, speed: 5.0, effort: 0.15, mimic: None })
}

impl Car {
    pub fn new(root: &'static str, limits: &BaseLimits) -> Self {
        let (wheelbase, Outline { front: nose, rear, left: half_width, .. }) = (limits.wheelbase, limits.chassis);
        let aside = half_width - WHEEL_WIDTH / 2.0;
        let size = [nose + rear, (2.0 * (half_width - WHEEL_WIDTH) - 0.01).max(half_width), 0.04];
        let deck = block([(nose - rear) / 2.0, 0.0, DECK_HEIGHT - size[2] / 2.0], size, Paint::LIGHT);
        let [left, right] = [aside, -aside].map(|y| wheel(DVec3::new(0.0, y, WHEEL_RADIUS)));
        let links = vec![Link { name: root.into(), shapes: vec![deck, left, right] }];
        let mut body = Description { name: "picarx".into(), links, joints: Vec::new() };
        let mut attach = |parent: &str, child: &str, xyz, hinge, shape| {
            let (name, mount) = (child.replace("_link", "_joint"), Origin { xyz, rpy: [0.0; 3] });
            body.links.push(Link { name: child.into(), shapes: vec![shape] });
            body.joints.push(Joint { name, parent: parent.into(), child: child.into(), mount, hinge });
        };
        let steering = hinge(DVec3::Z, Range::symmetric(limits.max_steering));
        for (link, y) in [("front_left_wheel_link", aside), ("front_right_wheel_link", -aside)] {
            attach(root, link, [wheelbase, y, WHEEL_RADIUS], steering.clone(), wheel(DVec3::ZERO));
        }
        attach(root, RANGE_LINK, [nose, 0.0, 0.04], None, block([-0.004, 0.0, 0.0], [0.01, 0.045, 0.02], Paint::DARK));
        if let Some(head) = limits.head {
            let neck = block([0.0, 0.0, 0.015], [0.02, 0.02, 0.03], Paint::DARK);
            let camera = block([0.01, 0.0, 0.0], [0.02, 0.03, 0.03], Paint::LIGHT);
            attach(root, PAN_LINK, [nose - 0.03, 0.0, DECK_HEIGHT], hinge(DVec3::Z, head.pan), neck);
            attach(PAN_LINK, "head_tilt_link", [0.0, 0.0, 0.04], hinge(DVec3::NEG_Y, head.tilt), camera);
        }
        Self { body, wheelbase, nose }
    }

    /// The joint angles, in the order of the body's hinges.
    pub fn angles(state: &BaseState) -> [f64; 4] {
        [state.steering, state.steering, state.pan, state.tilt]
    }

    pub fn transforms(&self, stamp: Time, state: &BaseState) -> Vec<TransformStamped> {
        let mut all = self.body.moving_transforms(stamp, &Self::angles(state));
        all.push(stamped(stamp, ODOM_FRAME, self.body.root(), state.pose.frame()));
        all
    }
}
