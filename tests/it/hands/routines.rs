//! `run_routine` and `save_routine`.

use std::sync::Arc;

use reins::model::{ArmMotion, Behaviour, Code};
use reins::store::StateFolder;
use reins::tools::{Direct, Toolbox};
use serde_json::{Value, json};

use super::{DESK, assert_at, table, touched};
use crate::rig::Rig;

fn pan(degrees: f64) -> Value {
    json!({"tool": "move_joints", "arguments": {"shoulder_pan": degrees}})
}

#[test]
fn wave_and_nod_stay_well_above_the_table() {
    for name in ["wave", "nod"] {
        let mut rig = table(&[], DESK);
        assert!(rig.ok("list_skills", json!({}))["routines"].as_array().unwrap().iter().any(|it| it["name"] == name));
        assert!(rig.ok("run_routine", json!({"name": name, "repeat": 2}))["steps_done"].as_u64().unwrap() >= 10);
        let trace = rig.trace();
        let raised = Vec::from_iter(trace.iter().map(|line| line.tip().z).skip_while(|&z| z < 0.15));
        assert!(raised.len() > 100 && raised.iter().all(|&z| z > 0.12) && touched(&trace).is_empty(), "{name}");
    }
}

#[test]
fn the_arm_does_not_halt_between_steps_that_go_the_same_way() {
    let mut rig = table(&["arm.speed_dps=30"], "blocks: []");
    rig.ok("run_routine", json!({"steps": [pan(25.0), pan(50.0), pan(75.0)]}));
    let trace = rig.trace();
    let under_way = Vec::from_iter(
        trace.iter().map(|line| (line.t, line.joints_deg["shoulder_pan"])).filter(|(_, at)| (10.0..65.0).contains(at)),
    );
    let speeds =
        Vec::from_iter(under_way.windows(11).map(|lines| (lines[10].1 - lines[0].1) / (lines[10].0 - lines[0].0)));
    assert!(speeds.len() > 20 && speeds.iter().all(|speed| (20.0..33.0).contains(speed)), "{speeds:?}");
    assert!((rig.joint("shoulder_pan") - 75.0).abs() < 0.3);
}

#[test]
fn a_routine_is_checked_whole_before_its_first_step() {
    let mut rig = table(&["tools.disabled=[park]"], DESK);
    let into_itself = json!({"tool": "move_joints", "arguments": {"shoulder_lift": 60}});
    let [pick, place] = [("pick", "object", "marker-1"), ("place", "on", "purple-ball")]
        .map(|(tool, key, name)| json!({"tool": tool, "arguments": {key: name}}));
    for (arguments, code, words) in [
        (json!({"steps": [pan(20.0), into_itself]}), "collision", "Nothing moved, because of step 2"),
        (json!({"steps": [pick, place]}), "rule", "step 2. marker-1 cannot be put on purple-ball"),
        (json!({"steps": [pan(20.0), pan(500.0)]}), "out_of_range", "Step 2: shoulder_pan is 500"),
        (json!({"steps": [{"tool": "run_routine", "arguments": {"name": "nod"}}]}), "unknown_tool", "do not nest"),
        (json!({"steps": [{"tool": "drive", "arguments": {"speed": 30}}]}), "unknown_tool", "move_to_pose"),
        (json!({"steps": [pan(20.0), {"tool": "park"}]}), "disabled", "park"),
        (json!({"steps": [pan(100.0), pan(-100.0)], "repeat": 10}), "out_of_range", "This routine would take"),
        (json!({"steps": []}), "out_of_range", "number of steps"),
        (json!({"steps": [{"tool": "go_home", "args": {}}]}), "wrong_type", "a list such as"),
        (json!({"name": "dance"}), "not_found", "one of: wave, nod"),
        (json!({}), "missing_parameter", "Give name, or steps"),
    ] {
        let error = rig.refused("run_routine", arguments, code);
        assert!(error.contains(words), "{error}");
    }
    rig.assert_nothing_moved();
}

#[test]
fn a_halt_ends_a_routine_which_says_how_far_it_got() {
    let mut rig = table(&["arm.speed_dps=30"], "blocks: []");
    let to = |angle: f64| {
        ArmMotion::Joints { targets: vec![("shoulder_pan".into(), angle.to_radians())], speed: None }.into()
    };
    let running = rig.submit(Behaviour::Routine { steps: vec![to(30.0), to(60.0), to(90.0)], repeat: 1 });
    rig.pass(1700);
    rig.wait(rig.robot.halt(&rig.call())).unwrap();
    let refusal = rig.wait(running).result.unwrap_err();
    assert_eq!((refusal.code, &refusal.report.unwrap().fields["steps_done"]), (Code::Cancelled, &json!(1)));
    rig.pass(2000);
    assert!((35.0..55.0).contains(&rig.joint("shoulder_pan")));
}

#[test]
fn one_place_that_no_camera_saw_leaves_the_routine_unconfirmed() {
    let mut rig = table(&["cameras.table.backend=none"], "blocks: [{id: 1, x_m: 0.22, y_m: 0.07}]");
    let steps = [("pick", 0.07), ("place", -0.07), ("pick", -0.07)]
        .map(|(tool, y)| json!({"tool": tool, "arguments": {"x": 0.22, "y": y}}));
    let answer = rig.ok("run_routine", json!({"steps": steps}));
    assert!(answer["confirmed"] == false && answer["message"].as_str().unwrap().contains("where step 2"), "{answer}");
}

#[test]
fn a_misspelt_step_in_the_saved_file_does_not_run_with_the_defaults() {
    let folder = tempfile::tempdir().unwrap();
    let steps = json!([{"tool": "open_gripper", "args": {"opening": 0.2}}]);
    let stored = json!({"version": 1, "routines": [{"name": "ajar", "summary": "Open a little.", "steps": steps}]});
    std::fs::write(folder.path().join("routines.json"), stored.to_string()).unwrap();
    let mut rig = keeping_in(folder.path(), table(&[], ""));
    assert!(rig.refused("run_routine", json!({"name": "ajar"}), "wrong_type").contains("Step 1"));
    rig.assert_nothing_moved();
}

pub fn keeping_in(folder: &std::path::Path, mut rig: Rig) -> Rig {
    let folder = StateFolder::locate(Some(folder)).unwrap();
    rig.toolbox = Toolbox::new(rig.robot.clone(), Arc::new(Direct(rig.robot.clone())), &rig.config, Some(folder));
    rig
}

#[test]
fn a_saved_routine_outlasts_the_server_and_a_damaged_file_is_not_written_over() {
    let folder = tempfile::tempdir().unwrap();
    let steps = json!([{"tool": "pick", "arguments": {"object": "marker-1"}}, {"tool": "place", "arguments": {"on": "marker-2"}}, {"tool": "go_home"}]);
    let routine = |name: &str| json!({"name": name, "summary": "Stack two blocks.", "steps": steps});
    let mut rig = keeping_in(folder.path(), table(&[], DESK));
    rig.refused("save_routine", routine("wave"), "rule");
    rig.refused("save_routine", routine("../up"), "out_of_range");
    rig.refused("save_routine", json!({"name": "far", "summary": "Too far.", "steps": [pan(500.0)]}), "out_of_range");
    rig.ok("save_routine", routine("stack"));

    let mut rig = keeping_in(folder.path(), table(&[], DESK));
    assert_eq!(rig.ok("run_routine", json!({"name": "stack"}))["steps_done"], 3);
    assert_at(&rig.truth(), "marker-1", [0.225, -0.065, 0.045], 0.002);
    rig.ok("delete_skill", json!({"id": "stack"}));
    rig.refused("run_routine", json!({"name": "stack"}), "not_found");

    let file = folder.path().join("routines.json");
    std::fs::write(&file, "{").unwrap();
    assert!(rig.refused("save_routine", routine("stack"), "device").contains("cannot read routines.json"));
    assert_eq!(std::fs::read_to_string(file).unwrap(), "{");
}

#[test]
fn a_file_that_was_damaged_before_the_start_is_named_wherever_its_routines_are_missed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("routines.json");
    std::fs::write(&file, r#"{"version": 1, "routines": [],}"#).unwrap();
    let mut rig = keeping_in(folder.path(), table(&[], ""));
    let names_file = |rig: &mut Rig| {
        let listed = rig.ok("list_skills", json!({}))["message"].to_string();
        [listed, rig.refused("run_routine", json!({"name": "bow"}), "not_found")].map(|it| it.contains("routines.json"))
    };
    assert_eq!(names_file(&mut rig), [true; 2]);
    std::fs::remove_file(file).unwrap();
    rig.ok("save_routine", json!({"name": "aside", "summary": "Look aside.", "steps": [pan(20.0)]}));
    assert_eq!(names_file(&mut rig), [false; 2]);
}

#[test]
fn version_1_of_the_file_opens_also_as_notepad_saves_it() {
    let stored = r#"{"version": 1, "routines": [{"name": "aside", "summary": "Look aside.",
        "steps": [{"tool": "move_joints", "arguments": {"shoulder_pan": 20}}]}]}"#;
    for text in [stored.to_owned(), format!("\u{feff}{}", stored.replace('\n', "\r\n"))] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("routines.json"), text).unwrap();
        let mut rig = keeping_in(folder.path(), table(&[], ""));
        rig.ok("run_routine", json!({"name": "aside"}));
        assert!((rig.joint("shoulder_pan") - 20.0).abs() < 0.3);
    }
}
