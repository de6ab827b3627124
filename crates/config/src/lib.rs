//! The settings. Each key is declared once, as a field: its type, default, valid range and
//! description all come from there.

mod arm;
mod arm_files;
mod arm_problems;
mod base;
mod boxes;
mod cameras;
mod check;
mod llm;
mod markers;
mod mount;
mod names;
mod notices;
mod policies;
mod room;
mod ros_robot;
mod skills;
mod switch_names;
mod tool_names;
mod tool_or_group;
pub mod yaml;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reins_core::Switches;
use reins_model::{ArmLimits, Limits, Policy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

pub use arm::{ArmConfig, ArmDriver, OnStop};
pub use arm_files::FROM_TOPIC;
pub use base::{BaseConfig, BaseDriver};
pub use boxes::Fence;
pub use cameras::{CameraBackend, CameraConfig, Carrier, PicturesConfig, REHEARSAL_SOCKET};
pub use check::Problem;
pub use llm::LlmConfig;
pub use markers::MarkersConfig;
pub use mount::MountConfig;
pub use notices::NoticesConfig;
pub use policies::PolicyConfig;
pub use room::{Nav2Config, Navigation, RoomConfig};
pub use ros_robot::{CommandType, GRIPPER, GripperType, RosArmConfig, RosBaseConfig};
pub use skills::SkillsConfig;
pub use switch_names::{SwitchName, Whole};
pub use tool_names::{Group, ToolName};
pub use tool_or_group::ToolOrGroup;
pub use yaml::{ConfigError, Override, Settings, read_text};

/// The configs that are built into the program, by name.
pub const SHIPPED: &[(&str, &str)] = &[
    ("sim", include_str!("../shipped/sim.yaml")),
    ("so101", include_str!("../shipped/so101.yaml")),
    ("picarx", include_str!("../shipped/picarx.yaml")),
    ("so101-picarx", include_str!("../shipped/so101-picarx.yaml")),
    ("ros-arm", include_str!("../shipped/ros-arm.yaml")),
    ("ros-base", include_str!("../shipped/ros-base.yaml")),
];

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    pub arm: ArmConfig,
    /// Fences that a GO may name, each under a name of your choice. `left` and `right`, the halves of the table, are built in.
    pub zones: BTreeMap<String, Fence>,
    /// Programs that stream to the arm, which an agent may run by name with `run_policy`.
    pub policies: BTreeMap<String, PolicyConfig>,
    pub base: BaseConfig,
    /// The cameras, each under a name of your choice.
    pub cameras: BTreeMap<String, CameraConfig>,
    pub pictures: PicturesConfig,
    pub markers: MarkersConfig,
    pub describe: LlmConfig,
    /// Who plans the way for `navigate_to`: reins itself, by the `room` section, or Nav2.
    pub navigation: Navigation,
    pub room: RoomConfig,
    pub nav2: Nav2Config,
    pub tools: ToolsConfig,
    pub skills: SkillsConfig,
    pub notices: NoticesConfig,
    pub server: ServerConfig,
    pub ros: RosConfig,
    pub audit: AuditConfig,
    pub sim: SimConfig,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ToolsConfig {
    /// Tools, or the groups `arm`, `base`, `vision` and `navigation`, that are hidden and refused,
    /// whether their motion comes over MCP or ROS.
    pub disabled: Vec<ToolOrGroup>,
    /// Which set of tool names clients see. Names from all three sets can always be called.
    pub vocabulary: Vocabulary,
    /// The longest that a tool call may take. MCP clients give up at 60.
    #[schemars(range(min = 2, max = 3600))]
    pub max_seconds: f64,
    /// How many motions may start in any one second.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub motions_per_second: usize,
}

impl Default for ToolsConfig {
    fn default() -> Self {
        Self { disabled: Vec::new(), vocabulary: Vocabulary::Reins, max_seconds: 50.0, motions_per_second: 20 }
    }
}

impl ToolsConfig {
    /// `disabled`, with each group spelt out.
    pub fn disabled_tools(&self) -> Vec<ToolName> {
        self.disabled.iter().flat_map(|named| named.tools()).collect()
    }

    /// The switches as a server starts with them.
    pub fn switches(&self) -> Switches {
        let always_on: Vec<_> = ToolName::iter().filter(|tool| !tool.can_be_disabled()).map(ToolName::switch).collect();
        Switches::new(&always_on, &Vec::from_iter(self.disabled_tools().into_iter().map(ToolName::switch)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Vocabulary {
    Reins,
    Picarx,
    Yahboom,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ServerConfig {
    /// The agent token, which clients send as `Authorization: Bearer`. Needed to listen beyond
    /// loopback. `REINS_TOKEN` sets it too.
    #[serde(skip_serializing)]
    pub token: Option<String>,
    /// Host names by which clients may reach the server, besides `localhost` and its own addresses.
    pub allowed_hosts: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RosConfig {
    /// Run the ROS node, in a build that has ROS.
    pub enabled: bool,
    /// Offer `go` and `reset` as ROS services. Any node on the network can then call them.
    pub operator_services: bool,
    /// Take `TwistStamped` on `cmd_vel`, instead of `Twist`.
    pub stamped_cmd_vel: bool,
}

impl Default for RosConfig {
    fn default() -> Self {
        Self { enabled: true, operator_services: false, stamped_cmd_vel: false }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuditConfig {
    /// The most disk space for the audit log, in MiB. A quarter of it is the archive of what moved the robot.
    #[schemars(range(min = 1, max = 100_000))]
    pub max_mib: u64,
}

impl Default for AuditConfig {
    fn default() -> Self {
        Self { max_mib: 64 }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SimConfig {
    /// The simulator's world: a YAML file, or the name of a shipped one.
    pub world: Option<PathBuf>,
    /// A file to which the simulator appends what really happened, as JSON lines.
    pub trace: Option<PathBuf>,
}

impl Config {
    /// Reads a shipped config by its name, or else a file.
    pub fn load(name: &Path, overrides: &[Override]) -> Result<Self, ConfigError> {
        yaml::load(name, SHIPPED, overrides)
    }

    /// Takes back the settings that a server has written down, and reads the files that they name.
    pub fn restore(settings: serde_json::Value) -> Result<Self, ConfigError> {
        let mut config = Self::deserialize(settings).map_err(|error| ConfigError(error.to_string()))?;
        config.read_files().map_err(|Problem { key, message }| ConfigError(format!("{key}: {message}")))?;
        Ok(config)
    }

    /// The arm's driver. A device with none named is simulated, unless the other one is real: nobody wants an
    /// imaginary car beside their arm.
    pub fn arm_driver(&self) -> ArmDriver {
        let real_base = self.base.driver.is_some_and(BaseDriver::is_real);
        self.arm.driver.unwrap_or(if real_base { ArmDriver::None } else { ArmDriver::Sim })
    }

    pub fn base_driver(&self) -> BaseDriver {
        let real_arm = self.arm.driver.is_some_and(ArmDriver::is_real);
        self.base.driver.unwrap_or(if real_arm { BaseDriver::None } else { BaseDriver::Sim })
    }

    /// Whether nothing outside this process can move.
    pub fn is_simulated(&self) -> bool {
        !self.arm_driver().is_real() && !self.base_driver().is_real()
    }

    /// Whether the built-in simulator stands in for the arm or the base.
    pub fn has_sim_driver(&self) -> bool {
        self.arm_driver() == ArmDriver::Sim || self.base_driver() == BaseDriver::Sim
    }

    /// Whether another ROS stack moves the arm or the base.
    pub fn has_ros_driver(&self) -> bool {
        self.arm_driver() == ArmDriver::Ros || self.base_driver() == BaseDriver::Ros
    }

    /// What reins calls one of its own ROS inputs for the arm. A robot's own stack keeps the plain name.
    pub fn arm_input(&self, name: &str) -> String {
        if self.arm_driver() == ArmDriver::Ros { format!("reins/{name}") } else { name.to_owned() }
    }

    pub fn base_input(&self, name: &str) -> String {
        if self.base_driver() == BaseDriver::Ros { format!("reins/{name}") } else { name.to_owned() }
    }

    pub fn limits(&self) -> Limits {
        let with_zones = |arm: ArmLimits| match arm.model.has_shape() {
            true => ArmLimits { zones: boxes::zones(&self.zones), ..arm },
            false => arm,
        };
        let mut limits = Limits {
            arm: (self.arm_driver() != ArmDriver::None).then(|| with_zones(self.arm.limits())),
            base: (self.base_driver() != BaseDriver::None).then(|| self.base.limits()),
            sight: self.sight(),
            has_chat: self.notices.channel.is_some(),
            has_voice: !self.notices.voice.is_empty(),
            call_time: Duration::from_secs_f64(self.tools.max_seconds),
            motions_per_second: self.tools.motions_per_second,
            policies: Vec::from_iter(
                self.policies.clone().into_iter().map(|(name, PolicyConfig { summary, command })| Policy {
                    name,
                    summary,
                    command,
                }),
            ),
        };
        self.arm.mount.inspect(|mount| mount.apply(&mut limits));
        limits
    }
}

impl Settings for Config {
    const NEEDS_A_KEY: bool = true;

    fn read_files(&mut self) -> Result<(), Problem> {
        if self.arm_driver() == ArmDriver::None { Ok(()) } else { self.arm.read_files() }
    }

    fn problems(&self) -> Vec<Problem> {
        let mut problems = [self.arm.problems(), self.base.problems(), self.notices.problems()].concat();
        let arm = (self.arm_driver() != ArmDriver::None).then(|| self.arm.limits());
        if !self.arm.awaits_urdf() {
            problems.extend(boxes::zone_problems(&self.zones, arm.as_ref()));
        }
        problems.extend(policies::policy_problems(&self.policies, arm.is_some()));
        if problems.is_empty() {
            problems.extend(self.arm.mount.and_then(|mount| mount.problem(&self.limits())));
        }
        problems.extend(self.camera_problems());
        problems.extend(self.navigation_problems());
        for tool in self.tools.disabled_tools().iter().filter(|tool| !tool.can_be_disabled()) {
            problems.push(Problem::new("tools.disabled", format!("{tool} cannot be disabled")));
        }
        if self.arm_driver() == ArmDriver::None && self.base_driver() == BaseDriver::None {
            problems.push(Problem::new("arm.driver", "there is neither an arm nor a base; give one a driver"));
        }
        if self.has_ros_driver() && !self.ros.enabled {
            problems.push(Problem::new("ros.enabled", "must be true, because a ros driver needs the node"));
        }
        problems
    }

    fn paths(&mut self) -> Vec<(String, &mut [PathBuf])> {
        let is_topic = self.arm.awaits_urdf();
        let fixed = [
            ("arm.urdf", if is_topic { &mut [] } else { self.arm.urdf.as_mut_slice() }),
            ("arm.srdf", self.arm.srdf.as_mut_slice()),
            ("arm.port", self.arm.port.as_mut_slice()),
            ("arm.calibration", self.arm.calibration.as_mut_slice()),
            ("arm.rehearsal", self.arm.rehearsal.as_mut_slice()),
            ("base.i2c", self.base.i2c.as_mut_slice()),
            ("base.calibration", self.base.calibration.as_mut_slice()),
            ("pictures.dir", self.pictures.dir.as_mut_slice()),
            ("room.places_file", self.room.places_file.as_mut_slice()),
            ("sim.world", self.sim.world.as_mut_slice()),
            ("sim.trace", self.sim.trace.as_mut_slice()),
            ("skills.dirs", self.skills.dirs.as_mut_slice()),
        ];
        let mut paths = Vec::from(fixed.map(|(key, paths)| (key.to_owned(), paths)));
        for (name, camera) in &mut self.cameras {
            paths.push((format!("cameras.{name}.camera_info"), camera.camera_info.as_mut_slice()));
            paths.push((format!("cameras.{name}.device"), camera.device.as_mut_slice()));
        }
        paths
    }
}
