//! Other robots' names for the tools, and the size of the list.

use serde_json::json;

use crate::rig::{Rig, assert_near};

#[test]
fn the_default_list_is_under_20_kb() {
    let bytes = json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": Rig::new().toolbox.listing()}}).to_string().len();
    assert!(bytes < 20_000, "tools/list has {bytes} bytes");
}

#[test]
fn a_vocabulary_lists_its_own_names_with_stop_and_get_status() {
    let offered = |settings: &[&str]| Rig::with(settings, "").offered().join(" ");
    assert_eq!(
        offered(&["tools.vocabulary=picarx"]),
        "get_status stop picarx.snapshot picarx.ultrasonic picarx.steer picarx.head picarx.drive picarx.turn picarx.stop"
    );
    assert_eq!(
        offered(&["tools.vocabulary=yahboom"]),
        "get_status stop Move InitArmPose GraspArUcoTarget SeeWhat Navigation RecordMapLocation ControlSixArmJoint"
    );
    assert!(!offered(&["tools.vocabulary=yahboom", "tools.disabled=drive_distance"]).contains("Move"));
    assert!(!offered(&["tools.vocabulary=yahboom", "arm.driver=none"]).contains("Arm"));
    assert!(
        offered(&["tools.vocabulary=yahboom", "skills.gate_tools=true"]).contains("halt list_skills activate_skill")
    );
}

#[test]
fn picarx_names_keep_the_limits_and_its_stop_latches_nothing() {
    let mut rig = Rig::new();
    rig.refused("picarx.drive", json!({"speed": 30}), "no_go");
    let mut rig = rig.granted();
    assert_eq!(rig.ok("picarx.steer", json!({"angle": 90}))["angle"], 30);
    assert_eq!(rig.ok("picarx.stop", json!({"now": true}))["stopped"], false);
    let drove = rig.ok("picarx_drive", json!({"speed": 100, "seconds": 0.5}));
    assert_eq!((&drove["cmd"], &drove["speed"]), (&json!("picarx_drive"), &json!(60)));
    assert!(drove.get("common_response").is_none() && rig.truth().car.yaw < -0.2);
}

#[test]
fn navigation_returns_to_a_recorded_location() {
    let mut rig = Rig::ready();
    rig.ok("RecordMapLocation", json!({"location": "A"}));
    rig.ok("Move", json!({"distance": 0.3}));
    assert_eq!(rig.ok("Navigation", json!({"location": "A"}))["common_response"]["execution_result"], "success");
    assert_near(rig.truth().car.x, 0.0, 0.05);
}

#[test]
fn move_drives_a_distance_and_answers_as_yahboom_does() {
    let mut rig = Rig::new();
    for (name, arguments, code) in [
        ("Move", json!({"distance": 0.3}), "no_go"),
        ("Move", json!({"distance_m": 0.3}), "missing_parameter"),
        ("Move", json!({"distance": -1}), "out_of_range"),
        ("Dance", json!({}), "unknown_tool"),
    ] {
        let answer = rig.tool(name, arguments);
        assert_eq!(answer["code"], code);
        assert_eq!(answer["common_response"], json!({"execution_result": "failed", "reason": answer["error"]}));
    }
    rig.ok("Move", json!({"distance": 0.3, "dry_run": true}));
    rig.assert_nothing_moved();
    let mut rig = rig.granted();
    let answer = rig.ok("Move", json!({"distance": 0.3, "direction": "forward"}));
    assert_eq!(answer["common_response"], json!({"execution_result": "success", "reason": answer["message"]}));
    assert_eq!(answer["requested"]["distance"], 0.3);
    assert_near(rig.truth().car.x, 0.3, 0.03);
}

#[test]
fn six_servo_angles_move_the_joints_and_then_the_gripper() {
    let mut rig = Rig::ready();
    let began = rig.truth().t;
    rig.ok("ControlSixArmJoint", json!({"arm_joint_1": 120, "arm_joint_5": 80, "runtime": 3000}));
    assert_near(rig.truth().t - began, 3.0, 0.5);
    assert_near(rig.joint("shoulder_pan"), 30.0, 0.3);
    assert_near(rig.joint("wrist_roll"), -10.0, 0.3);
    assert_near(rig.joint("shoulder_lift"), -90.0, 0.5);

    let began = rig.truth().t;
    rig.ok("ControlSixArmJoint", json!({"arm_joint_1": 60, "runtime": 0}));
    assert!(rig.truth().t - began > 1.0, "60 degrees at no more than 60 a second");
    rig.ok("ControlSixArmJoint", json!({"arm_joint_1": 80, "arm_joint_6": 90}));
    assert_near(rig.joint("shoulder_pan"), -10.0, 0.3);
    assert_near(rig.truth().gripper_percent, 50.0, 1.0);
    rig.ok("InitArmPose", json!({}));
    assert_near(rig.joint("shoulder_pan"), 0.0, 0.3);
}

#[test]
fn six_servo_angles_are_all_checked_before_any_moves() {
    let mut rig = Rig::with(&["tools.disabled=close_gripper"], "").granted();
    rig.refused("ControlSixArmJoint", json!({"runtime": 100}), "missing_parameter");
    rig.refused("ControlSixArmJoint", json!({"arm_joint_1": 100, "arm_joint_6": 181}), "out_of_range");
    rig.refused("ControlSixArmJoint", json!({"arm_joint_1": 100, "arm_joint_6": 0}), "disabled");
    rig.assert_nothing_moved();
}

#[test]
fn grasp_aruco_target_lifts_the_block_with_that_id() {
    let mut rig = Rig::ready();
    assert!(rig.refused("GraspArUcoTarget", json!({"target_id": 1.5}), "wrong_type").starts_with("target_id is 1.5"));
    assert_eq!(rig.ok("GraspArUcoTarget", json!({"target_id": 1}))["common_response"]["execution_result"], "success");
    assert!(rig.truth().blocks[&1].z > 0.04);
}
