//! The `arm.ros` and `base.ros` sections: where another ROS stack offers the robot.

use std::collections::BTreeMap;

use reins_model::ArmLimits;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::Problem;
use super::names::name_problem;

/// What the joint of the gripper is called in `arm.ros.names`.
pub const GRIPPER: &str = "gripper";
/// The usual flicker of a joint's reported angle: two ticks of a 12-bit encoder.
pub(super) const NOISE_DEG: f64 = 0.18;

/// The SO-101's jaw when shut and when fully open.
const USUAL_TRAVEL: [f64; 2] = [-0.174533, 1.74533];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GripperType {
    Command,
    Parallel,
    Trajectory,
    Joint,
}

impl GripperType {
    /// The kinds that have an action of their own, each with its type.
    pub const ACTIONS: [(Self, &str); 3] = [
        (Self::Command, "control_msgs/action/GripperCommand"),
        (Self::Parallel, "control_msgs/action/ParallelGripperCommand"),
        (Self::Trajectory, "control_msgs/action/FollowJointTrajectory"),
    ];

    pub fn of_action(kind: &str) -> Option<Self> {
        Self::ACTIONS.into_iter().find(|(_, known)| *known == kind).map(|(gripper, _)| gripper)
    }

    pub fn action(self) -> Option<&'static str> {
        Self::ACTIONS.into_iter().find(|(gripper, _)| *gripper == self).map(|(_, kind)| kind)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RosArmConfig {
    /// The topic on which the arm reports its joints, at 10 Hz or more.
    pub joint_states: String,
    /// The topic of the stack's URDF, for `arm.urdf: topic`.
    pub description: String,
    /// The `FollowJointTrajectory` action of the arm's controller.
    pub trajectory_action: String,
    /// The action of the gripper's controller, or null for an arm with no gripper.
    pub gripper_action: Option<String>,
    /// That action's type: `GripperCommand`, `ParallelGripperCommand` or `FollowJointTrajectory`. With `joint`, the arm's own
    /// controller moves the gripper. Unset, it is detected from the ROS graph.
    pub gripper_type: Option<GripperType>,
    /// What the robot's stack calls each joint, and `gripper`, where that differs: `{shoulder_pan: joint1}`.
    pub names: BTreeMap<String, String>,
    /// The position of the gripper's joint when shut, in its own unit: radians or metres. If you leave this and
    /// `gripper_open` at their defaults, an arm with a `urdf` uses that file's limits.
    pub gripper_shut: f64,
    /// Likewise when fully open.
    pub gripper_open: f64,
    /// How far an SO-101's jaw turns from shut to fully open, in degrees. Unset, it is 110.
    #[schemars(range(min = 20, max = 130))]
    pub gripper_stroke_deg: Option<f64>,
    /// The `max_effort` of each gripper goal. With 0 the controller chooses.
    #[schemars(range(min = 0, max = 1000))]
    pub gripper_effort: f64,
    /// A joint that settles more than this many degrees from its target counts as blocked.
    #[schemars(range(min = 0.2, max = 10))]
    pub tolerance_deg: f64,
    /// The most that a resting joint's reported angle flickers, in degrees. A smaller change does not count as motion.
    #[schemars(range(min = 0.01, max = 3))]
    pub noise_deg: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CommandType {
    TwistStamped,
    Twist,
    Ackermann,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RosBaseConfig {
    /// The topic on which the base takes its commands.
    pub command: String,
    /// That topic's type. `ackermann` is `AckermannDriveStamped`.
    pub command_type: CommandType,
    /// The frame that a stamped command names.
    pub frame: String,
    /// The base's `Odometry` topic, or null for a base with none.
    pub odom: Option<String>,
    /// The `Range` topic of a sensor that looks ahead.
    pub range: Option<String>,
    /// A `LaserScan` topic, instead of or beside `range`.
    pub scan: Option<String>,
    /// The width of the lane ahead in which a scan's points are obstacles, in metres.
    #[schemars(range(min = 0.05, max = 5))]
    pub scan_width_m: f64,
    /// The angle in the scan that points straight ahead, in degrees.
    #[schemars(range(min = -360, max = 360))]
    pub scan_ahead_deg: f64,
    /// How far the scanner sits behind the base's nose, in metres.
    #[schemars(range(min = 0, max = 5))]
    pub scan_setback_m: f64,
}

impl Default for RosArmConfig {
    fn default() -> Self {
        Self {
            joint_states: "joint_states".to_owned(),
            trajectory_action: "arm_controller/follow_joint_trajectory".to_owned(),
            gripper_action: Some("gripper_controller/gripper_cmd".to_owned()),
            names: BTreeMap::new(),
            description: "robot_description".to_owned(),
            gripper_type: None,
            gripper_shut: USUAL_TRAVEL[0],
            gripper_open: USUAL_TRAVEL[1],
            gripper_stroke_deg: None,
            gripper_effort: 0.0,
            // Few controllers make up for a hobby servo's sag.
            tolerance_deg: 2.0,
            noise_deg: NOISE_DEG,
        }
    }
}

impl Default for RosBaseConfig {
    fn default() -> Self {
        Self {
            command: "cmd_vel".to_owned(),
            command_type: CommandType::TwistStamped,
            frame: "base_link".to_owned(),
            odom: Some("odom".to_owned()),
            range: None,
            scan: None,
            scan_width_m: 0.3,
            scan_ahead_deg: 0.0,
            scan_setback_m: 0.0,
        }
    }
}

impl RosArmConfig {
    /// What `names` calls a joint. Letter case is forgiven, since `--set` lowers a key's.
    pub(super) fn name_of(&self, joint: &str) -> Option<&str> {
        self.names.iter().find(|(ours, _)| ours.eq_ignore_ascii_case(joint)).map(|(_, theirs)| theirs.as_str())
    }

    pub(super) fn has_gripper(&self) -> bool {
        self.gripper_action.is_some() || self.gripper_type == Some(GripperType::Joint)
    }

    /// The gripper's joint when shut and when open, if the owner has set that.
    pub(super) fn own_travel(&self) -> Option<[f64; 2]> {
        Some([self.gripper_shut, self.gripper_open]).filter(|travel| *travel != USUAL_TRAVEL)
    }

    pub(super) fn problems(&self, limits: &ArmLimits) -> Vec<Problem> {
        let names = [
            name_problem("arm.ros.description", Some(&self.description)),
            name_problem("arm.ros.joint_states", Some(&self.joint_states)),
            name_problem("arm.ros.trajectory_action", Some(&self.trajectory_action)),
            name_problem("arm.ros.gripper_action", self.gripper_action.as_ref()),
        ];
        let mut problems: Vec<Problem> = names.into_iter().flatten().collect();
        let joints = [limits.joint_names(), vec![GRIPPER.to_owned()]].concat();
        for name in self.names.keys().filter(|name| !joints.iter().any(|joint| joint.eq_ignore_ascii_case(name))) {
            let message = format!("there is no such joint; the joints are {}", joints.join(", "));
            problems.push(Problem::new(format!("arm.ros.names.{name}"), message));
        }
        let gripper = self.name_of(GRIPPER).unwrap_or(GRIPPER);
        let theirs = Vec::from_iter(limits.joints.iter().map(|joint| joint.ros_name.as_str()).chain([gripper]));
        for (index, name) in theirs.iter().enumerate() {
            if name.is_empty() || name.contains(char::is_control) {
                problems.push(Problem::new("arm.ros.names", format!("{name:?} is no name for a joint")));
            } else if theirs[..index].contains(name) && !self.names.is_empty() {
                problems.push(Problem::new("arm.ros.names", format!("two joints are both called {name}")));
            }
        }
        if self.gripper_open == self.gripper_shut {
            problems.push(Problem::new("arm.ros.gripper_open", "must differ from arm.ros.gripper_shut"));
        }
        let is_usual = [self.gripper_shut == USUAL_TRAVEL[0], self.gripper_open == USUAL_TRAVEL[1]];
        if limits.model.chain.gripper_joint.is_some() && !limits.model.is_planar() && is_usual[0] != is_usual[1] {
            problems
                .push(Problem::new("arm.ros", "with arm.urdf, give both gripper_shut and gripper_open, or neither"));
        }
        problems
    }
}

impl RosBaseConfig {
    pub(super) fn problems(&self) -> Vec<Problem> {
        let frame = self.frame.contains(char::is_control).then(|| Problem::new("base.ros.frame", "is no frame's name"));
        let problems = [
            name_problem("base.ros.command", Some(&self.command)),
            name_problem("base.ros.odom", self.odom.as_ref()),
            name_problem("base.ros.range", self.range.as_ref()),
            name_problem("base.ros.scan", self.scan.as_ref()),
            frame,
        ];
        problems.into_iter().flatten().collect()
    }
}
