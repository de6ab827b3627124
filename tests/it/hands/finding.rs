//! `find_objects`, and what a look does to the scene.

use reins::model::ArmMotion;
use serde_json::json;

use super::{DESK, look, names, place_of, point, table, things};
use crate::rig::Rig;

const BOX: &str = "{name: it, shape: box, size_m: [0.03, 0.02, 0.025], x_m: 0.24, y_m: 0.08, colour: red}";

#[test]
fn each_thing_on_the_desk_is_found_where_it_is_with_no_go_and_no_motion() {
    let mut rig = Rig::with(&[], DESK);
    let (found, truth) = (look(&mut rig), rig.truth());
    let expected = [
        ("blue-cup", "cup"),
        ("green-cylinder", "cylinder"),
        ("marker-1", "marker-1"),
        ("marker-2", "marker-2"),
        ("marker-3", "marker-3"),
        ("purple-ball", "ball"),
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (object, (name, true_name)) in found.iter().zip(expected) {
        assert_eq!((&object["name"], &object["on"]), (&json!(name), &json!("table")));
        assert!(point(&object["position_m"]).distance(place_of(&truth, true_name)) < 0.002, "{object}");
    }
    assert_eq!((&found[2]["marker"], &found[2]["colour"]), (&json!(1), &json!("red")));
    let message = rig.ok("find_objects", json!({}))["message"].to_string();
    assert!(message.contains("forward (x) runs down and its left (y) runs right"), "{message}");
    rig.assert_nothing_moved();
}

#[test]
fn a_look_replaces_what_it_can_see_and_keeps_what_the_arm_hides() {
    let mut rig = table(&[], &things(&[BOX]));
    assert_eq!(names(&mut rig), ["red-box"]);
    rig.sim.put("it", 0.18, -0.1);
    let [moved] = &look(&mut rig)[..] else { panic!("one thing moved") };
    assert!(
        moved["name"] == "red-box" && point(&moved["position_m"]).distance(place_of(&rig.truth(), "it")) < 0.002,
        "{moved}"
    );

    rig.ok("move_to_pose", json!({"x": 0.235, "y": -0.082, "z": 0.035}));
    rig.sim.take_away("it");
    let [hidden] = &look(&mut rig)[..] else { panic!("what is hidden stays") };
    assert_eq!((&hidden["name"], &hidden["in_view"]), (&json!("red-box"), &json!(false)));
    rig.ok("go_home", json!({}));
    assert_eq!(names(&mut rig), [""; 0]);
}

#[test]
fn the_answer_says_where_the_arm_hides_the_table() {
    let mut rig = table(&[], &things(&[]));
    let message = |rig: &mut Rig| rig.ok("find_objects", json!({}))["message"].to_string();
    assert!(message(&mut rig).contains("the arm hides the table around x 0.1"));
    rig.ok("move_joints", json!({"shoulder_pan": 90}));
    assert!(!message(&mut rig).contains("hides"));
}

#[test]
fn the_operator_clears_what_was_seen_and_nothing_clears_a_keep_out_box() {
    let mut rig =
        table(&["arm.keep_out=[{name: mug, x: [0.2, 0.26], y: [-0.11, -0.05], z: [0, 0.06]}]"], &things(&[BOX]));
    let at = |y: f64| json!({"x": 0.24, "y": y, "z": 0.03, "dry_run": true});
    look(&mut rig);
    assert!(rig.refused("move_to_pose", at(0.08), "collision").contains("red-box at x 0.24, y 0.08"));
    assert_eq!(rig.operator.forget(&rig.call()).unwrap(), "forgot 1 object");
    rig.ok("move_to_pose", at(0.08));
    assert!(rig.refused("move_to_pose", at(-0.08), "collision").contains("mug"));
}

#[test]
fn a_camera_of_the_car_finds_no_objects_and_a_moving_arm_is_not_taken_for_one() {
    let mut rig = Rig::ready();
    assert!(rig.refused("find_objects", json!({"camera": "head"}), "device").contains("not one of the arm's"));
    let turning = rig.submit(ArmMotion::Joints { targets: vec![("shoulder_pan".into(), 1.0)], speed: None });
    rig.pass(1500);
    assert_eq!(names(&mut rig), ["marker-1"]);
    assert_eq!(rig.wait(turning).code(), None);
}
