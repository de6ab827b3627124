//! The `arm.ros` and `base.ros` sections: where another ROS stack offers the robot.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Problem;
use super::names::name_problem;

/// What the joint of the gripper is called in `arm.ros.names`.
pub const GRIPPER: &str = "gripper";
/// The usual flicker of a joint's reported angle: two ticks of a 12-bit encoder.
pub(super) const NOISE_DEG: f64 = 0.18;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RosArmConfig {
    /// The topic on which the arm reports its joints, at 10 Hz or more.
    pub joint_states: String,
    /// The `FollowJointTrajectory` action of the arm's controller.
    pub trajectory_action: String,
    /// The `GripperCommand` action of the gripper's controller, or null for an arm with no gripper.
    pub gripper_action: Option<String>,
    /// What the robot's stack calls each joint, and `gripper`, where that differs: `{shoulder_pan: joint1}`.
    pub names: BTreeMap<String, String>,
    /// The position of the gripper's joint when shut, in its own unit: radians or metres.
    pub gripper_shut: f64,
    /// Likewise when fully open.
    pub gripper_open: f64,
    /// The `max_effort` of each gripper goal. With 0 the controller chooses.
    #[schemars(range(min = 0, max = 1000))]
    pub gripper_effort: f64,
    /// A joint that settles further than this from its target is blocked, in degrees.
    #[schemars(range(min = 0.2, max = 10))]
    pub tolerance_deg: f64,
    /// The most that a resting joint's reported angle flickers, in degrees. A smaller change is no motion.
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
            // The SO-101's jaw.
            gripper_shut: -0.174533,
            gripper_open: 1.74533,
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
    /// What the robot's stack calls a joint. Letter case is forgiven, since `--set` lowers a key's.
    pub fn name_of(&self, joint: &str) -> String {
        let mapped = self.names.iter().find(|(ours, _)| ours.eq_ignore_ascii_case(joint));
        mapped.map_or(joint, |(_, theirs)| theirs).to_owned()
    }

    pub(super) fn problems(&self, joints: &[&str]) -> Vec<Problem> {
        let names = [
            name_problem("arm.ros.joint_states", Some(&self.joint_states)),
            name_problem("arm.ros.trajectory_action", Some(&self.trajectory_action)),
            name_problem("arm.ros.gripper_action", self.gripper_action.as_ref()),
        ];
        let mut problems: Vec<Problem> = names.into_iter().flatten().collect();
        let joints = [joints, &[GRIPPER]].concat();
        for name in self.names.keys().filter(|name| !joints.iter().any(|joint| joint.eq_ignore_ascii_case(name))) {
            let message = format!("there is no such joint; the joints are {}", joints.join(", "));
            problems.push(Problem::new(format!("arm.ros.names.{name}"), message));
        }
        let theirs: Vec<String> = joints.iter().map(|joint| self.name_of(joint)).collect();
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
