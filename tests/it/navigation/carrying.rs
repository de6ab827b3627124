//! An arm that rides on the car.

use std::path::Path;

use glam::{DVec2, dvec2};
use reins::config::Config;
use reins::model::{ArmMotion, BaseMotion, Code, Pose2};
use serde_json::{Value, json};

use super::{Dice, open_room, to_the_end};
use crate::rig::{Rig, assert_near, wheels_turn};

const MOUNT: &str = "arm.mount={position_m: [0.05, 0, 0.07]}";

fn block_at(at: DVec2, yaw_deg: f64) -> Value {
    json!([{"id": 1, "x_m": at.x, "y_m": at.y, "yaw_deg": yaw_deg}])
}

/// One call of a job, in which nothing but the block and the floor may be touched. The error is a refusal.
fn step_touching_nothing(rig: &mut Rig, seed: u64, tool: &str, arguments: Value) -> Result<(), Value> {
    let answer = to_the_end(rig, tool, arguments);
    let touched =
        rig.trace().into_iter().flat_map(|line| line.touching).find(|name| name != "marker-1" && name != "table");
    assert!(touched.is_none() && !rig.sim.mishaps().touched_wall, "room {seed}, {touched:?}: {answer}");
    if answer["ok"] == true { Ok(()) } else { Err(answer) }
}

/// Drives to a saved place at which a block is in reach, picks it up, brings it back and puts it down. Gives how far
/// from the start the block then lies.
fn fetch(seed: u64, [navigate, place, grasp, id, fold]: [&str; 5]) -> Result<f64, Value> {
    let mut dice = Dice::new(seed);
    let start = Pose2 { x: dice.between(-0.9, -0.5), y: dice.between(-0.5, 0.5), yaw: dice.between(-0.5, 0.5) };
    let shelf = Pose2 { x: dice.between(0.5, 0.8), y: dice.between(-0.7, 0.7), yaw: dice.between(-1.2, 1.2) };
    let mut world = open_room(seed, 1.8, start);
    world["blocks"] = block_at(shelf.transform(dvec2(0.27, dice.between(-0.04, 0.04))), dice.between(0.0, 90.0));
    let mut rig = Rig::with(&[MOUNT], &world.to_string()).granted();
    rig.ok("save_place", json!({"name": "here"}));
    let saved = rig.robot.navigator().save_place("shelf", shelf.relative_to(start));
    rig.wait(saved).unwrap();
    let calls = [
        (navigate, json!({place: "shelf"})),
        (grasp, json!({id: 1})),
        (fold, json!({})),
        (navigate, json!({place: "here"})),
        ("place", json!({"x": 0.22, "y": 0})),
    ];
    for (tool, arguments) in calls {
        step_touching_nothing(&mut rig, seed, tool, arguments)?;
    }
    let block = rig.truth().objects["marker-1"];
    assert_near(block.z, 0.015, 0.001);
    Ok(dvec2(block.x, block.y).distance(start.transform(DVec2::X * 0.27)))
}

#[test]
#[ignore = "renders thousands of pictures"]
fn the_car_fetches_a_block_in_18_of_20_rooms() {
    let names = ["navigate_to", "name", "grasp_marker", "id", "go_home"];
    let fetched = (0..20).filter_map(|seed| fetch(seed, names).inspect_err(|it| println!("room {seed}: {it}")).ok());
    let misses = Vec::from_iter(fetched);
    println!("{} fetched, at most {:.3} m from the spot", misses.len(), misses.iter().copied().fold(0.0, f64::max));
    assert!(misses.iter().filter(|&&miss| miss < 0.25).count() >= 18);
}

#[test]
fn it_fetches_a_block_in_yahbooms_names() {
    assert!(fetch(100, ["Navigation", "location", "GraspArUcoTarget", "target_id", "InitArmPose"]).unwrap() < 0.25);
}

/// With an arm that faces this way, drives past a box to a place beside a block, and picks that up.
fn reach_past_a_box(seed: u64, arm_yaw_deg: f64) -> Result<f64, Value> {
    let mut dice = Dice::new(seed);
    let start = Pose2 { x: -1.0, y: dice.between(-0.3, 0.3), yaw: dice.between(-0.2, 0.2) };
    let goal = Pose2 { x: 1.9, y: dice.between(-0.2, 0.2), yaw: dice.between(-0.3, 0.3) };
    let arm = start.compose(goal).compose(Pose2 { x: 0.05, y: 0.0, yaw: arm_yaw_deg.to_radians() });
    let (mut world, at) = (open_room(seed, 2.0, start), start.transform(dvec2(0.9, dice.between(-0.1, 0.1))));
    world["boxes"] = json!([{"x_m": [at.x - 0.1, at.x + 0.1], "y_m": [at.y - 0.1, at.y + 0.1]}]);
    world["blocks"] = block_at(arm.transform(DVec2::X * 0.22), dice.between(0.0, 90.0));
    let mount = format!("arm.mount={{position_m: [0.05, 0, 0.07], yaw_deg: {arm_yaw_deg}}}");
    let mut rig = Rig::with(&[&mount], &world.to_string()).granted();
    let there = json!({"forward_m": goal.x, "left_m": goal.y, "turn_deg": goal.yaw.to_degrees()});
    for (tool, arguments) in [("navigate_to", there), ("pick", json!({"object": "marker-1"}))] {
        step_touching_nothing(&mut rig, seed, tool, arguments)?;
    }
    assert!(rig.truth().objects["marker-1"].z > 0.04, "room {seed}");
    Ok(rig.truth().car.position().distance(start.transform(goal.position())))
}

#[test]
#[ignore = "renders thousands of pictures"]
fn an_arm_that_faces_any_way_is_carried_past_a_box_and_reaches_its_block_in_18_of_20_rooms() {
    let reach = |seed: u64| reach_past_a_box(seed, [90.0, -90.0, 0.0, 45.0][seed as usize / 2 % 4]);
    let reached = (0..20).filter_map(|seed| reach(seed).inspect_err(|it| println!("room {seed}: {it}")).ok());
    let misses = Vec::from_iter(reached);
    println!("{} reached, at most {:.3} m from the goal", misses.len(), misses.iter().copied().fold(0.0, f64::max));
    assert!(misses.iter().filter(|&&miss| miss < 0.1).count() >= 18);
}

#[test]
fn an_arm_at_the_side_neither_widens_the_other_side_nor_loosens_a_goal() {
    // The arm's side of the car is open, and a wall runs 20 cm from its other side.
    let world = "{blocks: [], walls: [{from_m: [-1, -0.27], to_m: [2, -0.27]}, {from_m: [2, -1], to_m: [2, 1]}]}";
    let mut rig = Rig::with(&["arm.mount={position_m: [0.05, 0, 0.07], yaw_deg: 90}"], world).granted();
    rig.ok("navigate_to", json!({"forward_m": 0.1}));
    assert_near(rig.truth().car.position().distance(dvec2(0.1, 0.0)), 0.0, 0.03);
    assert!(rig.trace().iter().all(|line| line.touching.is_empty()));
}

#[test]
fn the_car_does_not_drive_while_the_arm_sticks_out_or_moves_nor_the_arm_while_the_car_drives() {
    let mut rig = Rig::with(&[MOUNT], "blocks: []").granted();
    for unfold in
        [("move_joints", json!({"shoulder_pan": 45})), ("move_joints", json!({"shoulder_lift": -40, "elbow_flex": 20}))]
    {
        rig.ok(unfold.0, unfold.1);
        for (tool, arguments) in
            [("drive", json!({"speed": 30})), ("navigate_to", json!({"forward_m": 0.5})), ("follow_line", json!({}))]
        {
            assert!(rig.refused(tool, arguments, "rule").contains("go_home"));
        }
        let folding = rig.submit(ArmMotion::Home);
        rig.pass(100);
        assert_eq!(rig.run(BaseMotion::Drive { speed: 0.2, seconds: 0.5 }), Some(Code::Busy));
        assert_eq!(rig.wait(folding).code(), None);
    }
    assert!(!rig.trace().iter().any(wheels_turn));
    let driving = rig.submit(BaseMotion::Drive { speed: 0.2, seconds: 1.0 });
    rig.pass(100);
    rig.refused("open_gripper", json!({}), "busy");
    assert_eq!(rig.wait(driving).code(), None);
}

#[test]
fn the_car_stops_short_of_a_wall_by_what_its_arm_overhangs_and_the_arm_keeps_off_the_car() {
    let mut rig = Rig::with(&[MOUNT], "blocks: []").granted();
    rig.refused("drive_distance", json!({"distance_m": 2}), "obstacle");
    assert!((0.14..0.25).contains(&(1.65 - rig.truth().tip_m.x)), "{:?}", rig.truth().tip_m);
    rig.ok("open_gripper", json!({}));
    assert!(rig.refused("move_to_pose", json!({"x": 0.1, "y": 0, "z": -0.02}), "collision").contains("\"car\""));
    assert!(rig.trace().iter().all(|line| line.touching.is_empty()));
}

#[test]
fn the_simulator_hides_no_collision_of_a_car_that_does_not_know_of_its_arm() {
    for (world, touched) in
        [("{blocks: [], car: {x_m: 1.2}}", "wall"), ("blocks: [{id: 1, x_m: 0.3, y_m: 0}]", "marker-1")]
    {
        let mut rig = Rig::with(&[MOUNT], world).believing(&["base.stop_distance_m=0.03"]).granted();
        rig.tool("drive_distance", json!({"distance_m": 0.5}));
        assert!(rig.trace().iter().any(|line| line.touching == [touched]), "{touched}");
    }
}

#[test]
fn what_the_arm_saw_is_forgotten_when_the_car_moves() {
    let mut rig = Rig::with(&[MOUNT], "blocks: [{id: 1, x_m: 0.3, y_m: 0.08}]").granted();
    let objects = rig.ok("find_objects", json!({}))["objects"].clone();
    assert_eq!(objects.as_array().unwrap().len(), 1, "{objects}");
    assert_near(objects[0]["position_m"]["x"].as_f64().unwrap(), 0.25, 0.003);
    rig.ok("drive_distance", json!({"distance_m": 0.05, "direction": "backward"}));
    assert_eq!(rig.robot.planner().unwrap().1.current().objects(), []);
    let pixel = json!({"pixel_x": objects[0]["pixel"]["x"], "pixel_y": objects[0]["pixel"]["y"]});
    assert!(rig.refused("pick", pixel, "not_found").contains("The car has moved"));
    assert_near(rig.truth().objects["marker-1"].x, 0.3, 1e-6);
}

#[test]
fn a_mount_in_centimetres_or_with_no_car_is_refused() {
    for (settings, words) in
        [(&["arm.mount={position_m: [5, 0, 7]}"][..], "not cm"), (&[MOUNT, "base.driver=none"], "needs both")]
    {
        let overrides = Vec::from_iter(settings.iter().map(|setting| setting.parse().unwrap()));
        assert!(Config::load(Path::new("sim"), &overrides).unwrap_err().to_string().contains(words));
    }
}
