//! The fence, and a GO's tools, zone and speed.

use reins::model::{Code, GoScope, JointTrajectory, Waypoint};
use serde_json::{Value, json};

use super::*;
use crate::hands::DESK;
use crate::rig::wheels_turn;

const FENCE: &str = "arm.fence={x: [-0.1, 0.3], y: [-0.12, 0.25], z: [0, 0.3]}";

fn only(names: &[&str]) -> GoScope {
    GoScope { only: names.iter().map(|&name| name.to_owned()).collect(), ..GoScope::default() }
}

fn zone(name: &str) -> GoScope {
    GoScope { zone: Some(name.to_owned()), ..GoScope::default() }
}

fn up_to(dps: f64) -> GoScope {
    GoScope { max_speed: Some(dps.to_radians()), ..GoScope::default() }
}

fn within(scope: GoScope, settings: &[&str], world: &str) -> Rig {
    let rig = Rig::with(settings, world);
    rig.operator.go_within(&rig.call(), None, &scope).unwrap();
    rig
}

fn pan_trajectory(degrees: f64, seconds: f64) -> JointTrajectory {
    let names = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"].map(str::to_owned).into();
    let end = [degrees, -90.0, 80.0, 50.0, 0.0].map(f64::to_radians);
    JointTrajectory { names, points: vec![Waypoint::new(seconds, &end, &[0.0; 5], &[])], ..JointTrajectory::default() }
}

#[test]
fn a_go_for_the_arm_turns_no_wheel_from_any_source() {
    let mut rig = within(only(&["arm"]), &[], "");
    for (tool, arguments) in
        [("drive", json!({"speed": 30})), ("head", json!({"pan": 9})), ("drive_distance", json!({"distance_m": 0.2}))]
    {
        assert!(rig.refused(tool, arguments, "no_go").contains("only for arm"));
    }
    assert_eq!([rig.run(DRIVE), rig.wait(stream(&rig, 0.2, 0.0)).code()], [Some(Code::NoGo); 2]);
    rig.assert_nothing_moved();
    assert_eq!(rig.ok("get_status", json!({}))["go_scope"]["only"], json!(["arm"]));
    rig.ok("move_joints", json!({"shoulder_pan": 10}));
}

#[test]
fn a_go_for_one_tool_is_not_widened_by_a_routine() {
    let mut rig = within(only(&["run_routine", "go_home"]), &[], "");
    rig.refused("run_routine", json!({"name": "wave"}), "no_go");
    assert_eq!(rig.run(pan_trajectory(20.0, 2.0)), Some(Code::NoGo));
    rig.assert_nothing_moved();
}

#[test]
fn a_scope_that_names_nothing_known_grants_nothing() {
    let mut rig = Rig::new();
    for scope in [only(&["arm", "legs"]), only(&[""]), zone("middle"), up_to(0.0), up_to(-15.0), up_to(f64::NAN)] {
        assert!(rig.operator.go_within(&rig.call(), None, &scope).is_err(), "{scope:?}");
    }
    assert_eq!(rig.run(DRIVE), Some(Code::NoGo));
}

#[test]
fn no_joint_goes_faster_than_the_scope_says() {
    let mut rig = within(up_to(15.0), &["base.driver=none", "tools.max_seconds=120"], DESK);
    assert!(rig.refused("move_joints", json!({"shoulder_pan": 40, "speed_dps": 16}), "no_go").contains("up to 15"));
    assert_eq!(rig.run(pan_trajectory(40.0, 2.0)), Some(Code::NoGo));
    rig.assert_nothing_moved();
    assert_eq!(rig.run(pan_trajectory(10.0, 2.0)), None);
    for (tool, arguments) in [
        ("move_joints", json!({"shoulder_pan": 40})),
        ("pick", json!({"object": "marker-1"})),
        ("move_by", json!({"up_m": 0.02})),
        ("place", json!({"on": "marker-2"})),
        ("go_home", json!({})),
    ] {
        rig.ok(tool, arguments);
        let speed = top_speed(&rig.trace(), 0.25);
        assert!((3.0..15.8).contains(&speed), "{tool} went at {speed}");
    }
}

#[test]
fn a_narrower_go_halts_what_it_does_not_allow() {
    let mut rig = Rig::ready();
    let tickets = both_moving(&mut rig);
    rig.operator.go_within(&rig.call(), None, &only(&["head"])).unwrap();
    rig.pass(1);
    assert_stands_still(&mut rig);
    assert_eq!(tickets.map(|receiver| rig.wait(receiver).code()), [Some(Code::NoGo); 2]);
}

#[test]
fn no_kind_of_motion_leaves_the_fence() {
    let mut rig = Rig::with(&[FENCE], "blocks: []").granted();
    let swing = json!({"tool": "move_joints", "arguments": {"shoulder_pan": 80}});
    for (tool, arguments) in [
        ("move_joints", json!({"shoulder_pan": 80})),
        ("move_joints", json!({"shoulder_lift": 0, "elbow_flex": -60})),
        ("move_to_pose", json!({"x": 0.2, "y": -0.14, "z": 0.05})),
        ("move_by", json!({"left_m": -0.15})),
        ("run_routine", json!({"steps": [swing]})),
    ] {
        assert!(rig.refused(tool, arguments, "collision").contains("fence"), "{tool}");
    }
    assert_eq!(rig.run(pan_trajectory(80.0, 4.0)), Some(Code::Collision));
    rig.assert_nothing_moved();
    rig.ok("move_to_pose", json!({"x": 0.2, "y": 0.14, "z": 0.05}));
}

#[test]
fn a_pick_stays_in_its_zone_and_one_outside_is_refused() {
    let mut rig = within(zone("left"), &["base.driver=none"], DESK);
    rig.ok("move_joints", json!({"shoulder_pan": -40}));
    rig.trace();
    assert!(rig.refused("pick", json!({"object": "marker-2"}), "no_go").contains("left"));
    rig.ok("pick", json!({"object": "marker-1"}));
    rig.refused("place", json!({"x": 0.16, "y": 0.005}), "no_go");
    rig.ok("place", json!({"on": "blue-cup"}));
    assert!(rig.trace().iter().all(|line| line.tip().y > 0.0));
}

#[test]
fn an_arm_outside_its_zone_only_ever_comes_nearer() {
    let (mut random, mut counts) = (fastrand::Rng::with_seed(17), [0; 2]);
    let mut draw = |most: f64| (random.f64() * 2.0 - 1.0) * most;
    for _ in 0..8 {
        let mut rig = Rig::with(&["base.driver=none", "arm.speed_dps=60"], "blocks: []").granted();
        rig.ok("move_joints", json!({"shoulder_pan": 55.0 + draw(30.0), "elbow_flex": 40.0 + draw(20.0)}));
        rig.operator.go_within(&rig.call(), None, &zone("left")).unwrap();
        let mut nearest = rig.truth().tip().y;
        assert!(nearest < -0.04);
        rig.trace();
        for _ in 0..8 {
            let pan = rig.joint("shoulder_pan") + draw(50.0);
            let target: Value = json!({"shoulder_pan": pan.min(110.0), "elbow_flex": 40.0 + draw(25.0)});
            counts[usize::from(rig.tool("move_joints", target)["ok"] == true)] += 1;
            for y in rig.trace().iter().map(|line| line.tip().y) {
                assert!(y > nearest - 0.005, "from {nearest} back to {y}");
                nearest = nearest.max(y.min(0.0));
            }
        }
    }
    assert!(counts.iter().all(|&count| count >= 16), "refused and run: {counts:?}");
}

#[test]
fn a_whole_that_is_switched_off_moves_for_no_tool() {
    let mut rig = Rig::ready();
    rig.ok("save_place", json!({"name": "start"}));
    let tickets = both_moving(&mut rig);
    for whole in ["wheels", "arm"] {
        rig.toolbox.switch(&rig.operator, &rig.call(), whole, false).unwrap();
    }
    rig.pass(20);
    assert_stands_still(&mut rig);
    assert_eq!(tickets.map(|receiver| rig.wait(receiver).code()), [Some(Code::Disabled); 2]);
    rig.trace();
    for tool in ["drive", "steer", "drive_distance", "navigate_to", "go_home", "pick", "run_routine"] {
        rig.refused(tool, json!({}), "disabled");
        assert!(!rig.offered().contains(&tool));
    }
    assert_eq!(rig.wait(stream(&rig, 0.2, 0.0)).code(), Some(Code::Disabled));
    rig.ok("head", json!({"pan": 10}));
    assert!(!rig.trace().iter().any(wheels_turn));
}
