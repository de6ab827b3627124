//! The `arm` section.

use std::path::PathBuf;

use reins_core::Torque;
use reins_model::{ArmBuild, ArmLimits, ArmModel, JointLimit, Joints, Range, SO101, StreamLimits, so101};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use super::boxes::{Fence, KeepOut, Workspace, box_problems, region};
use super::names::is_identifier;
use super::ros_robot::{GRIPPER, NOISE_DEG, RosArmConfig};

/// The lowest speed that a call may ask for, in degrees a second.
const MIN_DPS: f64 = 5.0;
/// The default speed, and how fast jobs travel while the owner has left it so.
const SPEED_DPS: f64 = 30.0;
const TRAVEL_DPS: f64 = 50.0;
const MAX_SPEED_DPS: f64 = 60.0;
const ACCELERATION_DPS2: f64 = 240.0;
/// The same two for a stream, since a hand on a leader arm needs more than tools do.
const STREAM_SPEED_DPS: f64 = 180.0;
const STREAM_ACCELERATION_DPS2: f64 = 1500.0;
/// How far off its target friction and the gears' play can keep one of the SO-101's joints for good.
const TOLERANCE_DEG: f64 = 2.5;
const HOME_DEG: [f64; 5] = [0.0, -90.0, 80.0, 50.0, 0.0];
/// The first joint whose limits keep links apart, and so must hold in the URDF's angles too.
const WRIST_FLEX: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ArmDriver {
    None,
    Sim,
    Feetech,
    Ros,
}

impl ArmDriver {
    pub fn is_real(self) -> bool {
        !matches!(self, Self::None | Self::Sim)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnStop {
    Release,
    Hold,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ArmConfig {
    /// What moves the arm. Unset, it is `sim`, or `none` beside a real base.
    pub driver: Option<ArmDriver>,
    /// The serial port of a `feetech` arm. Unset, it is the only USB serial port.
    pub port: Option<PathBuf>,
    /// LeRobot's calibration file, with which the servos must agree. Unset, it is looked for in
    /// LeRobot's folders, and if there is none the calibration is read from the servos.
    pub calibration: Option<PathBuf>,
    /// Set by `reins sim`: the socket through which `reins calibrate` gets a simulated hand and camera.
    /// With it, the arm counts as simulated.
    pub rehearsal: Option<PathBuf>,
    /// Each joint's angle in the maker's URDF when it reads 0, in degrees. Unset, it is what `reins calibrate desk`
    /// measured, or else 0, -1.7, -5.75, -1 and 0 for a `feetech` arm, and 0 for any other.
    #[schemars(inner(range(min = -180, max = 180)))]
    pub zero_deg: Option<[f64; 5]>,
    /// The least gap to the table, keep-out boxes, fences and objects, in metres. Unset, it is 0.003 for a simulated or measured
    /// arm and 0.01 otherwise, and wider still for an arm whose calibration is short.
    #[schemars(range(min = 0.001, max = 0.1))]
    pub margin_m: Option<f64>,
    /// What a stop does once the arm holds: `release` lets it sink slowly, and turns torque off if it rests low.
    pub on_stop: OnStop,
    /// The joints of a `ros` arm that is not an SO-101, without its gripper. Such an arm gets the
    /// joint and gripper tools only, and its paths are not checked for collisions.
    #[schemars(length(max = Joints::MAX_LEN))]
    pub joints: Vec<JointConfig>,
    /// Where `go_home` goes, in degrees, one for each joint. The default is changed as far as an arm's ranges need.
    pub home_deg: Vec<f64>,
    /// The speed of the fastest joint when a call gives none, in degrees a second. While it is at its default,
    /// `pick` and `place` go at 50 except when they come down.
    #[schemars(range(min = MIN_DPS, max = 180))]
    pub speed_dps: f64,
    /// The highest speed that a call may ask for, in degrees a second.
    #[schemars(range(min = MIN_DPS, max = 180))]
    pub max_speed_dps: f64,
    /// The acceleration limit, in degrees a second squared.
    #[schemars(range(min = 10, max = 2000))]
    pub max_acceleration_dps2: f64,
    pub stream: StreamConfig,
    /// A servo this hot, in °C, latches a stop and loses its torque.
    #[schemars(range(min = 30, max = 70))]
    pub max_temperature_c: f64,
    pub workspace: Workspace,
    /// The height of the table in the arm's base frame, in metres.
    #[schemars(range(min = -1, max = 0.1))]
    pub table_z: f64,
    /// Boxes that no part of the arm may enter.
    #[schemars(length(max = 64))]
    pub keep_out: Vec<KeepOut>,
    pub fence: Option<Fence>,
    pub rules: Rules,
    pub ros: RosArmConfig,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StreamConfig {
    /// The highest speed of a joint stream, in degrees a second. Unset, it is 180, or `arm.max_speed_dps` if you have changed that.
    #[schemars(range(min = MIN_DPS, max = 360))]
    pub max_speed_dps: Option<f64>,
    /// Its acceleration limit. Unset, it is 1500, or `arm.max_acceleration_dps2` if you have changed that to less.
    #[schemars(range(min = 10, max = 5000))]
    pub max_acceleration_dps2: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct JointConfig {
    /// What tools and answers call this joint.
    pub name: String,
    /// Its limits: least and most, in degrees.
    pub range_deg: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rules {
    /// Refuse a target under 0.03 m above the table while the gripper is empty and under 20 percent open.
    pub open_before_low: bool,
    /// Lift a held object before it travels.
    pub lift_before_travel: bool,
}

impl Default for ArmConfig {
    fn default() -> Self {
        Self {
            driver: None,
            port: None,
            calibration: None,
            rehearsal: None,
            zero_deg: None,
            margin_m: None,
            on_stop: OnStop::Release,
            joints: Vec::new(),
            home_deg: HOME_DEG.into(),
            speed_dps: SPEED_DPS,
            max_speed_dps: MAX_SPEED_DPS,
            max_acceleration_dps2: ACCELERATION_DPS2,
            stream: StreamConfig::default(),
            max_temperature_c: 65.0,
            workspace: Workspace::default(),
            table_z: 0.0,
            keep_out: Vec::new(),
            fence: None,
            rules: Rules::default(),
            ros: RosArmConfig::default(),
        }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self { open_before_low: true, lift_before_travel: true }
    }
}

impl ArmConfig {
    /// The margin for an arm whose zeros are known well, in metres.
    pub const MEASURED_MARGIN: f64 = 0.003;
    const UNMEASURED_MARGIN: f64 = 0.01;

    fn is_real(&self) -> bool {
        self.driver.is_some_and(ArmDriver::is_real) && self.rehearsal.is_none()
    }

    /// Whether it has real servos, whose zeros are the middles of a sweep.
    fn is_swept(&self) -> bool {
        self.is_real() && self.driver == Some(ArmDriver::Feetech)
    }

    pub fn model(&self) -> ArmModel {
        if self.driver == Some(ArmDriver::Ros) && !self.joints.is_empty() {
            return ArmModel::shapeless(SO101.jaw);
        }
        let usual = if self.is_swept() { so101::swept() } else { SO101.clone() };
        self.zero_deg.map_or_else(|| usual.clone(), |degrees| usual.with_zero(&degrees.map(f64::to_radians)))
    }

    fn named_ranges(&self) -> Vec<(&str, Range)> {
        if self.joints.is_empty() {
            return SO101.chain.joints[..SO101.chain.hand].iter().map(|joint| (&*joint.name, joint.range)).collect();
        }
        self.joints.iter().map(|joint| (joint.name.as_str(), Range::from(joint.range_deg).to_radians())).collect()
    }

    fn build(&self) -> ArmBuild {
        match self.driver {
            Some(ArmDriver::Ros) => ArmBuild { gripper: self.ros.gripper_action.is_some(), torque_switch: false },
            _ => ArmBuild { gripper: true, torque_switch: true },
        }
    }

    fn stream_limits(&self) -> StreamLimits {
        let limit = |set: Option<f64>, usual: f64, (arms_own, default): (f64, f64)| {
            set.unwrap_or(if arms_own == default { usual } else { usual.min(arms_own) }).to_radians()
        };
        let (speed, acceleration) =
            ((self.max_speed_dps, MAX_SPEED_DPS), (self.max_acceleration_dps2, ACCELERATION_DPS2));
        StreamLimits {
            max_speed: limit(self.stream.max_speed_dps, STREAM_SPEED_DPS, speed),
            acceleration: limit(self.stream.max_acceleration_dps2, STREAM_ACCELERATION_DPS2, acceleration),
        }
    }

    pub fn limits(&self) -> ArmLimits {
        let model = self.model();
        let joint = |(index, (name, mut range)): (usize, (&str, Range))| {
            if let Some(zero) = model.zero.get(index).filter(|zero| index >= WRIST_FLEX && **zero != 0.0) {
                range = range.narrowed_to(Range::new(range.min - zero, range.max - zero).in_whole_tenths_of_a_degree());
            }
            JointLimit { name: name.to_owned(), range }
        };
        let usual_margin = if self.is_real() { Self::UNMEASURED_MARGIN } else { Self::MEASURED_MARGIN };
        let (tolerance, noise) = match self.driver {
            Some(ArmDriver::Ros) => (self.ros.tolerance_deg, self.ros.noise_deg),
            _ => (TOLERANCE_DEG, NOISE_DEG),
        };
        let build = self.build();
        let lowers = self.on_stop == OnStop::Release && build.torque_switch;
        ArmLimits {
            build,
            joints: self.named_ranges().into_iter().enumerate().map(joint).collect(),
            model,
            home: Joints::from_degrees(&self.home_deg),
            home_is_default: self.home_deg == HOME_DEG,
            speed: Range::new(MIN_DPS, self.max_speed_dps).to_radians(),
            // Lowering the limit alone must be enough to slow the arm down.
            travel_speed: if self.speed_dps == SPEED_DPS { TRAVEL_DPS } else { self.speed_dps }
                .min(self.max_speed_dps)
                .to_radians(),
            default_speed: self.speed_dps.min(self.max_speed_dps).to_radians(),
            acceleration: self.max_acceleration_dps2.to_radians(),
            stream: self.stream_limits(),
            calibrated: Vec::new(),
            tolerance: tolerance.to_radians(),
            noise: noise.to_radians(),
            workspace: region("workspace", [self.workspace.x, self.workspace.y, self.workspace.z]),
            table_z: self.table_z,
            keep_out: self.keep_out.iter().map(|zone| region(&zone.name, [zone.x, zone.y, zone.z])).collect(),
            fence: self.fence.as_ref().map(|fence| fence.region("fence")),
            zones: Vec::new(),
            margin: self.margin_m.unwrap_or(usual_margin),
            zero_error: (self.is_swept() && self.zero_deg.is_none() && self.margin_m.is_none()).then(|| SO101.zero),
            open_before_low: self.rules.open_before_low,
            lift_before_travel: self.rules.lift_before_travel,
            on_stop: if lowers { Torque::Lower } else { Torque::Keep },
            max_temperature: self.max_temperature_c,
        }
    }

    pub(super) fn problems(&self) -> Vec<Problem> {
        let limits = self.limits();
        let names: Vec<&str> = limits.joints.iter().map(|joint| joint.name.as_str()).collect();
        let mut problems = [self.joint_problems(), self.ros.problems(&names)].concat();
        problems.extend(box_problems(&limits));
        if self.home_deg.len() != limits.joints.len() {
            let message = format!("has {} angles, but the arm has {} joints", self.home_deg.len(), limits.joints.len());
            problems.push(Problem::new("arm.home_deg", message));
        }
        for (joint, angle) in limits.joints.iter().zip(&self.home_deg) {
            if !joint.range.contains(angle.to_radians()) {
                let message = format!("{} is {angle}, outside its {}", joint.name, joint.range.to_degrees());
                problems.push(Problem::new("arm.home_deg", message));
            }
        }
        problems
    }

    fn joint_problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut taken = vec![GRIPPER, "speed_dps", "dry_run"];
        for (index, JointConfig { name, range_deg: [min, max] }) in self.joints.iter().enumerate() {
            let key = |part: &str| format!("arm.joints.{index}.{part}");
            if !is_identifier(name) {
                let message = "takes letters, digits and _, with no digit first; arm.ros.names can map it to any name";
                problems.push(Problem::new(key("name"), message));
            } else if taken.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                problems.push(Problem::new(key("name"), format!("{name} is taken; pick another")));
            }
            taken.push(name);
            if min >= max {
                problems
                    .push(Problem::new(key("range_deg"), format!("{min} is not below {max}; give the least first")));
            }
        }
        let (build, has_shape) = (self.build(), self.model().has_shape());
        if has_shape && !self.joints.is_empty() {
            problems.push(Problem::new("arm.joints", "is for arm.driver: ros only; the other drivers move an SO-101"));
        }
        if has_shape && !build.gripper {
            let message = "an SO-101's paths are checked with its gripper; for an arm with none, list arm.joints";
            problems.push(Problem::new("arm.ros.gripper_action", message));
        }
        if !has_shape && self.zero_deg.is_some() {
            problems.push(Problem::new("arm.zero_deg", "is for an SO-101 only; this arm's shape is unknown"));
        }
        problems
    }
}
