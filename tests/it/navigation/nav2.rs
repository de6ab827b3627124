//! The core's side of `navigation: nav2`. The test plays the ROS node; `tests/outside` has the real one.

use reins::model::{BaseMotion, Behaviour, Caller, Code, Goal, Outcome, Pose2, Refusal, Source, Turn};
use reins::robot::{Nav2, Nav2Goal, Receiver};
use serde_json::json;

use crate::rig::{Rig, assert_near};

fn link(rig: &Rig) -> &Nav2 {
    rig.robot.navigator().nav2.as_ref().unwrap()
}

fn under_way(world: &str) -> (Rig, Receiver<Outcome>, Nav2Goal) {
    let mut rig = Rig::with(&["arm.driver=none", "navigation=nav2"], world).granted();
    assert!(rig.refused("save_place", json!({"name": "dock"}), "device").contains("localisation"));
    link(&rig).on_transform(None, Pose2 { x: 5.0, y: 1.0, yaw: std::f64::consts::FRAC_PI_2 });
    rig.ok("drive_distance", json!({"distance_m": 0.1}));
    rig.ok("save_place", json!({"name": "dock"}));
    let trip = rig.submit(Behaviour::NavigateTo { goal: Goal::Place { name: "dock".into() }, speed: 0.2 });
    rig.pass(20);
    let goal = link(&rig).wanted().unwrap();
    (rig, trip, goal)
}

/// Whether the wheels turn after it.
fn cmd_vel(rig: &mut Rig, speed: f64) -> bool {
    let call = rig.robot.call(Caller::new(Source::RosTopic, "cmd_vel"));
    drop(rig.robot.submit(call, BaseMotion::Stream { speed, turn: Turn::YawRate(0.0) }.into()));
    rig.pass(50);
    rig.wheels_turn()
}

#[test]
fn nav2s_commands_drive_as_steps_of_the_trip_which_keeps_others_out() {
    let (mut rig, trip, goal) = under_way("");
    assert_near(goal.pose.x, 5.0, 0.005);
    assert_near(goal.pose.y, 1.1, 0.005);
    assert!((0..40).all(|_| cmd_vel(&mut rig, 0.2)) && !cmd_vel(&mut rig, 0.0));
    rig.refused("drive", json!({"speed": 30}), "busy");
    assert!(cmd_vel(&mut rig, 0.2));
    link(&rig).on_ending(goal, Ok(()));
    assert_eq!(rig.wait(trip).code(), None);
    assert!(!rig.wheels_turn());
}

#[test]
fn nothing_old_moves_the_robot_until_nav2_has_ended_its_goal_and_come_to_rest() {
    let (mut rig, trip, goal) = under_way("");
    assert!(cmd_vel(&mut rig, 0.2));
    drop(rig.robot.halt(&rig.call()));
    assert_eq!(rig.wait(trip).code(), Some(Code::Cancelled));
    assert_eq!(link(&rig).wanted(), None);
    rig.pass(2000);
    assert!(!cmd_vel(&mut rig, 0.2));
    link(&rig).on_ending(goal, Err(Refusal::new(Code::Cancelled, "")));
    assert!(!cmd_vel(&mut rig, 0.1) && !cmd_vel(&mut rig, 0.0));
    assert!(cmd_vel(&mut rig, 0.2), "the topic is a teleop's again");
}

#[test]
fn the_gate_stops_nav2_short_of_a_wall_and_the_answer_says_so() {
    let (mut rig, trip, goal) = under_way("walls: [{from_m: [0.6, -1], to_m: [0.6, 1]}]");
    (0..60).for_each(|_| _ = cmd_vel(&mut rig, 0.2));
    assert_near(rig.truth().car.x, 0.29, 0.02);
    link(&rig).on_ending(goal, Err(Refusal::new(Code::Unreachable, "Nav2 gave up.")));
    let refusal = rig.wait(trip).result.unwrap_err();
    assert!(refusal.code == Code::Obstacle && refusal.message.contains("obstacle 16 cm ahead"), "{refusal}");
}

#[test]
fn a_trip_that_ends_before_the_node_has_seen_it_leaves_the_topic_free() {
    let (mut rig, trip, goal) = under_way("");
    link(&rig).on_ending(goal, Ok(()));
    rig.wait(trip);
    let unseen = rig.submit(Behaviour::NavigateTo { goal: Goal::Place { name: "dock".into() }, speed: 0.2 });
    rig.pass(20);
    drop(rig.robot.halt(&rig.call()));
    assert_eq!(rig.wait(unseen).code(), Some(Code::Cancelled));
    assert!(cmd_vel(&mut rig, 0.2));
}

#[test]
fn a_goal_that_is_relative_or_a_marker_goes_to_nav2_as_a_pose_on_its_map() {
    let goals = [
        (Goal::Relative { forward: 1.0, left: 0.5, turn: 0.0 }, [4.5, 2.0]),
        (Goal::Marker { marker: 2, gap: 0.3 }, [5.0, 2.2]),
    ];
    for (goal, [x, y]) in goals {
        let mut rig =
            Rig::with(&["arm.driver=none", "navigation=nav2"], "markers: [{id: 2, x_m: 1.65, y_m: 0, yaw_deg: 180}]")
                .granted();
        link(&rig).on_transform(None, Pose2 { x: 5.0, y: 1.0, yaw: std::f64::consts::FRAC_PI_2 });
        let _trip = rig.submit(Behaviour::NavigateTo { goal, speed: 0.2 });
        rig.pass(800);
        assert!(link(&rig).wanted().unwrap().pose.position().distance([x, y].into()) < 0.05);
    }
}
