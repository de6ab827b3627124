//! A drive is ok only if it happened, and goes only where the map and the floor allow.

use reins::model::{BaseMotion, Caller, Code, Source, Turn};
use reins::sim::Servo;
use serde_json::{Value, json};

use crate::rig::{Rig, assert_near};

const WEDGE: &str = "boxes: [{x_m: [0.3, 0.5], y_m: [0.05, 0.25]}], car: {max_echo_angle_deg: 30}";
const SMALL_PICTURES: [&str; 3] = ["arm.driver=none", "cameras.head.width=128", "cameras.head.height=96"];
const NO_CAMERA: [&str; 2] = ["arm.driver=none", "cameras.head.backend=none"];

fn car(settings: &[&str], world: &str) -> Rig {
    Rig::with(settings, &format!("{{{world}}}")).granted()
}

/// Sends a stream's messages at 50 Hz, and gives the code of the last that has ended.
fn stream(rig: &mut Rig, speed: f64, seconds: u32) -> Option<Code> {
    let mut code = None;
    for _ in 0..50 * seconds {
        let call = rig.robot.call(Caller::new(Source::RosTopic, "cmd_vel"));
        let mut receiver = rig.robot.submit(call, BaseMotion::Stream { speed, turn: Turn::YawRate(0.0) }.into());
        rig.pass(20);
        code = receiver.try_recv().unwrap().and_then(|outcome| outcome.code());
    }
    code
}

#[track_caller]
fn assert_stuck(answer: &Value) {
    assert_eq!((&answer["code"], &answer["confirmed"]), (&json!("stuck"), &json!(false)), "{answer}");
}

#[test]
fn a_car_that_is_wedged_is_stuck_and_its_pose_is_where_it_stands() {
    for settings in [&SMALL_PICTURES[..], &NO_CAMERA] {
        let mut rig = car(settings, WEDGE);
        let answer = rig.tool("drive_distance", json!({"distance_m": 1}));
        assert_stuck(&answer);
        rig.pass(300);
        for said in
            [&answer["travelled_m"], &answer["pose"]["x"], &rig.ok("get_status", json!({}))["base"]["pose"]["x"]]
        {
            assert_near(said.as_f64().unwrap(), rig.truth().car.x, 0.04);
        }
        assert_eq!(rig.ok("drive_distance", json!({"distance_m": 0.1, "direction": "backward"}))["confirmed"], true);
    }
}

#[test]
fn the_picture_tells_where_there_is_no_echo_and_for_a_single_drive() {
    let mut rig = car(&SMALL_PICTURES, &format!("{WEDGE}, walls: []"));
    assert_stuck(&rig.tool("drive_distance", json!({"distance_m": 1})));
    let mut rig = car(&SMALL_PICTURES, WEDGE);
    rig.tool("drive_distance", json!({"distance_m": 0.16}));
    assert_stuck(&rig.tool("drive", json!({"speed": 30})));
}

#[test]
fn a_free_drive_is_confirmed_even_along_a_wall_whose_echo_never_changes() {
    for world in ["", "car: {y_m: 1.45, x_m: -1}", "walls: []"] {
        let mut rig = car(&[&SMALL_PICTURES[..], &["base.blind_m=2"]].concat(), world);
        let arc = json!({"distance_m": 0.2, "direction": "right"});
        let drives = [
            ("drive", json!({"speed": 30})),
            ("drive_distance", json!({"distance_m": 0.5})),
            ("drive_step", json!({})),
            ("drive_distance", arc),
        ];
        for (tool, arguments) in drives {
            let answer = rig.ok(tool, arguments);
            assert!(answer["confirmed"] == true && answer["pose"]["estimated"] == true, "{world}: {answer}");
        }
    }
}

#[test]
fn a_drive_that_nothing_could_confirm_says_so() {
    let slipping = "car: {slip_percent: 70}";
    for (settings, world) in
        [(&NO_CAMERA[..], "walls: []"), (&NO_CAMERA, "car: {y_m: 1.45}"), (&SMALL_PICTURES, slipping)]
    {
        for (tool, arguments) in
            [("drive", json!({"speed": 30, "seconds": 1})), ("drive_distance", json!({"distance_m": 0.4}))]
        {
            let answer = car(settings, world).ok(tool, arguments);
            assert!(
                answer["confirmed"] == false && answer["message"].as_str().unwrap().contains("no sensor confirmed"),
                "{answer}"
            );
        }
    }
}

#[test]
fn a_step_that_sees_only_sky_with_no_echo_is_unconfirmed_and_not_stuck() {
    let mut rig = car(&SMALL_PICTURES, "walls: []");
    rig.ok("head", json!({"tilt": 60}));
    assert_eq!(rig.ok("drive_step", json!({}))["confirmed"], false);
}

#[test]
fn a_dead_ultrasonic_sensor_is_in_the_answer_and_among_the_faults() {
    let mut rig = car(&SMALL_PICTURES, "faults: [{ultrasonic_dead: true}]");
    for (tool, arguments) in [("drive", json!({"speed": 30})), ("drive_distance", json!({"distance_m": 0.2}))] {
        assert!(rig.ok(tool, arguments)["message"].as_str().unwrap().contains("ultrasonic sensor gives no pulse"));
    }
    assert!(rig.ok("get_status", json!({}))["faults"][0].as_str().unwrap().contains("ultrasonic"));
    assert_eq!(car(&NO_CAMERA, "walls: []").ok("get_status", json!({}))["faults"], json!([]));
}

#[test]
fn a_car_that_is_too_unsure_of_its_place_has_not_arrived() {
    let mut rig = car(&[&NO_CAMERA[..], &["base.blind_m=100"]].concat(), "walls: []");
    rig.ok("save_place", json!({"name": "start"}));
    rig.ok("drive_distance", json!({"distance_m": 2.2}));
    let answer = rig.tool("navigate_to", json!({"name": "start"}));
    assert!(answer["code"] == "not_found" && answer["uncertainty_m"].as_f64().unwrap() > 0.7, "{answer}");
}

#[test]
fn the_map_keeps_every_drive_out_of_a_stairwell() {
    let drives: [fn(&mut Rig) -> Option<Code>; 4] = [
        |rig| (0..6).map(|_| rig.tool("drive", json!({"speed": 60, "seconds": 1}))).last().and_then(code_of),
        |rig| code_of(rig.tool("drive_distance", json!({"distance_m": 1.2}))),
        |rig| code_of(rig.tool("drive_step", json!({"loops": 5, "distance_cm": 25}))),
        |rig| stream(rig, 0.25, 5),
    ];
    fn code_of(answer: Value) -> Option<Code> {
        serde_json::from_value(answer["code"].clone()).unwrap()
    }
    for drive in drives {
        let mapped = [&SMALL_PICTURES[..], &["room.keep_out=[{x_m: [0.7, 1.5], y_m: [-1, 1]}]"]].concat();
        let mut rig = car(&mapped, "car: {coast_s: 0.1}");
        assert_eq!(drive(&mut rig), Some(Code::Obstacle));
        rig.pass(1000);
        assert!((0.3..0.55).contains(&rig.truth().car.x), "{:?}", rig.truth().car);
        rig.ok("drive_distance", json!({"distance_m": 0.1, "direction": "backward"}));
    }
}

#[test]
fn a_car_that_has_yet_to_see_a_marker_looks_before_it_drives_near_a_stairwell() {
    let room = [
        "room.keep_out=[{x_m: [0.7, 1.2], y_m: [-1, -0.02]}]",
        "room.markers=[{id: 3, x_m: 1.65, y_m: 0.1, yaw_deg: 180}]",
        "arm.driver=none",
    ];
    let mut rig = car(&room, "markers: [{id: 3, x_m: 1.65, y_m: 0.1, yaw_deg: 180}], car: {x_m: -0.2}");
    assert_eq!(stream(&mut rig, 0.2, 1), Some(Code::NotFound));
    rig.refused("drive_distance", json!({"distance_m": 1}), "obstacle");
    assert!((0.0..0.55).contains(&rig.truth().car.x), "{:?}", rig.truth().car);
    let mut blind = car(&room, "");
    blind.refused("drive", json!({"speed": 30}), "not_found");
    blind.assert_nothing_moved();
}

#[test]
fn a_dry_run_leaves_the_belief_alone() {
    let room = ["room.markers=[{id: 3, x_m: 1.65, y_m: 0, yaw_deg: 180}]", "arm.driver=none"];
    let mut rig = car(&room, "markers: [{id: 3, x_m: 1.65, y_m: 0, yaw_deg: 180}], car: {slip_percent: 10}");
    rig.ok("save_place", json!({"name": "start"}));
    rig.ok("drive_distance", json!({"distance_m": 0.5}));
    rig.pass(500);
    let before = rig.robot.navigator().estimate();
    let answer = rig.ok("navigate_to", json!({"name": "start", "dry_run": true}));
    assert_near(answer["pose"]["x"].as_f64().unwrap(), 0.45, 0.025);
    assert_eq!(rig.robot.navigator().estimate(), before);
}

#[test]
fn a_slow_stream_is_on_average_no_faster_than_asked() {
    for speed in [0.01, 0.05, 0.12, -0.03] {
        let mut rig = car(&NO_CAMERA, "");
        assert_eq!(stream(&mut rig, speed, 10), None);
        assert!(rig.trace().iter().all(|line| line.car.x.abs() <= speed.abs() * line.t + 0.001));
        assert_near(rig.truth().car.x, speed * 10.0, 0.02 + 0.3 * speed.abs());
    }
}

#[test]
fn a_stream_that_flowed_before_go_is_ignored_until_a_zero_or_silence() {
    let endings: [fn(&mut Rig); 2] = [|rig| _ = stream(rig, 0.0, 1), |rig| rig.pass(500)];
    for end in endings {
        let mut rig = Rig::new();
        assert_eq!(stream(&mut rig, 0.2, 1), Some(Code::NoGo));
        rig = rig.granted();
        assert_eq!(stream(&mut rig, 0.2, 1), Some(Code::Cancelled));
        assert_eq!(rig.truth().car.x, 0.0);
        end(&mut rig);
        assert_eq!(stream(&mut rig, 0.2, 1), None);
        rig = rig.granted();
        assert_eq!(stream(&mut rig, 0.2, 1), None, "a GO that is renewed ends nothing");
    }
}

#[test]
fn a_stream_against_an_obstacle_spends_nobodys_rate() {
    let mut rig = Rig::with(&[], "car: {x_m: 1.4}").granted();
    rig.pass(300);
    assert_eq!(stream(&mut rig, 0.2, 1), Some(Code::Obstacle));
    rig.ok("open_gripper", json!({}));
    assert!(rig.truth().powered.contains(&Servo::Gripper));
}

#[test]
fn a_drive_that_is_refused_has_applied_nothing() {
    for (world, code) in [("car: {battery_v: 6.0}", "device"), ("cliffs: [{x_m: [0.11, 1], y_m: [-1, 1]}]", "obstacle")]
    {
        let mut rig = car(&SMALL_PICTURES, world);
        rig.pass(10_000);
        for (tool, arguments) in
            [("drive", json!({"speed": 30})), ("drive_distance", json!({"distance_m": 1})), ("drive_step", json!({}))]
        {
            let answer = rig.tool(tool, arguments);
            assert!(answer["code"] == code && answer.get("applied").is_none(), "{answer}");
        }
    }
}

#[test]
fn a_place_that_is_saved_over_is_given_back() {
    let mut rig = car(&NO_CAMERA, "");
    assert!(rig.ok("save_place", json!({"name": "Dock"})).get("replaced").is_none());
    rig.ok("drive_distance", json!({"distance_m": 0.2}));
    let answer = rig.ok("save_place", json!({"name": "dock"}));
    assert_eq!(answer["replaced"], json!({"name": "Dock", "pose": {"x": 0.0, "y": 0.0, "yaw_deg": 0.0}}));
}
