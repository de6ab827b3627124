//! `move_by`.

use reins::model::Point;
use serde_json::json;

use super::{assert_at, look, table, things, touched};
use crate::rig::assert_near;

#[test]
fn the_tip_goes_straight_and_keeps_its_roll_and_as_far_as_it_can_its_tilt() {
    let mut rig = table(&[], &things(&[]));
    let mut was = rig.ok("get_status", json!({}));
    for by in [[0.0, 0.03, 0.0], [0.08, -0.15, 0.02], [0.0, 0.0, 0.09], [-0.05, 0.2, -0.1]] {
        let (from, by) = (rig.truth().tip(), Point::from(by));
        rig.trace();
        let now = rig.ok("move_by", json!({"forward_m": by.x, "left_m": by.y, "up_m": by.z, "speed_dps": 30}));
        let stray = rig.trace().iter().map(|line| (line.tip() - from).reject_from(by).length()).fold(0.0, f64::max);
        assert!(stray < 0.002 && rig.truth().tip().distance(from + by) < 0.001, "{stray} m off, for {by}");
        for angle in ["roll_deg", "tilt_deg"] {
            assert_near(now[angle].as_f64().unwrap(), was[angle].as_f64().unwrap(), 0.3);
        }
        was = now;
    }
    rig.ok("move_to_pose", json!({"x": 0.2, "y": 0, "z": 0.05}));
    let high = rig.ok("move_by", json!({"up_m": 0.12}));
    assert!(
        high["tilt_deg"].as_f64().unwrap() > 10.0 && rig.truth().tip().distance(Point::new(0.2, 0.0, 0.17)) < 0.001
    );
}

#[test]
fn a_move_that_is_too_long_suggests_as_much_as_works() {
    let mut rig = table(&[], &things(&[]));
    assert!(rig.refused("move_by", json!({}), "missing_parameter").contains("not all 0"));
    assert!(rig.refused("move_by", json!({"up_m": -0.045}), "rule").contains("open_gripper"));
    let answer = rig.tool("move_by", json!({"forward_m": 0.5}));
    assert_eq!(answer["code"], "unreachable");
    rig.assert_nothing_moved();
    rig.ok("move_by", answer["suggestion"].clone());
    assert!(rig.truth().tip().x > 0.35);
}

#[test]
fn a_shut_gripper_pushes_only_the_object_that_it_may_touch_slowly_and_into_no_other() {
    let mut rig = table(&[], "blocks: [{id: 1, x_m: 0.24, y_m: 0.04}, {id: 2, x_m: 0.24, y_m: 0.15}]");
    look(&mut rig);
    rig.ok("move_to_pose", json!({"x": 0.24, "y": -0.01, "z": 0.05}));
    rig.ok("move_by", json!({"up_m": -0.035, "touch": "marker-1"}));
    assert!(rig.refused("move_by", json!({"left_m": 0.07}), "collision").contains("marker-1"));
    assert!(
        rig.refused("move_by", json!({"left_m": 0.11, "touch": "marker-1"}), "collision")
            .contains("pushed into marker-2")
    );
    rig.trace();
    let pushed = rig.ok("move_by", json!({"left_m": 0.07, "touch": "marker-1"}))["pushed_m"].as_f64().unwrap();
    let trace = rig.trace();
    // The simulator's fingers are their boxes, which meet the block sooner than real ones.
    assert_near(rig.truth().objects["marker-1"].y, 0.04 + pushed + 0.01, 0.005);
    assert!(pushed > 0.03 && touched(&trace) == ["marker-1"].into());
    assert!(
        trace
            .windows(11)
            .all(|lines| lines[0].tip().distance(lines[10].tip()) <= 0.04 * (lines[10].t - lines[0].t) + 0.001)
    );
    rig.ok("move_by", json!({"left_m": -0.01}));
    rig.ok("go_home", json!({}));
    assert_at(&rig.truth(), "marker-2", [0.24, 0.15, 0.015], 1e-6);
}
