//! A MoveIt package for the arm, made from the limits that reins will hold it to.

use serde_json::{Map, Value, json};

use super::arm_body;
use super::description::{Description, escaped};
use crate::config::{ArmDriver, Config};
use crate::model::{ArmLimits, rounded};

/// The shares of the limits that MoveIt may use. It keeps to them only at its points, and reins
/// checks the curve between the points too, which overshoots where the acceleration switches.
const SPEED_SHARE: f64 = 0.9;
const ACCELERATION_SHARE: f64 = 0.5;

const NOTICE: &str = "Written by `reins moveit` from a reins config. Write it again when the config changes.";
/// The files that are the same for every arm, but for the names in them.
const TEMPLATES: [(&str, &str); 3] = [
    ("package.xml", include_str!("moveit/package.xml.in")),
    ("CMakeLists.txt", include_str!("moveit/CMakeLists.txt.in")),
    ("launch/move_group.launch.py", include_str!("moveit/move_group.launch.py.in")),
];

/// Each file's path and text. `root` is the arm's base frame.
pub fn files(root: &str, limits: &ArmLimits, config: &Config) -> anyhow::Result<Vec<(String, String)>> {
    let name = plain_name(&limits.model.chain.name);
    let body = Description { name: name.clone(), ..arm_body::of(root, limits) };
    let kinematics = json!({"arm": {
        "kinematics_solver": "kdl_kinematics_plugin/KDLKinematicsPlugin",
        "kinematics_solver_timeout": 0.05,
        // Five joints cannot reach every orientation.
        "position_only_ik": limits.joints.len() < 6,
    }});
    // MoveIt's loader wants these even when nobody uses Pilz.
    let pilz = json!({"cartesian_limits": {"max_trans_vel": 0.1, "max_trans_acc": 0.2, "max_trans_dec": -0.2, "max_rot_vel": 0.5}});
    let settings = [
        ("joint_limits", joint_limits(&body, limits)),
        ("moveit_controllers", controllers(limits, config)),
        ("kinematics", kinematics),
        ("pilz_cartesian_limits", pilz),
    ];
    let mut files =
        vec![(format!("config/{name}.urdf"), body.urdf()), (format!("config/{name}.srdf"), srdf(&body, limits))];
    for (file, value) in settings {
        files.push((format!("config/{file}.yaml"), format!("# {NOTICE}\n{}", serde_saphyr::to_string(&value)?)));
    }
    let states =
        json!(if config.arm_driver() == ArmDriver::Ros { &config.arm.ros.joint_states } else { "joint_states" })
            .to_string();
    let filled = |text: &str| text.replace("@NOTICE@", NOTICE).replace("@ROBOT@", &name).replace("@STATES@", &states);
    files.extend(TEMPLATES.map(|(file, text)| (file.to_owned(), filled(text))));
    Ok(files)
}

/// A robot's name as a package and a file can have it.
fn plain_name(name: &str) -> String {
    let plain = name.to_lowercase().replace(|each: char| !each.is_ascii_alphanumeric(), "_");
    if plain.starts_with(|first: char| first.is_ascii_lowercase()) { plain } else { format!("arm_{plain}") }
}

fn joint_limits(body: &Description, limits: &ArmLimits) -> Value {
    let each = json!({
        "has_velocity_limits": true,
        "max_velocity": rounded(limits.speed.max * SPEED_SHARE, 4),
        "has_acceleration_limits": true,
        "max_acceleration": rounded(limits.acceleration * ACCELERATION_SHARE, 4),
    });
    json!({
        "default_velocity_scaling_factor": rounded(limits.default_speed / limits.speed.max, 4),
        "default_acceleration_scaling_factor": 1.0,
        "joint_limits": body.hinges().map(|(joint, _)| (joint.name.clone(), each.clone())).collect::<Map<_, _>>(),
    })
}

fn has_gripper(limits: &ArmLimits) -> bool {
    limits.model.chain.gripper_joint.is_some()
}

/// MoveIt's controllers, which name reins' own inputs. A `ros` arm's controllers would move it with no GO.
fn controllers(limits: &ArmLimits, config: &Config) -> Value {
    let controller = |name, kind, action, joints: Vec<String>| {
        (config.arm_input(name), json!({"type": kind, "action_ns": action, "default": true, "joints": joints}))
    };
    let joints = limits.joints.iter().map(|joint| joint.ros_name.clone()).collect();
    let mut all = vec![controller("arm_controller", "FollowJointTrajectory", "follow_joint_trajectory", joints)];
    if has_gripper(limits) {
        all.push(controller("gripper_controller", "GripperCommand", "gripper_cmd", vec![limits.gripper_joint().name]));
    }
    let names = ("controller_names".to_owned(), all.iter().map(|(name, _)| name.clone()).collect());
    json!({
        "moveit_controller_manager": "moveit_simple_controller_manager/MoveItSimpleControllerManager",
        // A checked lead-in may come before a trajectory, and reins watches the arrival itself.
        "trajectory_execution": {"execution_duration_monitoring": false},
        "moveit_simple_controller_manager": Map::from_iter([names].into_iter().chain(all)),
    })
}

fn srdf(body: &Description, limits: &ArmLimits) -> String {
    let chain = &limits.model.chain;
    let link = |index: usize| escaped(if index == 0 { body.root() } else { &chain.tree[index].name });
    let state = |name: &str, group: &str, angles: Vec<(&str, f64)>| {
        let angle = |(joint, angle): (&str, f64)| {
            // Towards zero, so that a pose at a limit stays inside the URDF's.
            format!("    <joint name=\"{}\" value=\"{}\"/>\n", escaped(joint), (angle * 1e6).trunc() / 1e6)
        };
        let angles: String = angles.into_iter().map(angle).collect();
        format!("<group_state name=\"{name}\" group=\"{group}\">\n{angles}  </group_state>")
    };
    let (tip, jaw) = (link(chain.tip_link), limits.gripper_joint());
    let home = limits.joints.iter().map(|joint| joint.ros_name.as_str()).zip(limits.home.iter().copied());
    let mut lines = vec![
        format!(r#"<group name="arm"><chain base_link="{}" tip_link="{tip}"/></group>"#, link(0)),
        state("home", "arm", home.collect()),
    ];
    if has_gripper(limits) {
        lines.extend([
            format!(r#"<group name="gripper"><joint name="{}"/></group>"#, escaped(&jaw.name)),
            format!(r#"<end_effector name="gripper" parent_link="{tip}" parent_group="arm" group="gripper"/>"#),
            state("open", "gripper", vec![(&jaw.name, jaw.open)]),
            state("closed", "gripper", vec![(&jaw.name, jaw.shut)]),
        ]);
    }
    let solid =
        Vec::from_iter((0..chain.tree.len()).filter(|&index| chain.parts.iter().any(|part| part.owner == index)));
    let pairs =
        solid.iter().enumerate().flat_map(|(count, &outer)| solid[..count].iter().map(move |&inner| (inner, outer)));
    lines.extend(pairs.filter(|&(inner, outer)| !chain.keeps_apart(inner, outer)).map(|(inner, outer)| {
        let is_adjacent = chain.tree[outer].joint.as_ref().is_some_and(|(parent, ..)| *parent == inner);
        let reason = if is_adjacent { "Adjacent" } else { "Never" };
        format!(r#"<disable_collisions link1="{}" link2="{}" reason="{reason}"/>"#, link(inner), link(outer))
    }));
    let lines = lines.join("\n  ");
    format!("<?xml version=\"1.0\"?>\n<!-- {NOTICE} -->\n<robot name=\"{}\">\n  {lines}\n</robot>\n", body.name)
}
