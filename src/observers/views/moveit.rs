//! The files that MoveIt needs to plan for the arm, made from the limits that reins will hold it to.

use serde_json::{Map, Value, json};

use super::arm_body::{self, GRIPPER_JOINT, TIP_LINK};
use super::description::Description;
use crate::arm::PlanningScene;
use crate::config::Config;
use crate::model::{ArmLimits, rounded};

/// The shares of the limits that MoveIt may use. It keeps to them only at its points, and reins
/// checks the curve between the points too, which overshoots where the acceleration switches.
const SPEED_SHARE: f64 = 0.9;
const ACCELERATION_SHARE: f64 = 0.5;

const NOTICE: &str = "Written by `reins moveit` from a reins config. Write it again when the config changes.";

/// Each file's name and text. `root` is the arm's base frame.
pub fn files(root: &str, limits: &ArmLimits, config: &Config) -> anyhow::Result<[(&'static str, String); 5]> {
    let body = arm_body::of(root, limits);
    let yaml = |value: Value| serde_saphyr::to_string(&value).map(|text| format!("# {NOTICE}\n{text}"));
    // Five joints cannot reach every orientation.
    let kinematics = json!({"arm": {
        "kinematics_solver": "kdl_kinematics_plugin/KDLKinematicsPlugin",
        "kinematics_solver_timeout": 0.05,
        "position_only_ik": true,
    }});
    Ok([
        ("so101.urdf", body.urdf()),
        ("so101.srdf", srdf(&body, limits)),
        ("joint_limits.yaml", yaml(joint_limits(&body, limits))?),
        ("moveit_controllers.yaml", yaml(controllers(limits, config))?),
        ("kinematics.yaml", yaml(kinematics)?),
    ])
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

/// MoveIt's controllers, which name reins' own inputs. A `ros` arm's controllers would move it with no GO.
fn controllers(limits: &ArmLimits, config: &Config) -> Value {
    let [arm, gripper] = ["arm_controller", "gripper_controller"].map(|name| config.arm_input(name));
    let joints: Vec<&str> = limits.joints.iter().map(|joint| joint.name.as_str()).collect();
    let controller =
        |kind, action, joints| json!({"type": kind, "action_ns": action, "default": true, "joints": joints});
    json!({
        "moveit_controller_manager": "moveit_simple_controller_manager/MoveItSimpleControllerManager",
        // A checked lead-in may come before a trajectory, and reins watches the arrival itself.
        "trajectory_execution": {"execution_duration_monitoring": false},
        "moveit_simple_controller_manager": {
            "controller_names": [arm, gripper],
            arm: controller("FollowJointTrajectory", "follow_joint_trajectory", joints),
            gripper: controller("GripperCommand", "gripper_cmd", vec![GRIPPER_JOINT]),
        },
    })
}

fn srdf(body: &Description, limits: &ArmLimits) -> String {
    let scene = PlanningScene::new(limits);
    let state = |name: &str, group: &str, angles: Vec<(&str, f64)>| {
        let angle = |(joint, angle): (&str, f64)| {
            // Towards zero, so that a pose at a limit stays inside the URDF's.
            format!("    <joint name=\"{joint}\" value=\"{}\"/>\n", (angle * 1e6).trunc() / 1e6)
        };
        let angles: String = angles.into_iter().map(angle).collect();
        format!("<group_state name=\"{name}\" group=\"{group}\">\n{angles}  </group_state>")
    };
    let home = limits.joints.iter().map(|joint| joint.name.as_str()).zip(limits.home.iter().copied());
    let mut lines = vec![
        format!(r#"<group name="arm"><chain base_link="{}" tip_link="{TIP_LINK}"/></group>"#, body.root()),
        format!(r#"<group name="gripper"><joint name="{GRIPPER_JOINT}"/></group>"#),
        format!(r#"<end_effector name="gripper" parent_link="{TIP_LINK}" parent_group="arm" group="gripper"/>"#),
        state("home", "arm", home.collect()),
        state("open", "gripper", vec![(GRIPPER_JOINT, limits.model.jaw.max)]),
        state("closed", "gripper", vec![(GRIPPER_JOINT, limits.model.jaw.min)]),
    ];
    let pairs = (0..limits.model.chain.links.len()).flat_map(|outer| (0..outer).map(move |inner| (inner, outer)));
    lines.extend(pairs.filter(|&(inner, outer)| !scene.keeps_apart(inner, outer)).map(|(inner, outer)| {
        let reason = if inner + 1 == outer { "Adjacent" } else { "Never" };
        let [inner, outer] = [inner, outer].map(|link| &body.links[link].name);
        format!(r#"<disable_collisions link1="{inner}" link2="{outer}" reason="{reason}"/>"#)
    }));
    let lines = lines.join("\n  ");
    format!("<?xml version=\"1.0\"?>\n<!-- {NOTICE} -->\n<robot name=\"{}\">\n  {lines}\n</robot>\n", body.name)
}
