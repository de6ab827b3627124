//! Mistakes in how reins is wired to a robot's stack: those that a config shows, and those that
//! only the running graph does.

use reins_config::{ArmDriver, BaseDriver, Config, GripperType};

use super::Names;

/// The topics and actions on which reins takes commands, before [`Config::base_input`] or
/// [`Config::arm_input`] moves them.
const BASE_INPUTS: [&str; 2] = ["cmd_vel", "ackermann_cmd"];
const ARM_INPUTS: [&str; 2] = ["arm_controller/follow_joint_trajectory", "gripper_controller/gripper_cmd"];

#[derive(Clone, Copy)]
enum Role {
    /// reins publishes on it, and nobody else should.
    Output,
    /// reins sends goals to it. It has this type, or with none, that of any gripper.
    Action(Option<&'static str>),
    /// reins listens to it, for this type.
    Input(&'static str),
}

struct Wire {
    key: &'static str,
    name: String,
    role: Role,
}

/// A publisher in the ROS graph.
pub struct PublisherInfo {
    pub node: String,
    pub kind: String,
}

pub struct Wiring {
    node: String,
    wires: Vec<Wire>,
}

impl Wiring {
    /// Refuses a config in which reins would hear its own output, and so renew its own lease for ever.
    pub fn new(config: &Config, names: &Names) -> Result<Self, String> {
        let wires = wires(config, names);
        let own_topics = BASE_INPUTS.map(|name| names.topic(&config.base_input(name)));
        let own_actions = ARM_INPUTS.map(|name| names.action(&config.arm_input(name)));
        for (index, Wire { key, name, role }) in wires.iter().enumerate() {
            if !matches!(role, Role::Input(_)) && own_topics.iter().chain(&own_actions).any(|own| own == name) {
                return Err(format!(
                    "{key} leads to {name}, where reins itself takes commands, so it would hear its own output. \
                     Give the name that the robot's controller uses, and check the remaps"
                ));
            }
            if let Some(earlier) = wires[..index].iter().find(|earlier| earlier.name == *name) {
                return Err(format!("{} and {key} both lead to {name}. Give each its own name", earlier.key));
            }
        }
        Ok(Self { node: names.node(), wires })
    }

    /// One sentence for each mistake. `publishers` lists a topic's publishers.
    pub fn warnings(&self, publishers: impl Fn(&str) -> Vec<PublisherInfo>) -> Vec<String> {
        self.wires.iter().flat_map(|wire| self.faults(wire, &publishers)).collect()
    }

    fn faults(&self, wire: &Wire, publishers: &impl Fn(&str) -> Vec<PublisherInfo>) -> Vec<String> {
        let Wire { key, name, role } = wire;
        let others = |topic: &str| {
            let mut others = publishers(topic);
            // Only one is ours: a second reins may have the same name.
            if let Some(own) = others.iter().position(|publisher| publisher.node == self.node) {
                others.remove(own);
            }
            let risk = "so it can move the robot without GO and during a stop";
            others.iter().map(|other| format!("{} publishes on {topic}, past reins, {risk}", other.node)).collect()
        };
        let wrong_types = |topic: &str, wanted: Option<&str>| -> Vec<String> {
            let offers = publishers(topic).into_iter().filter_map(|PublisherInfo { node, kind }| {
                let kind = kind.trim_end_matches("_FeedbackMessage");
                let fits = wanted.map_or_else(|| GripperType::of_action(kind).is_some(), |wanted| kind == wanted);
                let wanted = wanted.unwrap_or("gripper's action");
                (!fits).then(|| format!("{node} offers {name} as {kind}, but {key} must be a {wanted}"))
            });
            offers.collect()
        };
        match *role {
            Role::Output => others(name),
            Role::Input(wanted) => wrong_types(name, Some(wanted)),
            Role::Action(wanted) => {
                // A trajectory controller also obeys a bare topic beside its action.
                let bare = name.strip_suffix("follow_joint_trajectory").map(|stem| format!("{stem}joint_trajectory"));
                let others = bare.as_deref().map(others).unwrap_or_default();
                [wrong_types(&format!("{name}/_action/feedback"), wanted), others].concat()
            }
        }
    }
}

fn wires(config: &Config, names: &Names) -> Vec<Wire> {
    use Role::{Action, Input, Output};

    let (arm, base) = (&config.arm.ros, &config.base.ros);
    let mut wires = Vec::new();
    if config.arm_driver() == ArmDriver::Ros {
        let trajectory = Action(GripperType::Trajectory.action());
        let gripper = arm.gripper_action.as_ref().filter(|_| arm.gripper_type != Some(GripperType::Joint));
        wires.extend([
            ("arm.ros.joint_states", Some(&arm.joint_states), Input("sensor_msgs/msg/JointState")),
            ("arm.ros.trajectory_action", Some(&arm.trajectory_action), trajectory),
            ("arm.ros.gripper_action", gripper, Action(arm.gripper_type.and_then(GripperType::action))),
        ]);
    }
    if config.base_driver() == BaseDriver::Ros {
        wires.extend([
            ("base.ros.command", Some(&base.command), Output),
            ("base.ros.odom", base.odom.as_ref(), Input("nav_msgs/msg/Odometry")),
            ("base.ros.range", base.range.as_ref(), Input("sensor_msgs/msg/Range")),
            ("base.ros.scan", base.scan.as_ref(), Input("sensor_msgs/msg/LaserScan")),
        ]);
    }
    let resolved = wires.into_iter().filter_map(|(key, name, role)| {
        let name = if matches!(role, Action(_)) { names.action(name?) } else { names.topic(name?) };
        Some(Wire { key, name, role })
    });
    resolved.collect()
}
