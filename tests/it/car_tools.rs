//! The car's tools, judged by the simulator.

use reins::model::BaseMotion;
use serde_json::json;

use crate::rig::{Rig, assert_near, wheels_turn};

/// The highest duty in the trace so far, and for how long the wheels turned.
fn duty_and_seconds(rig: &Rig) -> (f64, f64) {
    let trace = rig.trace();
    let turning = trace.windows(2).filter(|pair| wheels_turn(&pair[0]));
    (trace.iter().map(|line| line.left.abs()).fold(0.0, f64::max), turning.map(|pair| pair[1].t - pair[0].t).sum())
}

#[test]
fn a_drive_is_clamped_and_says_so() {
    let mut rig = Rig::ready();
    let mut answer = rig.ok("drive", json!({"speed": 100, "seconds": 5}));
    answer.as_object_mut().unwrap().remove("ts");
    let expected = json!({
        "ok": true, "cmd": "drive", "message": "drove forward at 60 percent for 1 s (asked for 100 percent and 5 s)",
        "requested": {"speed": 100, "seconds": 5}, "applied": {"speed": 60, "seconds": 1.0, "direction": "forward"},
        "artifacts": [], "speed": 60, "seconds": 1.0, "direction": "forward", "confirmed": true,
        "pose": {"x": 0.269, "y": 0.0, "yaw_deg": 0.0, "estimated": true},
    });
    assert_eq!(answer, expected);
    let (duty, seconds) = duty_and_seconds(&rig);
    assert_near(duty, 0.8, 0.001);
    assert_near(seconds, 1.0, 0.001);
}

#[test]
fn each_clamp_begins_just_outside_its_limit() {
    let mut rig = Rig::with(&[], "walls: []").granted();
    for (speed, seconds, applied, duty, lasts) in [
        (60.0, 1.0, 60, 0.8, 1.0),
        (60.01, 1.01, 60, 0.8, 1.0),
        (58.0, 0.99, 58, 0.79, 0.99),
        (1e300, 1e300, 60, 0.8, 1.0),
        (1.0, 0.1, 1, 0.5, 0.1),
        (0.0, 0.5, 0, 0.0, 0.0),
        (30.0, 0.0, 30, 0.0, 0.0),
    ] {
        rig = rig.granted();
        assert_eq!(rig.ok("drive", json!({"speed": speed, "seconds": seconds}))["speed"], applied);
        let measured = duty_and_seconds(&rig);
        assert_near(measured.0, duty, 0.001);
        assert_near(measured.1, lasts, 0.001);
    }
    for (asked, applied) in [(29.0, 29), (30.0, 30), (30.01, 30), (-30.01, -30), (-1e308, -30)] {
        assert_eq!(rig.ok("steer", json!({"angle": asked}))["angle"], applied);
        assert_near(rig.truth().steer_deg, applied.into(), 0.45);
    }
    for (asked, applied) in
        [([89, 64], [89, 64]), ([91, 66], [90, 65]), ([-89, -34], [-89, -34]), ([-91, -36], [-90, -35])]
    {
        let answer = rig.ok("head", json!({"pan": asked[0], "tilt": asked[1]}));
        assert_eq!(answer["applied"], json!({"pan": applied[0], "tilt": applied[1]}));
        rig.sim
            .head_deg()
            .into_iter()
            .zip(applied)
            .for_each(|(truth, applied)| assert_near(truth, applied.into(), 0.45));
    }
}

#[test]
fn the_core_clamps_for_sources_that_have_no_schema() {
    let mut rig = Rig::ready();
    assert_eq!(rig.run(BaseMotion::Drive { speed: 100.0, seconds: 100.0 }), None);
    let (duty, seconds) = duty_and_seconds(&rig);
    assert_near(duty, 0.8, 0.001);
    assert_near(seconds, 1.0, 0.001);
}

#[test]
fn a_head_axis_that_is_not_given_stays() {
    let mut rig = Rig::ready();
    rig.ok("head", json!({"pan": 40, "tilt": 10}));
    assert_eq!(rig.ok("head", json!({"tilt": -20}))["pan"], 40);
    assert_near(rig.sim.head_deg()[0], 40.0, 0.45);
}

#[test]
fn steering_stays_set_and_odometry_follows_the_car() {
    let mut rig = Rig::ready();
    rig.ok("steer", json!({"angle": 20}));
    rig.ok("drive", json!({"speed": 30, "seconds": 1}));
    rig.ok("drive", json!({"speed": 10, "seconds": 0.3, "direction": "backward"}));
    let (car, base) = (rig.truth().car, rig.ok("get_status", json!({}))["base"].take());
    assert!(car.y < -0.02 && car.yaw < -0.3, "right is clockwise: {car:?}");
    assert_eq!((&base["angle"], &base["speed"], &base["pose"]["estimated"]), (&20.into(), &0.into(), &true.into()));
    for (field, truth, tolerance) in [("x", car.x, 0.015), ("y", car.y, 0.015), ("yaw_deg", car.yaw.to_degrees(), 4.0)]
    {
        assert_near(base["pose"][field].as_f64().unwrap(), truth, tolerance);
    }
}

#[test]
fn ultrasonic_gives_a_distance_or_the_reason_for_none() {
    let mut rig = Rig::new();
    assert_near(rig.ok("ultrasonic", json!({}))["distance_cm"].as_f64().unwrap(), 150.0, 0.5);
    rig.sim.set_faults(|faults| faults.ultrasonic_dead = true);
    let answer = rig.ok("ultrasonic", json!({}));
    assert!(answer["distance_cm"].is_null() && answer["reason"].as_str().unwrap().contains("no pulse"));
}
