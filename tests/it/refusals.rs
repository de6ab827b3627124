//! Bad input gets the right code and words that teach, and moves nothing.

use reins::model::{ArmMotion, BaseMotion, Code, Motion, Point, Turn};
use serde_json::{Value, json};

use crate::rig::Rig;

#[test]
fn bad_arguments_are_refused_in_order_and_move_nothing() {
    let mut rig = Rig::with(&["tools.disabled=park"], "").granted();
    let cases = [
        ("fly", json!("{x: 1"), "bad_json", "not valid JSON"),
        ("drive", json!([30]), "bad_json", "one JSON object"),
        ("drive", json!("{\"speed\": 30}"), "bad_json", "are a string"),
        ("move_to_position", json!({}), "unknown_tool", "The nearest is move_to_pose"),
        ("go", json!({}), "unknown_tool", "\"go\". Call one of: get_status, stop"),
        ("reset", json!({}), "unknown_tool", "\"reset\". Call one of"),
        ("park", json!({"bogus": 1}), "disabled", "park is switched off"),
        (
            "move_to_pose",
            json!({"x": "a", "y": 9, "w": 1}),
            "missing_parameter",
            "z is missing. Give a number in the range 0.02 to 0.07",
        ),
        ("move_joints", json!({}), "missing_parameter", "shoulder_pan"),
        ("drive", json!({"speed": "a", "secs": 1}), "unknown_parameter", "The nearest is seconds"),
        ("drive", json!({"speed": 30, "go": true}), "unknown_parameter", "no parameter \"go\". The parameters are"),
        ("go_home", json!({"fast": true}), "unknown_parameter", "\"fast\". The parameters are dry_run"),
        ("go_home", json!({"_dry_run": true}), "unknown_parameter", "The nearest is dry_run"),
        ("go_home", json!({"__dryRun": true}), "unknown_parameter", "The nearest is dry_run"),
        ("move_joints", json!({"wrist_roll": 5, "_speed": 5}), "unknown_parameter", "The nearest is speed_dps"),
        ("drive", json!({"speed": 30, "action": "back", "toolCallId": "c"}), "unknown_parameter", "\"action\""),
        ("drive", json!({"speed": "30", "toolCallId": "c"}), "wrong_type", "without quotes"),
        ("get_status", json!({"all": true}), "unknown_parameter", "takes none"),
        ("move_to_pose", json!({"x": "0.2", "y": 9, "z": 0.05}), "wrong_type", "without quotes"),
        ("drive", json!({"speed": true}), "wrong_type", "speed is true"),
        ("drive", json!({"speed": null}), "wrong_type", "speed is missing"),
        ("drive", json!({"speed": 30, "dry_run": "true"}), "wrong_type", "true or false"),
        ("drive", json!({"speed": -0.01}), "out_of_range", "set direction"),
        ("drive", json!({"speed": 30, "seconds": -0.01}), "out_of_range", "0 or more"),
        ("drive", json!({"speed": 30, "direction": "up"}), "out_of_range", "one of forward, backward"),
    ];
    for (tool, arguments, code, words) in cases {
        let error = rig.refused(tool, arguments, code);
        assert!(error.contains(words), "{error}");
    }
    rig.assert_nothing_moved();
}

#[test]
fn an_error_lists_every_problem() {
    let mut rig = Rig::new();
    let one = rig.refused("move_to_pose", json!({"x": 0.35, "y": 0, "z": 0.05}), "out_of_range");
    assert_eq!(one, "x is 0.35, outside its range 0.1 to 0.28 (metres forward of the base). Pick an x in that range.");
    let all = rig.refused("move_to_pose", json!({"x": 0.35, "y": "0", "w": 1}), "missing_parameter");
    assert!(["x is 0.35", "y is \"0\"", "z is missing", "\"w\""].iter().all(|problem| all.contains(problem)), "{all}");
}

#[test]
fn keys_that_a_client_adds_to_every_call_are_passed_over_by_every_tool() {
    let added = json!({
        "toolCallId": "call_1", "tool": "robot", "sessionId": "s", "action": "sendMessage", "chatInput": "go",
        "_meta": {}, "_request_id": 7, "__trace": null,
    });
    let mut rig = Rig::ready();
    let names: Vec<&str> = rig.toolbox.listed().map(|tool| tool.name.into()).collect();
    for name in names.into_iter().filter(|name| *name != "stop").chain(["Move"]) {
        let error = rig.tool(name, added.clone())["error"].to_string();
        assert!(!error.contains("There is no parameter"), "{name}: {error}");
    }
    assert_eq!(rig.ok("steer", json!({"angle": 5, "toolCallId": "c"}))["applied"], json!({"angle": 5}));
}

#[test]
fn null_for_an_optional_argument_means_absent() {
    assert_eq!(Rig::ready().ok("drive", json!({"speed": 1, "seconds": null, "dry_run": null}))["seconds"], 0.5);
}

/// With no GO, a value that passes its range check is refused by the next check, as `no_go`.
#[test]
fn every_range_ends_exactly_at_its_limits() {
    let pose = json!({"x": 0.2, "y": 0, "z": 0.05});
    let ranges: [(&str, &Value, &str, f64, f64); 13] = [
        ("move_to_pose", &pose, "x", 0.10, 0.28),
        ("move_to_pose", &pose, "y", -0.15, 0.15),
        ("move_to_pose", &pose, "z", 0.02, 0.07),
        ("move_to_pose", &pose, "speed_dps", 5.0, 60.0),
        ("move_to_pose", &pose, "tilt_deg", 0.0, 90.0),
        ("move_to_pose", &pose, "roll_deg", -157.0, 160.0),
        ("move_joints", &json!({}), "shoulder_pan", -110.0, 110.0),
        ("move_joints", &json!({}), "shoulder_lift", -100.0, 100.0),
        ("move_joints", &json!({}), "elbow_flex", -96.8, 96.8),
        ("move_joints", &json!({}), "wrist_flex", -95.0, 95.0),
        ("move_joints", &json!({}), "wrist_roll", -157.0, 160.0),
        ("move_joints", &json!({"shoulder_pan": 0}), "speed_dps", 5.0, 60.0),
        ("open_gripper", &json!({}), "percent", 0.0, 100.0),
    ];
    let mut rig = Rig::new();
    for (tool, others, name, min, max) in ranges {
        for (value, code) in
            [(min, "no_go"), (max, "no_go"), (min - 1e-6, "out_of_range"), (max + 1e-6, "out_of_range")]
        {
            let mut arguments = others.clone();
            arguments[name] = value.into();
            let error = rig.refused(tool, arguments, code);
            assert!(code == "no_go" || error.contains(&format!("range {min} to {max}")), "{error}");
        }
    }
}

#[test]
fn schemas_show_the_configured_limits_and_only_the_tools_that_work() {
    let rig = Rig::with(
        &["arm.workspace.z=[0.01,0.2]", "base.max_speed_percent=25", "base.head=false", "tools.disabled=park"],
        "",
    );
    let properties = |tool: &str| rig.toolbox.find(tool).unwrap().input_schema()["properties"].clone();
    assert_eq!(properties("move_to_pose")["z"]["maximum"], 0.2);
    let speed = &properties("drive")["speed"];
    assert!(speed["maximum"].is_null() && speed["description"].as_str().unwrap().contains("clamped to 25"));
    assert!(rig.toolbox.listed().all(|tool| !["head", "park"].contains(&tool.name.into())));

    let mut car = Rig::with(&["arm.driver=none"], "").granted();
    car.refused("go_home", json!({}), "unknown_tool");
    assert_eq!(car.run(ArmMotion::Home), Some(Code::UnknownTool));
    assert!(car.ok("get_status", json!({})).get("joints_deg").is_none());
}

#[test]
fn a_switch_holds_for_sources_that_know_no_tools() {
    let mut rig = Rig::with(&["tools.disabled=drive,go_home"], "").granted();
    assert_eq!(rig.run(ArmMotion::Home), Some(Code::Disabled));
    assert_eq!(rig.run(BaseMotion::Drive { speed: 0.2, seconds: 1.0 }), Some(Code::Disabled));
    assert_eq!(rig.run(BaseMotion::Stream { speed: 0.2, turn: Turn::YawRate(0.0) }), Some(Code::Disabled));
    rig.assert_nothing_moved();
}

#[test]
fn nan_and_infinity_are_refused_everywhere() {
    let mut rig = Rig::ready();
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let pose = |target, tilt, roll, speed| ArmMotion::Pose { target, tilt, roll, speed }.into();
        let good = Point::new(0.2, 0.0, 0.05);
        let motions: [Motion; 14] = [
            pose(good.with_y(bad), 0.0, 0.0, None),
            pose(good, bad, 0.0, None),
            pose(good, 0.0, bad, None),
            pose(good, 0.0, 0.0, Some(bad)),
            ArmMotion::Joints { targets: vec![("elbow_flex".into(), bad)], speed: None }.into(),
            ArmMotion::Open { opening: bad }.into(),
            BaseMotion::Drive { speed: bad, seconds: 1.0 }.into(),
            BaseMotion::Drive { speed: 0.2, seconds: bad }.into(),
            BaseMotion::Steer { angle: bad }.into(),
            BaseMotion::Head { pan: Some(bad), tilt: Some(0.1) }.into(),
            BaseMotion::Head { pan: None, tilt: Some(bad) }.into(),
            BaseMotion::Stream { speed: bad, turn: Turn::Steering(0.0) }.into(),
            BaseMotion::Stream { speed: 0.2, turn: Turn::Steering(bad) }.into(),
            BaseMotion::Stream { speed: 0.2, turn: Turn::YawRate(bad) }.into(),
        ];
        for motion in motions {
            assert_eq!(rig.run(motion.clone()), Some(Code::OutOfRange), "{motion:?}");
        }
        assert!(rig.operator.go(&rig.call(), Some(bad)).is_err());
    }
    rig.assert_nothing_moved();
}

#[test]
fn the_twenty_first_motion_in_a_second_is_refused_and_a_stop_is_not() {
    let mut rig = Rig::ready();
    let instant = BaseMotion::Drive { speed: 0.2, seconds: 0.0 };
    for _ in 0..20 {
        assert_eq!(rig.run(instant), None);
    }
    rig.pass(999);
    assert_eq!(rig.run(instant), Some(Code::RateLimited));
    rig.pass(1);
    for _ in 0..20 {
        assert_eq!(rig.run(instant), None);
    }
    rig.refused("go_home", json!({}), "rate_limited");
    rig.ok("stop", json!({}));
}

#[test]
fn no_refusal_names_an_operators_command() {
    let mut rig = Rig::new();
    let without_go = rig.refused("go_home", json!({}), "no_go");
    rig.ok("stop", json!({}));
    for error in [without_go, rig.refused("go_home", json!({}), "stopped")] {
        assert!(error.contains("person") && !error.contains("reins ") && !error.contains("reset"), "{error}");
    }
}
