//! `pick` and `place`.

use glam::{Vec3Swizzles, dvec2};
use reins::model::{Behaviour, Code, Hints, Outcome, Point, Target};
use reins::robot::Receiver;
use serde_json::{Value, json};

use super::{DESK, assert_at, look, names, place_of, point, table, things, touched};
use crate::rig::Rig;

#[test]
fn a_tower_of_three_takes_five_calls_and_under_45_seconds_and_touches_nothing() {
    let mut rig = Rig::with(&["base.driver=none"], DESK).granted();
    let start = rig.truth();
    look(&mut rig);
    for (block, on) in [("marker-2", "marker-1"), ("marker-3", "marker-2")] {
        assert_eq!(rig.ok("pick", json!({"object": block}))["holding_something"], true);
        let placed = rig.ok("place", json!({"on": on}));
        assert_eq!((&placed["confirmed"], &placed["object"]["on"]), (&json!(true), &json!(on)), "{placed}");
    }
    let end = rig.truth();
    assert!(end.t - start.t < 45.0, "{} s", end.t - start.t);
    assert_at(&end, "marker-2", [0.225, 0.065, 0.045], 0.002);
    assert_at(&end, "marker-3", [0.225, 0.065, 0.075], 0.002);
    assert!(rig.refused("pick", json!({"object": "marker-2"}), "rule").contains("marker-3 stands on marker-2"));
    assert!(touched(&rig.trace()).is_empty());
}

#[test]
fn unmarked_things_go_into_the_cup_by_pixel_and_by_position() {
    let mut rig = table(&[], DESK);
    let found = look(&mut rig);
    let pixel = |name: &str| {
        let pixel = &found.iter().find(|object| object["name"] == name).unwrap()["pixel"];
        json!({"pixel_x": pixel["x"].as_f64().unwrap() + 4.0, "pixel_y": pixel["y"].as_f64().unwrap() - 3.0})
    };
    rig.ok("pick", pixel("purple-ball"));
    rig.ok("place", pixel("blue-cup"));
    rig.ok("pick", json!({"x": 0.18, "y": -0.13}));
    rig.ok("place", json!({"on": "Blue Cup"}));
    let end = rig.truth();
    for name in ["ball", "cylinder"] {
        assert!(place_of(&end, name).xy().distance(place_of(&end, "cup").xy()) < 0.02, "{end:?}");
    }
    assert!(touched(&rig.trace()).is_empty());
}

#[test]
fn pixels_are_those_of_the_picture_that_was_shown_however_it_was_scaled_or_flipped() {
    let mut rig = table(&["pictures.shown_px=320"], DESK);
    let pixel = look(&mut rig).iter().find(|object| object["name"] == "marker-1").unwrap()["pixel"].clone();
    let [x, y] = ["x", "y"].map(|axis| pixel[axis].as_f64().unwrap());
    let meant = |rig: &mut Rig, x: f64| {
        rig.ok("pick", json!({"pixel_x": x, "pixel_y": y, "dry_run": true}))["object"]["name"].clone()
    };
    assert_eq!(meant(&mut rig, x), "marker-1");
    rig.ok("snapshot", json!({"camera": "table", "hflip": true}));
    assert_eq!(meant(&mut rig, 320.0 - x), "marker-1");
    assert!(rig.refused("pick", json!({"pixel_x": 400, "pixel_y": 10}), "out_of_range").contains("range 0 to 320"));
}

#[test]
fn a_long_box_is_gripped_across_and_ends_turned_as_asked() {
    let mut rig = table(
        &[],
        &things(&[
            "{name: it, shape: box, size_m: [0.075, 0.022, 0.02], x_m: 0.22, y_m: 0.09, yaw_deg: 25, colour: blue}",
        ]),
    );
    rig.ok("pick", json!({"x": 0.22, "y": 0.09}));
    let before = rig.robot.planner().unwrap().1.current().held().unwrap().object.size;
    rig.ok("place", json!({"x": 0.2, "y": -0.1, "yaw_deg": if before.x > before.y { 90 } else { 0 }}));
    assert_at(&rig.truth(), "it", [0.2, -0.1, 0.01], 0.003);
    assert!(rig.sim.objects()[0].yaw.cos().abs() < 0.07);
}

#[test]
fn with_no_camera_a_position_and_hints_are_enough_and_nothing_is_called_confirmed() {
    let world = "blocks: [{id: 1, x_m: 0.22, y_m: 0.07, size_m: 0.024}]";
    let mut rig = table(&["cameras.table.backend=none"], world);
    rig.refused("pick", json!({"pixel_x": 1, "pixel_y": 1}), "unknown_parameter");
    rig.ok("pick", json!({"x": 0.22, "y": 0.07, "width_m": 0.024, "yaw_deg": 0}));
    assert_eq!(rig.ok("place", json!({"x": 0.2, "y": -0.1}))["confirmed"], false);
    assert_at(&rig.truth(), "marker-1", [0.2, -0.1, 0.012], 0.002);
    assert!(rig.refused("pick", json!({"x": 0.25, "y": 0.05}), "not_found").contains("closed on nothing"));
    assert_eq!(rig.robot.planner().unwrap().1.current().objects().len(), 1, "only the block is left in the scene");
}

#[test]
fn a_camera_on_the_wrist_or_straight_above_the_table_serves_too() {
    let on_wrist =
        "cameras.table={fixed_to: gripper, position_m: [0, 0.06, -0.07], rpy_deg: [0, -70, -90], fov_deg: 80}";
    let above = "cameras.table={position_m: [0.25, 0, 0.55], rpy_deg: [0, 90, 0]}";
    for camera in [on_wrist, above] {
        let world = "{arm: {joints_deg: [0, -45, 5, 90, 0]}, blocks: [{id: 1, x_m: 0.25, y_m: -0.06, yaw_deg: 20}]}";
        let mut rig = table(&[camera], world);
        assert_eq!(names(&mut rig), ["marker-1"], "{camera}");
        rig.ok("grasp_marker", json!({"id": 1}));
        rig.ok("place", json!({"x": 0.22, "y": 0.08}));
        assert_at(&rig.truth(), "marker-1", [0.22, 0.08, 0.015], 0.003);
    }
}

/// A camera on the right, a blue box, and the tip at this x between them. Nothing has been seen yet.
fn before_a_stand(x: f64, holding: bool) -> Rig {
    let stand = "{name: stand, shape: box, size_m: [0.04, 0.04, 0.035], x_m: 0.22, y_m: 0.1, colour: blue}";
    let camera = "cameras.table={position_m: [0.22, -0.35, 0.25], rpy_deg: [0, 35, 90]}";
    let mut rig = table(&[camera], &format!("{{blocks: [{{id: 1, x_m: 0.22, y_m: -0.08}}], objects: [{stand}]}}"));
    if holding {
        rig.ok("pick", json!({"object": "marker-1"}));
    }
    rig.ok("move_to_pose", json!({"x": x, "y": 0.02, "z": 0.04}));
    rig.operator.forget(&rig.call()).unwrap();
    rig
}

/// The gripper hides half of the box. Gives the box's name.
fn half_hidden(holding: bool) -> (Rig, Value) {
    let mut rig = before_a_stand(0.25, holding);
    let seen = look(&mut rig).remove(0);
    let off = point(&seen["position_m"]).distance(place_of(&rig.truth(), "stand"));
    assert!(off > 0.005 && seen["confidence"].as_f64().unwrap() < 0.5, "{seen}");
    (rig, seen["name"].clone())
}

#[test]
fn the_arm_uncovers_a_thing_that_it_half_hides_before_it_takes_it_or_puts_anything_on_it() {
    let (mut rig, stand) = half_hidden(true);
    rig.ok("place", json!({"on": stand}));
    assert_at(&rig.truth(), "marker-1", [0.22, 0.1, 0.05], 0.003);
    assert!(touched(&rig.trace()).is_empty());

    let (mut rig, stand) = half_hidden(false);
    let picked = rig.ok("pick", json!({"object": stand}));
    assert!(point(&picked["object"]["position_m"]).distance(Point::new(0.22, 0.1, 0.0175)) < 0.002, "{picked}");
    assert!(touched(&rig.trace()).is_empty());
}

#[test]
fn nothing_is_put_down_where_the_arm_has_kept_the_camera_from_looking() {
    let mut rig = before_a_stand(0.2, true);
    assert_eq!(names(&mut rig), [""; 0]);
    assert_eq!(rig.ok("place", json!({"x": 0.22, "y": 0.1}))["object"]["on"], "blue-box");
    assert!(touched(&rig.trace()).is_empty());
}

#[test]
fn nothing_is_put_on_a_block_that_the_edge_of_the_picture_cuts_in_half() {
    let stand = "{name: stand, shape: box, size_m: [0.04, 0.04, 0.03], x_m: 0.2, y_m: 0.13, colour: blue}";
    let camera = "cameras.table={position_m: [0.28, -0.07, 0.45], rpy_deg: [0, 90, 0], fov_deg: 50}";
    let mut rig = table(&[camera], &format!("{{blocks: [{{id: 1, x_m: 0.24, y_m: -0.08}}], objects: [{stand}]}}"));
    rig.ok("pick", json!({"object": "marker-1"}));
    let error = rig.refused("place", json!({"x": 0.2, "y": 0.12}), "not_found");
    assert!(error.contains("partly outside the picture"), "{error}");
}

#[test]
fn a_cup_is_no_ball_to_a_camera_straight_above_it() {
    let cup = "{name: cup, shape: cup, size_m: [0.066, 0.066, 0.045], x_m: 0.2, y_m: 0.12, colour: blue}";
    let mut rig = table(&["cameras.table={position_m: [0.21, 0.1, 0.35], rpy_deg: [0, 90, 0]}"], &things(&[cup]));
    assert_eq!(names(&mut rig), ["blue-cup"]);
}

#[test]
fn a_pixel_of_a_broad_top_means_that_very_spot() {
    let book = "{name: book, shape: box, size_m: [0.1, 0.1, 0.02], x_m: 0.22, y_m: 0.1, colour: blue}";
    let mut rig = table(&[], &format!("{{blocks: [{{id: 1, x_m: 0.22, y_m: -0.08}}], objects: [{book}]}}"));
    let pixel = look(&mut rig)[0]["pixel"].clone();
    rig.ok("pick", json!({"object": "marker-1"}));
    rig.ok("place", json!({"pixel_x": pixel["x"].as_f64().unwrap() - 35.0, "pixel_y": pixel["y"]}));
    let at = place_of(&rig.truth(), "marker-1");
    assert!((0.06..0.085).contains(&at.y) && (at.z - 0.035).abs() < 0.001, "{at}");
}

#[test]
fn each_refusal_says_why_and_comes_before_any_motion() {
    let mut rig = table(&[], DESK);
    look(&mut rig);
    for (tool, arguments, code, words) in [
        ("pick", json!({}), "missing_parameter", "object, or pixel_x and pixel_y, or x and y"),
        ("pick", json!({"x": 0.2}), "missing_parameter", "Say where"),
        ("pick", json!({"object": "marker-1", "x": 0.2, "y": 0}), "unknown_parameter", "one way only"),
        ("pick", json!({"object": "banana"}), "not_found", "Use one of: blue-cup, green-cylinder"),
        ("pick", json!({"x": 0.28, "y": 0.12}), "not_found", "give its width_m and height_m"),
        ("pick", json!({"object": "blue-cup"}), "out_of_range", "that the gripper holds"),
        ("place", json!({"on": "blue-cup"}), "rule", "holds nothing"),
    ] {
        let error = rig.refused(tool, arguments, code);
        assert!(error.contains(words), "{error}");
    }
    rig.assert_nothing_moved();

    rig.ok("pick", json!({"object": "marker-1"}));
    rig.pass(500);
    rig.trace();
    for (arguments, code, words) in [
        (json!({"on": "purple-ball"}), "rule", "nothing stands on a ball"),
        (json!({"on": "marker-1"}), "not_found", "The gripper holds it"),
        (json!({"x": 0.225, "y": -0.04}), "collision", "marker-2"),
        (json!({"x": 0.225, "y": -0.052}), "rule", "fall off the edge"),
        (json!({"x": 0.5, "y": 0}), "unreachable", "does not reach"),
    ] {
        let error = rig.refused("place", arguments, code);
        assert!(error.contains(words), "{error}");
    }
    rig.assert_nothing_moved();
}

#[test]
fn a_dry_run_needs_no_go_and_says_where_the_object_would_end() {
    let mut rig = table(&[], DESK);
    rig.ok("pick", json!({"object": "marker-1"}));
    rig.wait(rig.operator.revoke(&rig.call(), reins::safety::GoEnd::Revoked)).unwrap();
    rig.pass(500);
    rig.trace();
    let answer = rig.ok("place", json!({"on": "marker-2", "dry_run": true}));
    assert!(point(&answer["object"]["position_m"]).distance(Point::new(0.225, -0.065, 0.045)) < 0.002, "{answer}");
    assert_eq!(answer["confirmed"], false);
    rig.assert_nothing_moved();
}

/// A `place` at x 0.22, y -0.08 that has let go of the block and risen, and has yet to look.
fn just_put_down() -> (Rig, Receiver<Outcome>) {
    let mut rig = table(&[], "blocks: [{id: 1, x_m: 0.22, y_m: 0.07}]");
    rig.ok("pick", json!({"object": "marker-1"}));
    let placing =
        rig.submit(Behaviour::Place { target: Target::Position { x: 0.22, y: -0.08 }, camera: None, yaw: None });
    while place_of(&rig.truth(), "marker-1").z > 0.0155 || rig.truth().tip().z < 0.04 {
        rig.pass(20);
    }
    (rig, placing)
}

#[test]
fn an_object_that_does_not_stay_where_it_was_put_is_no_success() {
    let (mut rig, placing) = just_put_down();
    rig.sim.put("marker-1", 0.26, -0.1);
    let refusal = rig.wait(placing).result.unwrap_err();
    assert!(refusal.code == Code::NotFound && refusal.message.contains("now seen 0.045 m from there"), "{refusal}");
}

#[test]
fn an_object_that_lands_a_little_beside_its_place_is_put_there_again() {
    let (mut rig, placing) = just_put_down();
    rig.sim.put("marker-1", 0.228, -0.08);
    assert_eq!(rig.wait(placing).code(), None);
    assert_at(&rig.truth(), "marker-1", [0.22, -0.08, 0.015], 0.002);
}

#[test]
fn an_object_that_is_taken_away_under_the_gripper_is_no_success() {
    let mut rig = table(&[], "blocks: [{id: 1, x_m: 0.22, y_m: 0.07}]");
    let picking =
        rig.submit(Behaviour::Pick { target: Target::Name("marker-1".into()), camera: None, hints: Hints::default() });
    rig.pass(500);
    rig.sim.take_away("marker-1");
    assert!(rig.wait(picking).result.unwrap_err().message.contains("closed on nothing"));
    rig.ok("go_home", json!({}));
    assert_eq!(names(&mut rig), [""; 0]);
}

#[test]
#[ignore = "slow unoptimised"]
fn of_60_seeded_things_54_are_put_within_5_mm_and_no_ok_is_false() {
    let mut put = 0;
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (count, mut places) = (random.usize(2..=6), Vec::<glam::DVec2>::new());
        while places.len() < count {
            let at = dvec2(0.14 + 0.14 * random.f64(), 0.3 * random.f64() - 0.15);
            if at.length() < 0.28 && places.iter().all(|other| other.distance(at) > 0.07) {
                places.push(at);
            }
        }
        let goal = places.pop().unwrap();
        let objects = places.iter().enumerate().map(|(index, at)| {
            let (shape, colour) =
                (["box", "cylinder", "ball"][random.usize(..3)], ["red", "green", "blue", "purple", "white"][index]);
            let [x, y, z] = [(); 3].map(|()| 0.015 + 0.035 * random.f64());
            let size = [x, if shape == "box" { y } else { x }, if shape == "ball" { x } else { z }];
            format!(
                "{{name: t{index}, shape: {shape}, size_m: {size:?}, x_m: {}, y_m: {}, yaw_deg: {}, colour: {colour}}}",
                at.x,
                at.y,
                random.u8(..180)
            )
        });
        let world = things(&[&Vec::from_iter(objects).join(", ")]);
        let mut rig = table(&[], &format!("{{arm: {{joints_deg: [70, -90, 70, 30, 0]}}, {}", &world[1..]));
        let mut answer = rig.tool("pick", json!({"x": places[0].x, "y": places[0].y}));
        if answer["ok"] == true {
            answer = rig.tool("place", json!({"x": goal.x, "y": goal.y}));
        }
        let (is_there, trace) = (place_of(&rig.truth(), "t0").xy().distance(goal) <= 0.005, rig.trace());
        assert!(is_there || answer["ok"] == false, "{world}: {answer}");
        assert!(touched(&trace).iter().all(|name| *name == "t0"), "{world}: {:?}", touched(&trace));
        put += usize::from(answer["ok"] == true);
        answer["error"].as_str().inspect(|error| println!("{seed}: {error}"));
    }
    assert!(put >= 54, "{put}");
}
