//! Moves that graze the table or a keep-out box, on an arm that sags, judged by where its parts truly go.

use fastrand::Rng;
use reins::model::{ArmMotion, Code, Elbow, Part, Point, SO101};
use reins::sim::{Servo, Truth};
use serde_json::{Value, json};

use super::*;
use crate::rig::ms;
use reins::model::Object;

const MUG: [Point; 2] = [Point::new(0.17, 0.05, 0.0), Point::new(0.25, 0.13, 0.06)];

fn rig(backlash_deg: f64) -> Rig {
    let [x, y, z] = [0, 1, 2].map(|axis| [MUG[0][axis], MUG[1][axis]]);
    let keep_out = format!("arm.keep_out={}", json!([{"name": "mug", "x": x, "y": y, "z": z}]));
    let world = format!("{{arm: {{sags: true, gripper_percent: 25, backlash_deg: {backlash_deg}}}, blocks: []}}");
    Rig::with(&[&keep_out, "base.driver=none"], &world).granted()
}

/// Points along the edges of a part's box, in its link's frame.
fn edges(part: &Part) -> impl Iterator<Item = Point> {
    let along = |step: i32| f64::from(step) / 5.0 - 1.0;
    let on_x = (0..=10)
        .flat_map(move |step| [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(|(a, b)| [along(step), a, b]));
    on_x.flat_map(|[a, b, c]| [[a, b, c], [b, a, c], [b, c, a]])
        .map(|at| part.shape.pose.translation + Point::from(at) * part.shape.half_extents)
}

/// How near the forearm, the wrist and the gripper are to the table or the mug, in metres. Negative inside.
fn gap(line: &Truth) -> f64 {
    let frames = SO101.link_frames(&line.joints(), line.gripper_percent / 100.0);
    let gap_at = |at: Point| at.z.min((MUG[0] - at).max(at - MUG[1]).max_element());
    let is_near = |part: &&Part| {
        gap_at(frames[part.link].transform_point3(part.shape.pose.translation))
            < part.shape.half_extents.length() + 0.01
    };
    let parts = SO101.parts().iter().filter(|part| part.link >= 3).filter(is_near);
    parts.flat_map(|part| edges(part).map(|at| gap_at(frames[part.link].transform_point3(at)))).fold(0.01, f64::min)
}

fn least_gap(rig: &Rig) -> f64 {
    rig.trace().iter().map(gap).fold(0.01, f64::min)
}

/// A tool and its arguments, for a place just over the table, or just over or beside the mug.
fn aim(random: &mut Rng) -> Option<(&'static str, Value)> {
    let mut between = |least: f64, most: f64| least + random.f64() * (most - least);
    let (tilt, speed) = (between(0.0, 40.0), between(20.0, 60.0));
    let target = match between(0.0, 3.0) as u8 {
        0 => Point::new(between(0.14, 0.3), between(-0.15, 0.0), between(0.0, 0.016)),
        1 => Point::new(between(0.17, 0.25), between(0.05, 0.13), between(0.055, 0.07)),
        _ => Point::new(between(0.16, 0.26), between(0.01, 0.05), between(0.02, 0.06)),
    };
    if target.z >= 0.02 {
        let arguments = json!({"x": target.x, "y": target.y, "z": target.z, "speed_dps": speed});
        return Some(("move_to_pose", arguments));
    }
    let joints = SO101.solve(target, tilt.to_radians(), 0.0, Elbow::Up).ok()?;
    let named = Servo::JOINTS.iter().zip(joints.iter()).map(|(servo, angle)| (servo.to_string(), angle.to_degrees()));
    Some(("move_joints", Value::from_iter(named.chain([("speed_dps".to_owned(), speed)]))))
}

#[test]
fn none_of_500_accepted_moves_near_the_table_or_a_box_touches_it() {
    let (mut accepted, mut suggested, mut least) = (0, 0, 1f64);
    for (seed, backlash_deg) in [(1, 0.0), (2, 1.2)] {
        let (mut rig, mut random) = (rig(backlash_deg), Rng::with_seed(seed));
        while accepted < 250 * seed {
            let Some((tool, arguments)) = aim(&mut random) else { continue };
            let mut answer = rig.tool(tool, arguments);
            if let Some(suggestion) = answer.get("suggestion").cloned() {
                (answer, suggested) = (rig.ok(tool, suggestion), suggested + 1);
            }
            let was_refused = ["collision", "unreachable", "out_of_range"].iter().any(|code| answer["code"] == *code);
            assert!(answer["ok"] == true || was_refused, "{answer}");
            accepted += u64::from(!was_refused);
            least = least.min(least_gap(&rig));
            assert!(least > 0.0, "move {accepted} went {least} m deep: {answer}");
        }
    }
    println!("{suggested} were reins' own suggestions, and the least gap was {least} m");
    assert!(suggested > 100 && least < 0.004, "the moves did not come near: {suggested}, {least}");
}

#[test]
fn a_joint_that_jams_at_any_speed_takes_nothing_into_the_table_or_a_box() {
    let low = |x: f64, y: f64| {
        let joints = SO101.solve(Point::new(x, y, 0.012), 0.2, 0.0, Elbow::Up).unwrap();
        let targets = Servo::JOINTS.iter().map(Servo::to_string).zip(joints.iter().copied()).collect();
        move |speed_dps: f64| ArmMotion::Joints { targets: Vec::clone(&targets), speed: Some(speed_dps.to_radians()) }
    };
    let moves = [[(0.15, -0.05), (0.28, -0.05)], [(0.28, -0.05), (0.15, -0.05)], [(0.2, -0.1), (0.14, 0.16)]];
    for [from, to] in moves.map(|ends| ends.map(|(x, y)| low(x, y))) {
        for (speed_dps, servo) in
            [5.0, 20.0, 60.0].into_iter().flat_map(|speed| Servo::JOINTS[..4].iter().map(move |it| (speed, *it)))
        {
            for jams_after_ms in [0, 400] {
                let mut rig = rig(0.8);
                assert_eq!(rig.run(from(60.0)), None);
                let moving = rig.submit(to(speed_dps));
                rig.pass(jams_after_ms);
                rig.sim.set_faults(|faults| faults.servos_blocked = vec![servo]);
                let code = rig.wait(moving).code();
                rig.pass(1000);
                let least = least_gap(&rig);
                assert!(
                    matches!(code, None | Some(Code::Stuck)) && least > 0.0,
                    "{servo} at {speed_dps}°/s: {code:?}, {least} m"
                );
            }
        }
    }
}

#[test]
fn an_arm_that_is_pushed_into_the_table_in_mid_move_is_stopped() {
    let mut rig = Rig::with(&[], "{arm: {gripper_percent: 25}, blocks: []}").granted();
    rig.ok("move_to_pose", json!({"x": 0.25, "y": 0, "z": 0.02}));
    let mut pushed = rig.truth().joints().map(f64::to_degrees);
    pushed[1] += 5.0;
    let moving = rig.submit(pan_to(-40.0, 10.0));
    rig.pass(100);
    rig.sim.set_faults(|faults| faults.servos_blocked = vec![Servo::ShoulderLift]);
    rig.sim.make_gesture(reins::sim::Gesture::Pose { joints_deg: pushed[..].try_into().unwrap(), opening: 0.0 });
    assert_eq!(rig.wait(moving).code(), Some(Code::Stuck));
    assert!(rig.robot.state().safety.stop.unwrap().reason.contains("has left its checked path and reached the table"));
}

#[test]
fn a_plan_does_not_begin_in_another_scene_than_it_was_checked_in() {
    let mut rig = Rig::ready();
    let reach = || ArmMotion::Pose { target: Point::new(0.24, 0.0, 0.06), tilt: 0.0, roll: 0.0, speed: None };
    rig.hang("arm", ms(60));
    let planned = rig.submit(reach());
    rig.pass(20);
    let block = Object {
        name: "block".into(),
        centre: Point::new(0.25, 0.0, 0.035),
        size: Point::new(0.04, 0.04, 0.07),
        ..Object::default()
    };
    rig.robot.planner().unwrap().1.update(|scene| scene.set_objects(vec![block]));
    assert_eq!(rig.wait(planned).code(), Some(Code::Busy));
    assert_eq!(rig.run(reach()), Some(Code::Collision));
    rig.assert_nothing_moved();
}
