//! The `arm` section.

use std::path::{Path, PathBuf};

use reins_core::Torque;
use reins_model::{
    ArmBuild, ArmLimits, ArmModel, ChainJoint, GripperJoint, JointLimit, Joints, Range, SO101, StreamLimits, so101,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use super::arm_files::{FROM_TOPIC, describe, read_arm};
use super::boxes::{Fence, KeepOut, Workspace, region};
use super::mount::MountConfig;
use super::names::as_identifier;
use super::ros_robot::{GRIPPER, NOISE_DEG, RosArmConfig};

/// A base that is further than this above its URDF's root, in metres, stands on something.
const RAISED: f64 = 0.01;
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
/// How far from its base the SO-101 does its work, in metres.
const SO101_WORKS_AT: f64 = 0.2;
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
    /// What moves the arm. Unset, it is `sim`, or `none` if the car is real.
    pub driver: Option<ArmDriver>,
    /// The serial port of a `feetech` arm. Unset, it is the only USB serial port.
    pub port: Option<PathBuf>,
    /// LeRobot's calibration file, with which the servos must agree. Unset, it is looked for in
    /// LeRobot's folders, and if there is none the calibration is read from the servos.
    pub calibration: Option<PathBuf>,
    /// Set by `reins sim`: the socket through which `reins calibrate` gets a simulated hand and camera.
    /// With it, the arm counts as simulated.
    pub rehearsal: Option<PathBuf>,
    /// Each joint's angle in the maker's URDF when its servo reads 0, in degrees. Unset, it is what
    /// `reins calibrate desk` measured, or else `[0, -1.7, -5.75, -1, 0]` for a `feetech` arm and all zeros for any
    /// other.
    #[schemars(inner(range(min = -180, max = 180)))]
    pub zero_deg: Option<[f64; 5]>,
    /// The least gap to the table, keep-out boxes, fences and objects, in metres. Unset, it is 0.003 for a simulated or measured
    /// arm and 0.01 otherwise, and wider still if a joint was not calibrated over its full range.
    #[schemars(range(min = 0.001, max = 0.1))]
    pub margin_m: Option<f64>,
    /// What the arm does after a stop has halted it: `release` lets it sink slowly, and turns torque off if it rests
    /// low.
    pub on_stop: OnStop,
    /// The URDF of a `ros` or `sim` arm that is not an SO-101: a file, or `topic` for the one that its stack publishes.
    pub urdf: Option<PathBuf>,
    /// MoveIt's SRDF for that arm, which lists the link pairs that need no collision check, and may give a home pose.
    pub srdf: Option<PathBuf>,
    /// The link of that URDF between the fingertips. The fingers point along its z. Unset, it is found by its name.
    pub tip_link: Option<String>,
    /// What those three describe, once they have been read.
    #[serde(skip)]
    pub described: Option<ArmModel>,
    /// With `urdf`: narrower ranges for some joints. Without `urdf`: every joint, except the gripper, of a `ros` arm
    /// that is not an SO-101. Such an arm gets the joint and gripper tools only, and its paths are not checked for
    /// collisions.
    #[schemars(length(max = Joints::MAX_LEN))]
    pub joints: Vec<JointConfig>,
    /// Where `go_home` goes, in degrees, one for each joint. The default is adjusted to fit the arm's joint ranges. For
    /// an arm with a `urdf`, reins works out a default.
    pub home_deg: Vec<f64>,
    /// The speed of the fastest joint when a call gives none, in degrees a second. If you leave it at its default,
    /// `pick` and `place` move at 50, except while descending.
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
    /// The height of the table in the arm's base frame, in metres. If you leave it at 0, there are two exceptions. If a
    /// `urdf` puts the base higher, the table is just under the base. For an arm on the car, the table is the floor.
    #[schemars(range(min = -1, max = 2))]
    pub table_z: f64,
    /// Boxes that no part of the arm may enter.
    #[schemars(length(max = 64))]
    pub keep_out: Vec<KeepOut>,
    pub fence: Option<Fence>,
    pub mount: Option<MountConfig>,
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
    /// Its limits as `[min, max]`, in degrees.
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
            urdf: None,
            srdf: None,
            tip_link: None,
            described: None,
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
            mount: None,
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

    /// Whether its URDF is still to be heard from the robot's stack. Until then nothing is known of the arm.
    pub fn awaits_urdf(&self) -> bool {
        self.urdf.as_deref() == Some(Path::new(FROM_TOPIC))
    }

    pub(super) fn read_files(&mut self) -> Result<(), Problem> {
        if let Some(mount) = self.mount.filter(|mount| self.table_z == 0.0 && mount.has_a_fit_height()) {
            self.table_z -= mount.position_m[2];
        }
        if self.awaits_urdf() {
            return Ok(());
        }
        // Absolute, so that a command in any folder finds them by what the server has written down.
        for path in self.urdf.iter_mut().chain(&mut self.srdf) {
            *path = std::path::absolute(&*path).unwrap_or_else(|_| path.clone());
        }
        let Some(urdf) = &self.urdf else { return Ok(()) };
        let (chain, srdf) = read_arm(urdf, self.srdf.as_deref(), self.tip_link.as_deref())?;
        if self.table_z == 0.0 && chain.footing() > RAISED {
            self.table_z = reins_model::rounded(chain.footing(), 4);
        }
        self.described = Some(describe(chain, &srdf, self.table_z, self.ros.own_travel())?);
        Ok(())
    }

    pub fn model(&self) -> ArmModel {
        let is_ros = self.driver == Some(ArmDriver::Ros);
        if let Some(model) = self.described.clone() {
            return model;
        }
        if self.urdf.is_some() || is_ros && !self.joints.is_empty() {
            return ArmModel::shapeless(SO101.jaw);
        }
        let mut usual = if self.is_swept() { so101::swept() } else { SO101.clone() };
        if let Some(stroke) = self.ros.gripper_stroke_deg {
            usual.jaw.max = usual.jaw.min + stroke.to_radians();
        }
        self.zero_deg.map_or_else(|| usual.clone(), |degrees| usual.with_zero(&degrees.map(f64::to_radians)))
    }

    fn joint_limits(&self, model: &ArmModel) -> Vec<JointLimit> {
        let limit = |name: &str, usually: &str, range| {
            let mapped = self.ros.name_of(name).filter(|_| self.driver == Some(ArmDriver::Ros));
            JointLimit { name: name.to_owned(), ros_name: mapped.unwrap_or(usually).to_owned(), range }
        };
        let typed = |joint: &JointConfig| Range::from(joint.range_deg).to_radians();
        if !model.has_shape() || self.urdf.is_none() && !self.joints.is_empty() {
            return self.joints.iter().map(|joint| limit(&joint.name, &joint.name, typed(joint))).collect();
        }
        let of_model = |(index, (joint, &zero)): (usize, (&ChainJoint, &f64))| {
            let (name, mut range) = (as_identifier(&joint.name), joint.range);
            if self.urdf.is_some() || index >= WRIST_FLEX && zero != 0.0 {
                range = range.narrowed_to(Range::new(range.min - zero, range.max - zero).in_whole_tenths_of_a_degree());
            }
            let narrower = self.joints.iter().find(|typed| typed.name == name);
            limit(&name, &joint.name, narrower.map_or(range, |joint| range.narrowed_to(typed(joint))))
        };
        model.chain.joints.iter().zip(model.zero.iter()).enumerate().map(of_model).collect()
    }

    pub(super) fn build(&self) -> ArmBuild {
        // A URDF may leave its gripper out.
        let may_grip = self.described.as_ref().is_none_or(|model| model.chain.gripper_joint.is_some());
        match self.driver {
            Some(ArmDriver::Ros) => {
                let is_named = self.ros.name_of(GRIPPER).is_some();
                ArmBuild { gripper: self.ros.has_gripper() && (may_grip || is_named), torque_switch: false }
            }
            _ => ArmBuild { gripper: may_grip, torque_switch: self.urdf.is_none() },
        }
    }

    fn stacks_gripper(&self, model: &ArmModel) -> GripperJoint {
        let in_urdf = model.chain.gripper_joint.filter(|_| self.urdf.is_some()).map(|joint| &model.chain.joints[joint]);
        let name = self.ros.name_of(GRIPPER).or(in_urdf.map(|joint| &*joint.name)).unwrap_or(GRIPPER).to_owned();
        let [shut, open] = match in_urdf {
            Some(_) => [0.0, 1.0].map(|opening| model.gripper_position(opening)),
            None => [self.ros.gripper_shut, self.ros.gripper_open],
        };
        GripperJoint { name, shut, open }
    }

    /// How much further out than the SO-101 this arm works, in metres.
    pub fn further_out(&self) -> f64 {
        self.described
            .as_ref()
            .and_then(|model| Some(model.tip(&model.home?).x - SO101_WORKS_AT))
            .unwrap_or(0.0)
            .max(0.0)
    }

    /// Whether the owner has set `home_deg`.
    pub(super) fn has_own_home(&self) -> bool {
        self.home_deg != HOME_DEG
    }

    /// The slowest joint's top speed by the URDF, in rad/s.
    fn top_speed(&self) -> f64 {
        let joints = self.described.iter().flat_map(|model| &model.chain.joints[..model.chain.hand]);
        let slowest = joints.map(|joint| joint.speed).filter(|&speed| speed > 0.0).fold(f64::INFINITY, f64::min);
        // As a refusal names it, so that the figure which it gives is taken.
        (((slowest.to_degrees() * 10.0 + 1e-3).floor() / 10.0).max(0.1)).to_radians()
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
        let usual_margin = if self.is_real() { Self::UNMEASURED_MARGIN } else { Self::MEASURED_MARGIN };
        let (tolerance, noise) = match self.driver {
            Some(ArmDriver::Ros) => (self.ros.tolerance_deg, self.ros.noise_deg),
            _ => (TOLERANCE_DEG, NOISE_DEG),
        };
        let build = self.build();
        let lowers = self.on_stop == OnStop::Release && build.torque_switch;
        let limits = ArmLimits {
            build,
            joints: self.joint_limits(&model),
            stacks_gripper: (self.driver == Some(ArmDriver::Ros)).then(|| self.stacks_gripper(&model)),
            home: model.home.filter(|_| !self.has_own_home()).unwrap_or_else(|| Joints::from_degrees(&self.home_deg)),
            home_is_default: !self.has_own_home(),
            model,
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
            workspace: self.workspace.region(self.described.as_ref(), self.table_z, self.mount.is_some()),
            table_z: self.table_z,
            mount: None,
            keep_out: self.keep_out.iter().map(|zone| region(&zone.name, [zone.x, zone.y, zone.z])).collect(),
            fence: self.fence.as_ref().map(|fence| fence.region("fence")),
            zones: Vec::new(),
            margin: self.margin_m.unwrap_or(usual_margin),
            zero_error: (self.is_swept() && self.zero_deg.is_none() && self.margin_m.is_none()).then(|| SO101.zero),
            open_before_low: self.rules.open_before_low,
            lift_before_travel: self.rules.lift_before_travel,
            on_stop: if lowers { Torque::Lower } else { Torque::Keep },
            max_temperature: self.max_temperature_c,
        };
        limits.slowed_to(self.top_speed())
    }
}
