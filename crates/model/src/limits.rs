//! What this robot may do: the config in SI units. Checks, schemas and messages all read these.

use std::time::Duration;

use reins_core::{Scope, Torque};

use super::{ArmModel, ArmMotion, ArmMount, Joints, Outline, Range, Region, SO101, Sight, rounded, so101};

#[derive(Clone, Debug)]
pub struct Limits {
    pub arm: Option<ArmLimits>,
    pub base: Option<BaseLimits>,
    pub sight: Sight,
    /// Whether a chat is set, so pictures can be published.
    pub has_chat: bool,
    pub has_voice: bool,
    /// The longest that a tool call may take.
    pub call_time: Duration,
    pub motions_per_second: usize,
    pub policies: Vec<Policy>,
}

/// A program of the owner's that streams to the arm.
#[derive(Clone, Debug)]
pub struct Policy {
    pub name: String,
    pub summary: String,
    pub command: Vec<String>,
}

/// How fast a joint stream may turn a joint.
#[derive(Clone, Copy, Debug)]
pub struct StreamLimits {
    pub max_speed: f64,
    pub acceleration: f64,
}

impl Limits {
    /// What a stop does to the arm, if there is one.
    pub fn on_stop(&self) -> Torque {
        self.arm.as_ref().map_or(Torque::Keep, |arm| arm.on_stop)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct JointLimit {
    pub name: String,
    /// What it is called in ROS: by the robot's own stack, or by its URDF.
    pub ros_name: String,
    pub range: Range,
}

/// The gripper's joint as ROS has it, with its positions in its own unit.
#[derive(Clone, Debug, PartialEq)]
pub struct GripperJoint {
    pub name: String,
    pub shut: f64,
    pub open: f64,
}

impl GripperJoint {
    pub fn position(&self, opening: f64) -> f64 {
        self.shut + opening * (self.open - self.shut)
    }

    /// The opening at a position, to four places, so that a limit as a URDF prints it still is that limit.
    pub fn opening(&self, position: f64) -> f64 {
        rounded((position - self.shut) / (self.open - self.shut), 4)
    }
}

/// What an arm has besides its links, which decides the tools that it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArmBuild {
    pub gripper: bool,
    /// Whether reins can turn its torque off, and read that back.
    pub torque_switch: bool,
}

#[derive(Clone, Debug)]
pub struct ArmLimits {
    pub build: ArmBuild,
    pub model: ArmModel,
    pub joints: Vec<JointLimit>,
    /// The gripper's joint in the robot's own stack, if it has one.
    pub stacks_gripper: Option<GripperJoint>,
    pub home: Joints,
    /// Whether the owner has left `home` at its default, so it may be changed to fit the arm.
    pub home_is_default: bool,
    /// What a caller may ask of the fastest joint, in rad/s.
    pub speed: Range,
    pub default_speed: f64,
    /// The speed of a pick or a place where it is not coming down.
    pub travel_speed: f64,
    pub acceleration: f64,
    pub stream: StreamLimits,
    /// How far each joint goes by the arm's calibration. Empty when the driver cannot tell.
    pub calibrated: Vec<Range>,
    /// How near its target a joint must settle to have arrived. The answer reports the measured pose.
    pub tolerance: f64,
    /// The smallest change of a reported angle that counts as motion.
    pub noise: f64,
    /// Where a caller may send the tip.
    pub workspace: Region,
    pub table_z: f64,
    /// Where it stands on the car, if it does.
    pub mount: Option<ArmMount>,
    pub keep_out: Vec<Region>,
    /// The box that the gripper and what it holds never leave.
    pub fence: Option<Region>,
    /// The fences that a GO may name. An end may be infinite.
    pub zones: Vec<Region>,
    /// The least gap to the table, the keep-out boxes, fences and objects.
    pub margin: f64,
    /// How far each joint's zero may be off after a short sweep, which widens the margin.
    /// `None` when the zeros have been measured, or the owner has set the margin.
    pub zero_error: Option<Joints>,
    /// Whether a low target is refused for a gripper that is empty and nearly shut.
    pub open_before_low: bool,
    /// Whether a held object must go up before it goes sideways.
    pub lift_before_travel: bool,
    /// What a stop does to it.
    pub on_stop: Torque,
    pub max_temperature: f64,
}

impl ArmLimits {
    /// How far the fingers may lean: from straight down to level.
    pub const TILT: Range = Range::new(0.0, std::f64::consts::FRAC_PI_2);
    /// The gripper's opening, from shut to fully open.
    pub const OPENING: Range = Range::new(0.0, 1.0);

    /// The height above the table under which shut fingers would jab at what they should straddle.
    pub const LOW_TARGET: f64 = 0.03;
    pub const NEARLY_SHUT: f64 = 0.2;
    /// A gripper that was sent to exactly some opening may read this much under it.
    pub const OPENING_NOISE: f64 = 0.004;

    pub fn can_make(&self, motion: &ArmMotion) -> bool {
        match motion {
            ArmMotion::Pose { .. } | ArmMotion::Line { .. } => self.model.has_ik(),
            ArmMotion::Park => self.model.has_ik() && self.build.torque_switch,
            ArmMotion::Open { .. } | ArmMotion::Close => self.build.gripper,
            _ => true,
        }
    }

    pub fn zone(&self, name: &str) -> Option<&Region> {
        self.zones.iter().find(|zone| zone.name.eq_ignore_ascii_case(name.trim()))
    }

    /// The zone to which a scope keeps the arm.
    pub fn zone_of(&self, scope: &Scope) -> Option<&Region> {
        self.zone(scope.zone.as_ref()?)
    }

    /// The same limits, with no speed above the scope's.
    pub fn slowed_for(self, scope: &Scope) -> Self {
        self.slowed_to(scope.max_speed.map_or(f64::INFINITY, |speed| speed.radians_per_second()))
    }

    pub fn slowed_to(mut self, max_speed: f64) -> Self {
        self.speed.min = self.speed.min.min(max_speed);
        for speed in [&mut self.speed.max, &mut self.default_speed, &mut self.travel_speed, &mut self.stream.max_speed]
        {
            *speed = speed.min(max_speed);
        }
        self
    }

    pub fn can_grasp(&self) -> bool {
        self.model.has_ik() && self.build.gripper && self.model.gripper.is_some()
    }

    /// The widest thing that the gripper holds.
    pub fn max_width(&self) -> f64 {
        self.model.gripper.map_or(0.0, |gripper| gripper.max_width)
    }

    pub fn gripper_joint(&self) -> GripperJoint {
        self.stacks_gripper.clone().unwrap_or_else(|| {
            let name = self.model.chain.gripper_joint.map_or("gripper", |joint| &self.model.chain.joints[joint].name);
            let [shut, open] = [0.0, 1.0].map(|opening| self.model.gripper_position(opening));
            GripperJoint { name: name.to_owned(), shut, open }
        })
    }

    /// What reins calls the joint that has this name in ROS. Any other name stays as it is, and so does one of its own.
    pub fn own_name<'a>(&'a self, ros_name: &'a str) -> &'a str {
        self.joints
            .iter()
            .find(|joint| joint.ros_name == ros_name && self.index_of(ros_name).is_none())
            .map_or(ros_name, |joint| &joint.name)
    }

    pub fn ranges(&self) -> Vec<Range> {
        self.joints.iter().map(|joint| joint.range).collect()
    }

    /// The lowest z that `open_before_low` allows as a target, for a gripper in this state.
    pub fn lowest_target(&self, opening: f64, holding: bool) -> f64 {
        let nearly_shut = self.build.gripper && !holding && opening < Self::NEARLY_SHUT - Self::OPENING_NOISE;
        if self.open_before_low && nearly_shut { self.table_z + Self::LOW_TARGET } else { f64::NEG_INFINITY }
    }

    /// The name and meaning of each coordinate of a target.
    pub const AXES: [(&str, &str); 3] =
        [("x", "metres forward of the base"), ("y", "metres to the left of the base"), ("z", "metres above the base")];

    pub fn joint_names(&self) -> Vec<String> {
        self.joints.iter().map(|joint| joint.name.clone()).collect()
    }

    /// The name of a servo. They are numbered with the joints in order, then the gripper.
    pub fn servo_name(&self, index: usize) -> &str {
        self.joints.get(index).map_or("gripper", |joint| &joint.name)
    }

    pub fn index_of(&self, joint: &str) -> Option<usize> {
        self.joints.iter().position(|known| known.name == joint)
    }

    /// How far the gripper can be rolled, from the model's zero.
    pub fn roll(&self) -> Range {
        if self.model.has_ik() && !self.model.is_planar() {
            return Range::symmetric(if self.model.can_roll() { std::f64::consts::PI } else { 0.0 });
        }
        let range = self.joints.last().map_or(Range::symmetric(0.0), |joint| joint.range);
        let zero = self.model.zero.last().unwrap_or(&0.0);
        Range::new(range.min + zero, range.max + zero).in_whole_tenths_of_a_degree()
    }

    /// Takes in the arm's calibration: how far each joint can go, and then the gripper.
    pub fn fit_to(&mut self, calibrated: &[Range]) {
        self.calibrated = calibrated.to_vec();
        for (joint, range) in self.joints.iter_mut().zip(calibrated) {
            joint.range = joint.range.narrowed_to(range.in_whole_tenths_of_a_degree());
        }
        let errors = self.zero_error.as_deref_mut().unwrap_or_default();
        for (joint, (error, range)) in errors.iter_mut().zip(calibrated).enumerate() {
            *error = so101::shortfall(joint, range.span()).map_or(0.0, |missed| missed / 2.0);
        }
        if let Some(gripper) = calibrated.get(self.joints.len()).filter(|_| self.model.jaw != SO101.jaw) {
            self.model.jaw.max = self.model.jaw.min + gripper.span();
        }
    }
}

#[derive(Clone, Debug)]
pub struct BaseLimits {
    pub scale: SpeedScale,
    pub max_speed: f64,
    pub max_steering: f64,
    pub wheelbase: f64,
    pub chassis: Outline,
    /// The longest that one command turns the wheels.
    pub lease: Duration,
    /// The gap that the car leaves between its range sensor and an obstacle ahead.
    pub stop_distance: f64,
    /// How far the car may travel with no sensor covering its way.
    pub blind_distance: f64,
    pub head: Option<HeadLimits>,
    pub has_line_sensors: bool,
    /// Whether anything tells that the base has obeyed a stop.
    pub confirms_stop: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct HeadLimits {
    /// How far the head may turn. Left is positive.
    pub pan: Range,
    /// How far the head may tilt. Up is positive.
    pub tilt: Range,
}

/// The PiCar-X vendor's speed scale: 0 is still, and 1 to 100 spans `slowest` to `fastest` in m/s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpeedScale {
    pub slowest: f64,
    pub fastest: f64,
}

impl SpeedScale {
    /// The speed in m/s, with the same sign. The scale goes on past 100, so that a clamp can tell what was asked.
    pub fn speed(self, percent: f64) -> f64 {
        if percent == 0.0 {
            return 0.0;
        }
        let above_slowest = (percent.abs() - 1.0).max(0.0) / 99.0;
        (self.slowest + above_slowest * (self.fastest - self.slowest)).copysign(percent)
    }

    pub fn percent(self, speed: f64) -> f64 {
        if speed == 0.0 {
            return 0.0;
        }
        let above_slowest = (speed.abs() - self.slowest).max(0.0) / (self.fastest - self.slowest);
        (1.0 + above_slowest * 99.0).copysign(speed)
    }
}
