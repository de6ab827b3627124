//! Every motion of the arm keeps clear of what has been seen, and so does what it holds.

use serde_json::json;

use super::{assert_at, look, table, things, touched};

const TWO: &str = "blocks: [{id: 1, x_m: 0.22, y_m: 0.08}, {id: 2, x_m: 0.22, y_m: -0.08}]";

#[test]
fn home_is_above_a_tower_that_stands_there_and_park_turns_away_from_it() {
    let tower = "{id: 1, x_m: 0.2, y_m: 0}, {id: 2, x_m: 0.2, y_m: 0}, {id: 3, x_m: 0.2, y_m: 0}";
    let mut rig = table(&[], &format!("{{arm: {{joints_deg: [70, -90, 80, 50, 0]}}, blocks: [{tower}]}}"));
    rig.ok("find_markers", json!({}));
    let answer = rig.ok("go_home", json!({}));
    assert!(answer["home_taken"] == true && answer["message"].as_str().unwrap().contains("stops above it"), "{answer}");
    assert!(rig.truth().tip().z > 0.09);
    rig.ok("park", json!({}));
    assert!(touched(&rig.trace()).is_empty());

    (1..=3).for_each(|id| assert!(rig.sim.take_away(&format!("marker-{id}"))));
    look(&mut rig);
    assert_eq!(rig.ok("go_home", json!({}))["message"], "the arm is at home");
}

#[test]
fn the_open_gripper_may_be_lowered_onto_one_object_and_the_held_block_goes_into_no_other() {
    let mut rig = table(&[], TWO);
    let to = |y: f64, z: f64| json!({"x": 0.22, "y": y, "z": z});
    rig.ok("find_markers", json!({}));
    rig.ok("open_gripper", json!({"percent": 60}));
    rig.ok("move_to_pose", to(0.08, 0.06));
    rig.ok("move_to_pose", to(0.08, 0.02));
    assert_eq!(rig.ok("close_gripper", json!({}))["holding_something"], true);
    rig.ok("move_to_pose", to(0.08, 0.06));
    rig.trace();
    let error = rig.refused("move_to_pose", to(-0.08, 0.039), "collision");
    assert!(error.contains("the held marker-1 would hit marker-2"), "{error}");
    rig.ok("move_to_pose", to(-0.08, 0.05));
    rig.ok("open_gripper", json!({"percent": 60}));
    rig.ok("go_home", json!({}));
    assert_at(&rig.truth(), "marker-1", [0.22, -0.08, 0.045], 0.002);
    assert_at(&rig.truth(), "marker-2", [0.22, -0.08, 0.015], 0.0005);
}

#[test]
fn a_held_block_is_carried_clear_of_a_seen_post_and_of_a_keep_out_box() {
    let post = "{name: post, shape: box, size_m: [0.04, 0.02, 0.055], x_m: 0.235, y_m: 0, colour: blue}";
    let keep_out = "arm.keep_out=[{name: post, x: [0.215, 0.255], y: [-0.01, 0.01], z: [0, 0.055]}]";
    for settings in [&[][..], &[keep_out, "cameras.table.backend=none"]] {
        let start = "arm: {joints_deg: [-60, -90, 70, 30, 0]}, blocks: [{id: 1, x_m: 0.22, y_m: 0.08}]";
        let mut rig = table(settings, &format!("{{{start}, objects: [{post}]}}"));
        rig.ok("pick", json!({"x": 0.22, "y": 0.08, "yaw_deg": 0}));
        rig.ok("move_to_pose", json!({"x": 0.22, "y": -0.08, "z": 0.03}));
        assert!(touched(&rig.trace()).is_empty(), "{settings:?}");
    }
}

#[test]
fn an_object_that_the_arm_is_in_or_that_has_gone_does_not_trap_it() {
    let mut rig = table(&[], &things(&[]));
    rig.ok("open_gripper", json!({"percent": 50}));
    rig.ok("move_to_pose", json!({"x": 0.22, "y": 0.08, "z": 0.02}));
    let ghost = |x, y, size| reins::model::Object {
        name: format!("ghost-{x}"),
        centre: [x, y, 0.05].into(),
        size,
        ..Default::default()
    };
    let ghosts = [ghost(0.22, 0.08, [0.08, 0.08, 0.1].into()), ghost(0.12, 0.04, [0.02, 0.3, 0.4].into())];
    rig.robot.planner().unwrap().1.update(|scene| scene.set_objects(ghosts[..1].to_vec()));
    rig.ok("move_to_pose", json!({"x": 0.22, "y": -0.08, "z": 0.04}));
    rig.robot.planner().unwrap().1.update(|scene| scene.set_objects(ghosts[1..].to_vec()));
    rig.ok("move_joints", json!({"shoulder_lift": -60, "elbow_flex": -60, "wrist_flex": -40}));
}
