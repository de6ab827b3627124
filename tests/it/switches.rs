//! Tools that the config disables, and the operator's switch for each.

use reins::config::{SwitchName, ToolName};
use reins::model::{ArmMotion, BaseMotion, Behaviour, Code, Motion, Segment};
use reins::store::StateFolder;
use serde_json::json;

use crate::rig::Rig;

const DRIVE: BaseMotion = BaseMotion::Drive { speed: 0.2, seconds: 1.0 };

fn switch(rig: &Rig, tool: &str, on: bool) -> Option<Code> {
    rig.toolbox.switch(&rig.operator, &rig.call(), tool, on).err().map(|refusal| refusal.code)
}

#[test]
fn a_disabled_group_takes_all_its_tools_and_no_others() {
    let mut rig = Rig::with(&["tools.disabled=Base"], "").granted();
    for name in ["drive", "steer", "head", "drive_distance", "picarx.drive", "Move"] {
        rig.refused(name, json!({}), "disabled");
        assert!(!rig.offered().contains(&name));
    }
    assert_eq!(rig.run(DRIVE), Some(Code::Disabled));
    rig.assert_nothing_moved();
    rig.ok("open_gripper", json!({"percent": 10}));
    rig.ok("picarx.stop", json!({}));
}

#[test]
fn a_robot_may_be_allowed_to_look_but_not_to_move_and_the_other_way_round() {
    let mut rig = Rig::with(&["tools.disabled=arm,base"], "").granted();
    assert!(rig.toolbox.listed().all(|tool| !tool.moves() || tool.name == ToolName::Perceive));
    rig.ok("perceive", json!({}));
    assert!(rig.refused("perceive", json!({"sweep_head": true}), "disabled").contains("head is switched off"));
    rig.assert_nothing_moved();

    let mut rig = Rig::with(&["tools.disabled=vision"], "").granted();
    for name in ["snapshot", "SeeWhat", "perceive", "find_markers", "grasp_marker"] {
        rig.refused(name, json!({}), "disabled");
    }
    rig.ok("drive", json!({"speed": 30}));
}

#[test]
fn a_switch_holds_for_every_source_until_it_is_on_again() {
    let mut rig = Rig::ready();
    let changes = rig.toolbox.list_changes();
    assert_eq!(switch(&rig, "drive", false), None);
    assert!(changes.has_changed().unwrap() && !rig.offered().contains(&"drive"));
    rig.refused("drive", json!({"speed": 30}), "disabled");
    rig.refused("picarx.drive", json!({"speed": 30}), "disabled");
    assert_eq!(rig.run(DRIVE), Some(Code::Disabled));
    rig.assert_nothing_moved();
    assert_eq!(switch(&rig, "drive", true), None);
    assert_eq!(rig.run(DRIVE), None);
    assert!(rig.truth().car.x > 0.1);
}

#[test]
fn switching_a_tool_off_ends_its_motion_and_no_other() {
    let pan = ArmMotion::Joints { targets: vec![("shoulder_pan".into(), 1.5)], speed: None };
    let segment = Behaviour::DriveDistance(Segment { distance: 1.0, speed: 0.2, steering: 0.0 });
    let motions: [(Motion, _, _); 3] = [
        (DRIVE.into(), "drive", "steer"),
        (segment.into(), "drive_distance", "drive"),
        (pan.into(), "move_joints", "park"),
    ];
    for (motion, own, other) in motions {
        let mut rig = Rig::ready();
        let running = rig.submit(motion);
        let progress = |rig: &mut Rig| {
            rig.pass(200);
            rig.truth().car.x + rig.joint("shoulder_pan")
        };
        switch(&rig, other, false);
        assert!(progress(&mut rig) < progress(&mut rig));
        switch(&rig, own, false);
        rig.pass(1);
        assert!(!rig.wheels_turn());
        assert_eq!(rig.wait(running).code(), Some(Code::Disabled));
        assert!(progress(&mut rig) < 20.0 && !rig.robot.state().moving);
    }
}

#[test]
fn the_config_locks_a_tool_off_and_the_ways_to_stop_are_locked_on() {
    let mut rig = Rig::with(&["tools.disabled=park"], "").granted();
    assert_eq!(switch(&rig, "park", true), Some(Code::Disabled));
    for name in ["stop", "halt", "picarx.stop"] {
        assert_eq!(switch(&rig, name, false), Some(Code::Rule));
    }
    assert_eq!(switch(&rig, "fly", false), Some(Code::UnknownTool));
    switch(&rig, "steer", false);
    let rows = json!(rig.toolbox.switches());
    for (name, group, whole, on, locked) in [
        ("stop", None, None, true, true),
        ("park", Some("arm"), Some("arm"), false, true),
        ("steer", Some("base"), Some("wheels"), false, false),
        ("drive", Some("base"), Some("wheels"), true, false),
        ("wheels", None, Some("wheels"), true, false),
    ] {
        let row = json!({"name": name, "group": group, "whole": whole, "on": on, "locked": locked});
        assert!(rows.as_array().unwrap().contains(&row), "{rows} lacks {row}");
    }
    rig.refused("park", json!({}), "disabled");
    rig.ok("stop", json!({}));
}

#[test]
fn the_first_format_opens_whole_and_any_other_file_is_an_error() {
    let place = tempfile::tempdir().unwrap();
    let (folder, file) = (StateFolder::locate(Some(place.path())).unwrap(), place.path().join("switches.json"));
    assert!(folder.switched_off().unwrap().is_empty());
    folder.store_switched_off([SwitchName::Tool(ToolName::Drive)].into()).unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), r#"{"version":1,"off":["drive"]}"#);
    assert_eq!(folder.switched_off().unwrap(), [SwitchName::Tool(ToolName::Drive)].into());
    for text in
        ["", "{}", r#"{"version":2,"off":[]}"#, r#"{"version":1,"off":["drvie"]}"#, r#"{"version":1,"off":["stop"]}"#]
    {
        std::fs::write(&file, text).unwrap();
        assert!(folder.switched_off().unwrap_err().to_string().contains("delete it to switch every tool on"), "{text}");
    }
}
