//! Arms that are known by their URDFs, rehearsed in the simulator and judged by its trace.

mod files;
mod judged;
mod trials;

use fastrand::Rng;
use reins::arm::{Planner, PlanningScene};
use reins::model::{JointTargets, Point, TipPose};
use reins::sim::{Position, Truth};
use serde_json::json;

use crate::rig::{Rig, assert_near};
use crate::streaming::flow;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/example-arm.urdf");

fn rehearsal(urdf: &str, settings: &[&str]) -> Rig {
    let mut rig = Rig::with(&[&["base.driver=none", &format!("arm.urdf={urdf}")], settings].concat(), "").granted();
    rig.pass(300);
    rig
}

fn point(Position { x, y, z }: Position) -> Point {
    Point::new(x, y, z)
}

fn assert_touched_nothing(trace: &[Truth]) {
    assert_eq!(trace.iter().find(|line| !line.touching.is_empty()), None);
}

/// Picks the default world's first block by the camera, and puts it down further left.
fn carry_a_block(rig: &mut Rig) {
    let from = point(rig.truth().objects["marker-1"]);
    assert_eq!(rig.ok("pick", json!({"object": "marker-1"}))["holding_something"], true);
    assert!(rig.truth().objects["marker-1"].z > from.z + 0.02);
    let to = from + Point::new(-0.01, 0.06, 0.0);
    assert_eq!(rig.ok("place", json!({"x": to.x, "y": to.y}))["holding_something"], false);
    rig.ok("go_home", json!({}));
    assert_near(point(rig.truth().objects["marker-1"]).distance(to), 0.0, 0.005);
    assert_touched_nothing(&rig.trace());
}

/// A hobby arm of four or five joints. Each finger is a parallelogram, whose joint is open at 0 and shut at -0.9.
fn hobby_arm(has_roll: bool) -> String {
    let link = |name: &str, [x, y, z]: [f64; 3]| {
        let shape = format!(r#"<origin xyz="0 0 {}"/><geometry><box size="{x} {y} {z}"/></geometry>"#, z / 2.0);
        format!(r#"<link name="{name}"><collision>{shape}</collision></link>"#)
    };
    let joint = |name: &str, kind: &str, [parent, child]: [&str; 2], origin: &str, more: &str| {
        format!(
            r#"<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/><origin {origin}/>{more}</joint>"#
        )
    };
    let turns = |axis: &str, lower: f64, upper: f64| {
        format!(r#"<axis xyz="{axis}"/><limit lower="{lower}" upper="{upper}" effort="1" velocity="0.9"/>"#)
    };
    let mut parts = vec![link("base", [0.08, 0.08, 0.06]), r#"<link name="grip_tcp"/>"#.to_owned()];
    let arm = [
        ("0 0 -1", 0.06, 0.04, 1.6),
        ("0 1 0", 0.04, 0.13, 1.6),
        ("0 -1 0", 0.13, 0.13, 2.3),
        ("0 1 0", 0.13, 0.04, 2.0),
        ("0 0 1", 0.04, 0.03, 2.4),
    ];
    for (index, (axis, rise, length, most)) in arm.into_iter().enumerate() {
        let [parent, child] =
            [index, index + 1].map(|it| if it == 0 { "base".to_owned() } else { format!("link{it}") });
        let kind = if index == 4 && !has_roll { "fixed" } else { "revolute" };
        parts.push(link(&child, [0.024, 0.04, length]));
        parts.push(joint(
            &format!("{}", index + 1),
            kind,
            [&parent, &child],
            &format!(r#"xyz="0 0 {rise}""#),
            &turns(axis, -most, most),
        ));
    }
    for (side, sign) in [("left", 1.0), ("right", -1.0)] {
        let mimic =
            |by: f64| format!(r#"{}<mimic joint="left_bar_joint" multiplier="{by}"/>"#, turns("-1 0 0", -1.0, 1.0));
        let (bar, pad) = (format!("{side}_bar"), format!("{side}_pad"));
        let drive = if side == "left" { turns("-1 0 0", -0.9, 0.0) } else { mimic(-1.0) };
        let hinge = format!(r#"xyz="0 {} 0.03" rpy="{} 0 0""#, 0.0108 * sign, -0.7 * sign);
        parts.extend([link(&bar, [0.01, 0.006, 0.04]), link(&pad, [0.014, 0.006, 0.04])]);
        parts.push(joint(&format!("{bar}_joint"), "revolute", ["link5", &bar], &hinge, &drive));
        parts.push(joint(
            &format!("{pad}_joint"),
            "revolute",
            [&bar, &pad],
            &format!(r#"xyz="0 0 0.04" rpy="{} 0 0""#, 0.7 * sign),
            &mimic(-sign),
        ));
    }
    parts.push(joint("tcp_joint", "fixed", ["link5", "grip_tcp"], r#"xyz="0 0 0.101""#, ""));
    format!(r#"<robot name="Hobby arm">{}</robot>"#, parts.concat())
}

fn saved(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new().suffix(".urdf").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn an_arm_with_sliding_fingers_gets_the_tools_and_carries_a_block() {
    let mut rig = rehearsal(EXAMPLE, &[]);
    for tool in ["move_to_pose", "move_joints", "move_by", "pick", "place", "find_objects", "run_routine", "go_home"] {
        assert!(rig.offered().contains(&tool), "{tool}");
    }
    carry_a_block(&mut rig);
}

#[test]
fn a_hobby_arm_with_linked_fingers_carries_a_block_no_faster_than_its_file_allows() {
    let file = saved(&hobby_arm(true));
    let mut rig = rehearsal(file.path().to_str().unwrap(), &[]);
    let gripper = rig.robot.limits().arm.as_ref().unwrap().gripper_joint();
    assert_eq!((&*gripper.name, gripper.shut, gripper.open), ("left_bar_joint", -0.9, 0.0));
    carry_a_block(&mut rig);
    assert!(rig.refused("move_joints", json!({"joint_1": 30, "speed_dps": 55}), "out_of_range").contains("51.5"));
}

#[test]
fn an_arm_that_cannot_roll_takes_no_roll_and_picks_what_faces_it() {
    let file = saved(&hobby_arm(false));
    let settings = ["base.driver=none", &format!("arm.urdf={}", file.path().display())];
    let blocks = "blocks: [{id: 1, x_m: 0.2, y_m: 0.05, yaw_deg: 14}, {id: 2, x_m: 0.2, y_m: -0.06, yaw_deg: 25}]";
    let mut rig = Rig::with(&settings, blocks).granted();
    rig.pass(300);
    rig.refused("move_to_pose", json!({"x": 0.2, "y": 0, "z": 0.08, "roll_deg": 30}), "out_of_range");
    rig.refused("pick", json!({"object": "marker-2"}), "unreachable");
    carry_a_block(&mut rig);
}

#[test]
fn the_tip_goes_where_it_is_sent_and_a_line_keeps_any_attitude() {
    let mut rig = rehearsal(EXAMPLE, &[]);
    let answer = rig.ok("move_to_pose", json!({"x": -0.1, "y": 0.3, "z": 0.15, "tilt_deg": 30, "roll_deg": -50}));
    assert_near(point(rig.truth().tip_m).distance(Point::new(-0.1, 0.3, 0.15)), 0.0, 1e-4);
    assert_eq!((&answer["tilt_deg"], &answer["roll_deg"]), (&json!(30.0), &json!(-50.0)));

    rig.ok("move_joints", json!({"forearm_roll": 40}));
    let (model, from) = (rig.robot.limits().arm.clone().unwrap().model, point(rig.truth().tip_m));
    let fingers = |rig: &Rig| model.tip_frame(&rig.robot.state().arm.unwrap().joints).z_axis;
    let (before, _) = (fingers(&rig), rig.trace());
    rig.ok("move_by", json!({"up_m": 0.06}));
    assert!(rig.trace().iter().all(|line| (point(line.tip_m) - from).truncate().length() < 0.0005));
    assert_near(rig.truth().tip_m.z, from.z + 0.06, 1e-4);
    assert!(fingers(&rig).angle_between(before) < 1e-3);
}

#[test]
fn ik_prefers_the_pose_nearest_to_the_present_one() {
    let (limits, mut random) = (trials::limits_of(EXAMPLE, None), Rng::with_seed(3));
    let planner = Planner::new(limits.clone());
    let mut nearer = 0;
    for _ in 0..200 {
        let goal = trials::any_joints(&limits, &mut random);
        let present = planner.within(&goal.iter().map(|angle| angle + (random.f64() - 0.5) * 0.5).collect());
        let found = planner.solve(&present, planner.tip_pose(&goal).unwrap()).unwrap();
        assert!(limits.model.tip_frame(&found).abs_diff_eq(limits.model.tip_frame(&goal), 1e-4));
        nearer += u32::from(found.distance(&present) <= goal.distance(&present) + 0.01);
    }
    assert!(nearer >= 190, "{nearer}");
    assert!(planner.solve(&limits.home, TipPose::new(Point::X, 0.0, 0.0)).unwrap_err().message.contains("too short"));
}

#[test]
fn the_table_the_arm_itself_and_a_keep_out_box_refuse_with_what_would_work() {
    let wall = "arm.keep_out=[{name: wall, x: [0.2, 0.5], y: [0.1, 0.12], z: [0, 0.35]}]";
    let mut rig = rehearsal(EXAMPLE, &[wall]);
    for (tool, arguments, cause) in [
        ("move_joints", json!({"shoulder": 100, "elbow": 60}), "the table"),
        ("move_joints", json!({"shoulder": 0, "elbow": 154, "wrist_pitch": 80}), "would hit the"),
        ("move_to_pose", json!({"x": 0.3, "y": 0.11, "z": 0.2}), "wall"),
    ] {
        rig.ok("open_gripper", json!({}));
        let answer = rig.tool(tool, arguments);
        assert!(answer["code"] == "collision" && answer["error"].as_str().unwrap().contains(cause), "{answer}");
        rig.ok(tool, answer["suggestion"].clone());
        rig.ok("go_home", json!({}));
    }
    rig.ok("move_to_pose", json!({"x": 0.28, "y": 0.24, "z": 0.05}));
    let trace = rig.trace();
    let is_in_wall = |Position { x, y, z }| (0.2..0.5).contains(&x) && (0.1..0.12).contains(&y) && z < 0.35;
    assert!(!trace.iter().any(|line| is_in_wall(line.tip_m) || line.touching.contains(&"table".to_owned())));
}

#[test]
fn a_stream_slides_it_along_the_table() {
    let mut rig = rehearsal(EXAMPLE, &[]);
    let targets = |waist: f64| {
        let joints =
            [("waist", waist), ("shoulder", 1.6), ("elbow", 0.8)].map(|(name, angle)| (name.to_owned(), angle));
        JointTargets { joints: joints.into(), opening: Some(1.0) }
    };
    flow(&mut rig, 5.0, |_| targets(-1.0)).unwrap();
    flow(&mut rig, 3.0, |_| targets(-2.0)).unwrap();
    let truth = rig.truth();
    assert!(
        (truth.joints_deg["waist"] + 114.6).abs() < 1.0 && truth.tip_m.z < 0.03 && truth.gripper_percent > 98.0,
        "{truth:?}"
    );
    assert_touched_nothing(&rig.trace());
}

#[test]
fn a_stop_holds_it_and_says_so() {
    let mut rig = rehearsal(EXAMPLE, &[]);
    let _turn = rig.submit(reins::model::ArmMotion::Joints { targets: vec![("waist".to_owned(), 2.0)], speed: None });
    rig.pass(1000);
    rig.ok("stop", json!({}));
    rig.pass(2000);
    assert_near(rig.joint("waist"), 27.0, 3.0);
}

#[test]
fn no_point_of_a_finger_outruns_the_sweep() {
    let file = saved(&hobby_arm(true));
    for limits in [EXAMPLE, file.path().to_str().unwrap()].map(|urdf| trials::limits_of(urdf, None)) {
        let (planner, model, mut random, mut tried) =
            (Planner::new(limits.clone()), &limits.model, Rng::with_seed(4), 0);
        let bare = reins::model::ArmLimits { margin: 0.0, ..limits.clone() };
        while tried < 100 {
            let (fingers, opening) =
                (Vec::from_iter(model.parts().iter().filter(|it| it.link > model.chain.hand)), random.f64());
            let part = fingers[random.usize(..fingers.len())];
            let at = model.link_frames(&limits.home, opening)[part.link]
                .transform_point3(part.shape.corners()[random.usize(..8)]);
            let mut scene = PlanningScene::new(&bare);
            scene.keep_out_of([(
                "speck".to_owned(),
                reins::model::Convex::cuboid(glam::DAffine3::from_translation(at), Point::splat(1e-5)),
            )]);
            if scene.is_clear(&limits.home, 0.0, 0.001) {
                let shut = reins::arm::Configuration { joints: limits.home, opening: 0.0, holding: false };
                assert!(planner.open(&scene.into(), &shut, 1.0).is_err(), "{part:?} at {opening}");
                tried += 1;
            }
        }
    }
}
